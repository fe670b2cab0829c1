package dev.dovetail.gate.symbolic;

import static dev.dovetail.hlo.ElementType.BF16;
import static dev.dovetail.hlo.ElementType.F16;
import static dev.dovetail.hlo.ElementType.F32;
import static dev.dovetail.hlo.ElementType.S32;
import static dev.dovetail.hlo.ElementType.S8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.eval.ArrayValue;
import dev.dovetail.gate.Numbers;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Arrays that get the same term hold the same bytes on every device. */
class EqualTermsTest {
  private static final int DEVICES = 4;
  private static final int MODULES = Integer.getInteger("modules", 20);
  private static final int STEPS = 250;

  @Test
  void inFloats() {
    assertEqualTermsHaveEqualBytes(Attempt.IN_DETAIL, List.of(F32, BF16, F16));
  }

  /** A sum of integers is the same in any order, but not in another type. */
  @Test
  void inIntegersWithTheLawsOfSums() {
    assertEqualTermsHaveEqualBytes(Attempt.REASSOCIATED, List.of(S8, S32));
  }

  private static void assertEqualTermsHaveEqualBytes(Attempt attempt, List<ElementType> types) {
    int equalities = 0;
    for (int seed = 0; seed < MODULES; seed++) {
      HloModule module = RandomArrays.module(seed, types, STEPS);
      Reading reading =
          Reading.of(new DeviceGrid(1, DEVICES), Premise.ALL_IN_LOCKSTEP, attempt, Set.of());
      List<Integer> terms = SymbolicRun.of(module, reading, Integer.MAX_VALUE).results();
      List<ArrayValue> values = Numbers.of(module);
      for (int result = 0; result < terms.size(); result++) {
        int earliest = terms.indexOf(terms.get(result));
        equalities += earliest < result ? 1 : 0;
        for (int device = 0; device < DEVICES; device++) {
          int first = device * terms.size();
          assertThat(
                  values.get(first + result).data().mismatch(values.get(first + earliest).data()))
              .as("seed %d, results %d and %d", seed, earliest, result)
              .isNegative();
        }
      }
    }
    assertThat(equalities).isGreaterThan(MODULES * STEPS / 5);
  }
}
