package dev.dovetail.gate;

import static dev.dovetail.Fixtures.module;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.eval.ArrayValue;
import java.util.List;

/** Asks the gate whether one entry may replace another, and runs both if it may. */
record Laws(String callees, String given) {
  void accept(String candidate) {
    assertThat(verdict(candidate, Gate.Limits.NONE)).isEqualTo("accepted");
    assertThat(Numbers.haveSameBits(numbers(given), numbers(candidate))).isTrue();
  }

  /** Only where the caller allows it. */
  void acceptReassociated(String candidate, double tolerance) {
    assertThat(verdict(candidate, Gate.Limits.NONE)).startsWith("VALUES");
    assertThat(verdict(candidate, Gate.Limits.NONE.withReassociation())).isEqualTo("accepted");
    assertThat(Numbers.distance(numbers(given), numbers(candidate))).isLessThan(tolerance);
  }

  /** A valid module, which not even the laws of sums may let pass. */
  void refuse(String candidate) {
    assertThat(verdict(candidate, Gate.Limits.NONE.withReassociation()))
        .matches("(VALUES|BUFFERS).*");
  }

  String verdict(String candidate, Gate.Limits limits) {
    return Judging.verdict(module("", callees, given), module("", callees, candidate), limits);
  }

  private List<ArrayValue> numbers(String entry) {
    return Numbers.of(module("", callees, entry));
  }
}
