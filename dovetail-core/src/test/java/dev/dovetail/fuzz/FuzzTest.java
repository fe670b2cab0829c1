package dev.dovetail.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.fuzz.Breach.Stage;
import dev.dovetail.result.Verdict;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** A quick sample of what {@link Fuzz} tries at length. */
class FuzzTest {
  private static final int PROGRAMS = 400;

  @Test
  void randomProgramsKeepEveryPromise() {
    var tally = new Tally();
    for (long seed = 0; seed < PROGRAMS; seed++) {
      Trial trial = Trial.of(Generator.program(seed), Set.of(Stage.GIVEN));
      assertThat(trial.breaches())
          .as("seed %d", seed)
          .allMatch(breach -> breach.kind() == Breach.Kind.SAFE_HANGS);
      tally.add(trial);
    }
    assertThat(tally.share(Verdict.SAFE)).isGreaterThan(0.5);
    assertThat(tally.share(Verdict.DEADLOCK)).isGreaterThan(0.05);
    assertThat(tally.share(Verdict.UNKNOWN)).isBetween(0.02, 0.25);
  }
}
