package dev.dovetail.advise;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Advice;
import org.junit.jupiter.api.Test;

class RecomputationAdviserTest {
  private static final String STATE = "(s32[], bf16[16384,8192], bf16[8192,8192])";
  private static final String REMAT =
      "transpose(jvp())/while/body/checkpoint/rematted_computation/";

  /** Each layer computes two products again, whose results take 256 MiB each. */
  private static HloModule backward(int layers, String first, String second) {
    return Steps.module(
        "",
        Steps.loop(
            "layer",
            STATE,
            layers,
            """
            x = bf16[16384,8192] get-tuple-element(state), index=1
            w = bf16[8192,8192] get-tuple-element(state), index=2
            a = bf16[16384,8192] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0} @FIRST:5
            b = bf16[16384,8192] dot(a, w), lhs_contracting_dims={1}, rhs_contracting_dims={0} @SECOND:6
            both = bf16[16384,8192] multiply(a, b) @transpose(jvp())/while/body/mul:6
            dx = bf16[16384,8192] dot(both, w), lhs_contracting_dims={1}, rhs_contracting_dims={1} @transpose(jvp())/while/body/dot:5
            ROOT result = STATE tuple(next, dx, w)
            """
                .replace("FIRST", first)
                .replace("SECOND", second)),
        """
        w = bf16[8192,8192] parameter(0)
        x = bf16[16384,8192] parameter(1)
        y = bf16[16384,8192] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0} @jvp()/dot:5
        zero = s32[] constant(0)
        first = STATE tuple(zero, y, w)
        loop = STATE while(first), condition=layer_more, body=layer
        ROOT dx = bf16[16384,8192] get-tuple-element(loop), index=1
        """
            .replace("STATE", STATE));
  }

  @Test
  void spareMemoryKeepsEveryLayersProducts() {
    HloModule module = backward(32, REMAT + "dot", REMAT + "dot");
    Advice advice = Steps.only(module, Advice.Kind.RECOMPUTATION);
    assertThat(advice.action()).contains("dots_with_no_batch_dims_saveable");
    assertThat(advice.savedBytes()).isEqualTo(-16 * Steps.GIB);
    // Two of a layer's three products go, and stacking their results takes a little.
    assertThat(advice.savedMicros() / Steps.predicted(module).stepMicros()).isBetween(0.5, 0.6);
  }

  @Test
  void whereNotAllFitSomeAreNamed() {
    Advice advice =
        Steps.only(backward(160, REMAT + "dot", REMAT + "dot"), Advice.Kind.RECOMPUTATION);
    assertThat(advice.action()).contains("save_only_these_names").containsOnlyOnce("model.py:");
    assertThat(advice.savedBytes()).isEqualTo(-40 * Steps.GIB);
  }

  @Test
  void withoutRoomThereIsNoAdvice() {
    assertThat(Steps.advice(backward(250, REMAT + "dot", REMAT + "dot"), Advice.Kind.RECOMPUTATION))
        .isEmpty();
  }

  @Test
  void productsUnderVmapNeedTheWiderPolicy() {
    assertThat(
            Steps.only(backward(32, REMAT + "vmap()/dot", REMAT + "dot"), Advice.Kind.RECOMPUTATION)
                .action())
        .contains("policies.dots_saveable");
  }

  @Test
  void anExpertsProductIsNotCounted() {
    Advice advice =
        Steps.only(
            backward(32, REMAT + "ecd,edh->ech/dot", REMAT + "td,dh->th/dot"),
            Advice.Kind.RECOMPUTATION);
    assertThat(advice.savedBytes()).isEqualTo(-8 * Steps.GIB);
    assertThat(advice.source()).isEqualTo("model.py:6");
  }

  @Test
  void theBackwardPassItselfIsNoRecomputation() {
    assertThat(
            Steps.advice(
                backward(32, "transpose(jvp())/dot", "transpose(jvp())/dot"),
                Advice.Kind.RECOMPUTATION))
        .isEmpty();
  }
}
