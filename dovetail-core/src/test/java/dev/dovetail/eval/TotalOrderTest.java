package dev.dovetail.eval;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Fixtures;
import dev.dovetail.Options;
import dev.dovetail.RunOptions;
import dev.dovetail.Runner;
import dev.dovetail.hlo.HloModule;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TotalOrderTest {
  @ParameterizedTest
  @CsvSource({"'', 0", "', type=TOTALORDER', 1", "', order=TOTAL', 1", "', order=PARTIAL', 0"})
  void minusZeroIsBelowZeroInBothSpellings(String attribute, double expected) {
    HloModule module =
        Fixtures.module(
            """
            a = f32[] constant(-0)
            b = f32[] constant(0)
            less = pred[] compare(a, b), direction=LT%s
            ROOT r = f32[] convert(less)
            """
                .formatted(attribute));
    try (Runner runner = Runner.onVirtualDevices()) {
      assertThat(
              runner
                  .run(module, Options.defaults(), RunOptions.defaults())
                  .outputs()
                  .getFirst()
                  .max())
          .isEqualTo(expected);
    }
  }
}
