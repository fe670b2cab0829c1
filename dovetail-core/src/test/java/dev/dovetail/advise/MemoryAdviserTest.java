package dev.dovetail.advise;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.dovetail.Dovetail;
import dev.dovetail.Options;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Advice;
import java.util.List;
import org.junit.jupiter.api.Test;

class MemoryAdviserTest {
  /** Each layer keeps its input, of 1 GiB for 64 rows, and an array four times as wide. */
  private static HloModule training(int layers, int rows) {
    var text =
        new StringBuilder(
            """
            up = bf16[2048,8192] parameter(0), sharding={replicated}, metadata={op_name="weights['up']"}
            x0 = bf16[$B,4096,2048] parameter(1), sharding={devices=[4,1,1]<=[4]}, metadata={op_name="batch"}
            """);
    for (int layer = 0; layer < layers; layer++) {
      text.append(
          """
          h$I = bf16[$B,4096,8192] dot(x$I, up), lhs_contracting_dims={2}, rhs_contracting_dims={0} @jvp()/dot:4
          x$J = bf16[$B,4096,2048] dot(h$I, up), lhs_contracting_dims={2}, rhs_contracting_dims={1} @jvp()/dot:5
          """
              .replace("$I", String.valueOf(layer))
              .replace("$J", String.valueOf(layer + 1)));
    }
    text.append(
        "g" + layers + " = bf16[$B,4096,2048] negate(x" + layers + ") @transpose(jvp())/neg:7\n");
    for (int layer = layers - 1; layer >= 0; layer--) {
      text.append(
          """
          b$I = bf16[$B,4096,2048] dot(h$I, up), lhs_contracting_dims={2}, rhs_contracting_dims={1} @transpose(jvp())/dot:4
          g$I = bf16[$B,4096,2048] clamp(g$J, b$I, x$I) @transpose(jvp())/mul:4
          """
              .replace("$I", String.valueOf(layer))
              .replace("$J", String.valueOf(layer + 1)));
    }
    text.append("ROOT sum = bf16[$B,4096,2048] all-reduce(g0), $ALL, to_apply=plus\n");
    return Steps.module(
        "",
        "plus { a = bf16[] parameter(0) b = bf16[] parameter(1) ROOT s = bf16[] add(a, b) }\n",
        text.toString().replace("$B", String.valueOf(rows)));
  }

  @Test
  void aStepThatFitsHasNothingToShed() {
    assertThat(Steps.advice(training(8, 64), Advice.Kind.MEMORY)).isEmpty();
  }

  @Test
  void aLargerPoolIsTheWholeAdviceWhereTheDeviceHasRoom() {
    HloModule module = training(13, 64);
    assertThat(Steps.only(module, Advice.Kind.MEMORY).action())
        .containsPattern("XLA_PYTHON_CLIENT_MEM_FRACTION=0\\.8\\d");
    assertThat(Dovetail.explain(module, Options.defaults()).advice().getFirst().kind())
        .isEqualTo(Advice.Kind.MEMORY);
  }

  @Test
  void keptActivationsCallForACheckpointOrForParts() {
    List<Advice> advice = Steps.advice(training(20, 64), Advice.Kind.MEMORY);
    assertThat(advice).hasSize(2).allMatch(one -> one.action().endsWith("Then the step fits."));
    assertThat(advice.getFirst().action()).startsWith("Wrap each layer in jax.checkpoint.");
    assertThat(advice.getFirst().source()).isEqualTo("model.py:4");
    assertThat(advice.getFirst().savedBytes()).isCloseTo(19 * 4 * Steps.GIB, withinPercentage(5));
    assertThat(advice.getLast().action()).contains("into 2 parts");
    assertThat(advice.getLast().savedBytes())
        .isCloseTo(
            Steps.predicted(training(20, 64)).peakBytes()
                - Steps.predicted(training(20, 32)).peakBytes(),
            withinPercentage(5));
  }

  private static HloModule update(String sharding) {
    return Steps.module(
        ", input_output_alias={ {}: (0, {}, may-alias) }",
        "",
        """
        w = f32[131072,98304] parameter(0), sharding=SHARDING, metadata={op_name="weights"}
        x = f32[1,131072] parameter(1), sharding={devices=[4,1]<=[4]}, metadata={op_name="x"}
        y = f32[1,98304] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0} @jvp()/dot:3
        g = f32[131072,98304] dot(x, y), lhs_contracting_dims={0}, rhs_contracting_dims={0} @transpose(jvp())/dot:3
        ROOT updated = f32[131072,98304] subtract(w, g) @sub:9
        """
            .replace("SHARDING", sharding));
  }

  @Test
  void replicatedWeightsShouldBeSharded() {
    Advice advice = Steps.only(update("{replicated}"), Advice.Kind.MEMORY);
    assertThat(advice.finding()).isEqualTo("Up to 4 devices hold the same 48.00 GiB of weights.");
    assertThat(advice.savedBytes()).isCloseTo(72 * Steps.GIB, withinPercentage(5));
  }

  @Test
  void shardedWeightsThatDoNotFitNeedMoreDevices() {
    assertThat(Steps.only(update("{devices=[4,1]<=[4]}"), Advice.Kind.MEMORY).action())
        .contains("at least 2 times as many devices");
  }
}
