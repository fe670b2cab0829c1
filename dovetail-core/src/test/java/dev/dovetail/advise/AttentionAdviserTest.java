package dev.dovetail.advise;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Advice;
import org.junit.jupiter.api.Test;

class AttentionAdviserTest {
  private static final String REDUCERS =
      """
      sum { a = bf16[] parameter(0) b = bf16[] parameter(1) ROOT s = bf16[] add(a, b) }
      max { a = bf16[] parameter(0) b = bf16[] parameter(1) ROOT s = bf16[] maximum(a, b) }
      """;
  private static final String PLAIN = "masked = bf16[64,$Q,4096] negate(scores)";
  private static final String CAUSAL =
      """
      rows = s32[64,$Q,4096] iota(), iota_dimension=1
      columns = s32[64,$Q,4096] iota(), iota_dimension=2
      earlier = pred[64,$Q,4096] compare(rows, columns), direction=GE
      nothing = bf16[64,$Q,4096] broadcast(zero), dimensions={}
      masked = bf16[64,$Q,4096] select(earlier, scores, nothing)
      """;
  private static final String MIX =
      "ROOT out = bf16[64,$Q,$W] dot(shares, v), lhs_batch_dims={0}, rhs_batch_dims={0},"
          + " lhs_contracting_dims={2}, rhs_contracting_dims={1} ";

  private static HloModule attention(int queries, int width, String mask, String end) {
    return Steps.module(
        "",
        REDUCERS,
        ("""
        q = bf16[64,$Q,$W] parameter(0)
        k = bf16[64,4096,$W] parameter(1)
        v = bf16[64,4096,$W] parameter(2)
        zero = bf16[] constant(0)
        scores = bf16[64,$Q,4096] dot(q, k), lhs_batch_dims={0}, rhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_contracting_dims={2} @jvp()/dot:7
        $MASK
        most = bf16[64,$Q] reduce(masked, zero), dimensions={2}, to_apply=max @jvp()/max:8
        level = bf16[64,$Q,4096] broadcast(most), dimensions={0,1} @jvp()/sub:8
        lowered = bf16[64,$Q,4096] subtract(masked, level) @jvp()/sub:8
        raised = bf16[64,$Q,4096] exponential(lowered) @jvp()/exp:8
        sums = bf16[64,$Q] reduce(raised, zero), dimensions={2}, to_apply=sum @jvp()/sum:8
        spread = bf16[64,$Q,4096] broadcast(sums), dimensions={0,1} @jvp()/div:8
        shares = bf16[64,$Q,4096] divide(raised, spread) @jvp()/div:8
        """
                    .replace("$MASK", mask)
                + end
                + "\n")
            .replace("$Q", String.valueOf(queries))
            .replace("$W", String.valueOf(width)));
  }

  @Test
  void scoresInMemoryAreToldToFuse() {
    HloModule module = attention(4096, 128, PLAIN, MIX + "@jvp()/dot:9");
    Advice advice = Steps.only(module, Advice.Kind.ATTENTION);
    assertThat(advice.source()).isEqualTo("model.py:7");
    assertThat(advice.finding()).contains("4096 keys", "2.00 GiB");
    assertThat(advice.action())
        .isEqualTo("Call jax.nn.dot_product_attention(q, k, v, implementation=\"cudnn\").");
    // What remains is 0.55 TFLOP, at 500 to 700 TFLOP/s.
    assertThat(Steps.predicted(module).stepMicros() - advice.savedMicros())
        .isBetween(780.0, 1100.0);
    assertThat(advice.savedBytes()).isGreaterThanOrEqualTo(2 * Steps.GIB);
  }

  @Test
  void aCausalMaskHalvesTheFusedKernel() {
    HloModule module = attention(4096, 128, CAUSAL, MIX + "@jvp()/dot:9");
    Advice advice = Steps.only(module, Advice.Kind.ATTENTION);
    assertThat(advice.action()).contains("is_causal=True");
    assertThat(Steps.predicted(module).stepMicros() - advice.savedMicros()).isBetween(400.0, 650.0);
  }

  @Test
  void aCapOnTheScoresIsNamed() {
    HloModule module = attention(4096, 128, PLAIN.replace("negate", "tanh"), MIX + "@jvp()/dot:9");
    assertThat(Steps.only(module, Advice.Kind.ATTENTION).action()).contains("cannot cap");
  }

  @Test
  void decodingWithOneQueryIsLeftAlone() {
    assertThat(Steps.advice(attention(1, 128, PLAIN, MIX + "@jvp()/dot:9"), Advice.Kind.ATTENTION))
        .isEmpty();
  }

  @Test
  void aRouterOverTheModelsWidthIsNoAttention() {
    assertThat(
            Steps.advice(attention(4096, 1024, PLAIN, MIX + "@jvp()/dot:9"), Advice.Kind.ATTENTION))
        .isEmpty();
  }

  @Test
  void logitsMeetAProductOnlyInTheBackwardPass() {
    assertThat(
            Steps.advice(
                attention(4096, 128, PLAIN, MIX + "@transpose(jvp())/dot:9"),
                Advice.Kind.ATTENTION))
        .isEmpty();
  }

  @Test
  void aNarrowMlpIsNoAttention() {
    HloModule module =
        Steps.module(
            "",
            REDUCERS,
            """
            up = bf16[128,4096] parameter(0), metadata={op_name="up"}
            x = bf16[65536,128] parameter(1), metadata={op_name="batch"}
            zero = bf16[] constant(0)
            hidden = bf16[65536,4096] dot(x, up), lhs_contracting_dims={1}, rhs_contracting_dims={0}
            raised = bf16[65536,4096] exponential(hidden)
            sums = bf16[65536] reduce(raised, zero), dimensions={1}, to_apply=sum
            spread = bf16[65536,4096] broadcast(sums), dimensions={0}
            normed = bf16[65536,4096] divide(raised, spread)
            ROOT y = bf16[65536,128] dot(normed, up), lhs_contracting_dims={1}, rhs_contracting_dims={1}
            """);
    assertThat(Steps.advice(module, Advice.Kind.ATTENTION)).isEmpty();
  }

  @Test
  void scoresThatAreReturnedCannotBeFusedAway() {
    String end =
        MIX.replace("ROOT ", "")
            + "@jvp()/dot:9\nROOT both = (bf16[64,$Q,$W], bf16[64,$Q,4096]) tuple(out, shares)";
    assertThat(Steps.advice(attention(4096, 128, PLAIN, end), Advice.Kind.ATTENTION)).isEmpty();
  }
}
