package dev.dovetail.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Fixtures;
import dev.dovetail.Options;
import dev.dovetail.RunOptions;
import dev.dovetail.Runner;
import dev.dovetail.hlo.HloModule;
import java.util.List;
import org.junit.jupiter.api.Test;

class DonationTest {
  @Test
  void anUnusedDonatedParameterListedLastDoesNotOverwriteTheResult() {
    HloModule module =
        Fixtures.module(
            ", input_output_alias={ {}: (0, {}, may-alias) }",
            "",
            """
            seven = f32[] constant(7)
            ROOT all = f32[8] broadcast(seven), dimensions={}
            old = f32[8] parameter(0)
            """);
    try (Runner runner = Runner.onVirtualDevices()) {
      var output =
          runner.run(module, Options.defaults(), RunOptions.defaults()).outputs().getFirst();
      assertThat(List.of(output.min(), output.max())).containsExactly(7.0, 7.0);
    }
  }
}
