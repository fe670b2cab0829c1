package dev.dovetail.advise;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Advice;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class CopiesAdviserTest {
  private static final String TIMES = "lhs_contracting_dims={1}, rhs_contracting_dims={0}";

  private static HloModule scan(int layers, int width) {
    String state = "(s32[], bf16[16,$D], bf16[$L,$D,$D])";
    UnaryOperator<String> sized =
        text -> text.replace("$L", String.valueOf(layers)).replace("$D", String.valueOf(width));
    return Steps.module(
        "",
        sized.apply(
            Steps.loop(
                "layer",
                state,
                layers,
                """
                x = bf16[16,$D] get-tuple-element(state), index=1
                stack = bf16[$L,$D,$D] get-tuple-element(state), index=2
                part = bf16[1,$D,$D] dynamic-slice(stack, i, zero, zero), dynamic_slice_sizes={1,$D,$D} @while/body/dynamic_slice:12
                w = bf16[$D,$D] bitcast(part)
                y = bf16[16,$D] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0} @while/body/dot:5
                ROOT result = STATE tuple(next, y, stack)
                """)),
        sized.apply(
            """
            weights = bf16[$L,$D,$D] parameter(0), metadata={op_name="weights['up']"}
            x = bf16[16,$D] parameter(1)
            zero = s32[] constant(0)
            first = STATE tuple(zero, x, weights)
            loop = STATE while(first), condition=layer_more, body=layer
            ROOT y = bf16[16,$D] get-tuple-element(loop), index=1
            """
                .replace("STATE", state)));
  }

  @Test
  void aScanCopiesEachLayersWeightsOutOfTheirStack() {
    Advice advice = Steps.only(scan(32, 8192), Advice.Kind.COPIES);
    assertThat(advice.source()).isEqualTo("model.py:12");
    assertThat(advice.action()).startsWith("Unstack the arrays of weights into lists");
    // Each of 32 copies reads and writes 134 MB, at about 3 TB/s.
    assertThat(advice.savedMicros()).isCloseTo(32 * 90, withinPercentage(10));
  }

  @Test
  void aScanOverTimeIsNotToBeUnrolled() {
    assertThat(Steps.advice(scan(1000, 2048), Advice.Kind.COPIES)).isEmpty();
  }

  private static HloModule transposing(String end) {
    return Steps.module(
        "",
        "",
        """
        keys = bf16[4096,16384] parameter(0), metadata={op_name="keys"}
        q = bf16[16,16384] parameter(1)
        turned = bf16[16384,4096] transpose(keys), dimensions={1,0}
        scores = bf16[16,4096] dot(q, turned), lhs_contracting_dims={1}, rhs_contracting_dims={0} @dot:4
        """
            + end);
  }

  @Test
  void anArgumentThatIsOnlyReadTransposedShouldBeStoredSo() {
    Advice advice = Steps.only(transposing(""), Advice.Kind.COPIES);
    assertThat(advice.source()).isEqualTo("model.py:4");
    assertThat(advice.action()).contains("bf16[16384,4096] in place of bf16[4096,16384]");
  }

  @Test
  void anArgumentThatIsReadBothWaysHasNoBetterOrder() {
    assertThat(
            Steps.advice(
                transposing("ROOT out = bf16[16,16384] dot(scores, keys), " + TIMES + "\n"),
                Advice.Kind.COPIES))
        .isEmpty();
  }

  @Test
  void argumentsThatAreJoinedShouldComeJoined() {
    HloModule joining =
        Steps.module(
            "",
            "",
            """
            a = bf16[8192,8192] parameter(0), metadata={op_name="w[0]"}
            b = bf16[8192,8192] parameter(1), metadata={op_name="w[1]"}
            x = bf16[16,8192] parameter(2)
            w = bf16[8192,16384] concatenate(a, b), dimensions={1} @concatenate:3
            ROOT y = bf16[16,16384] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
            """);
    HloModule joined =
        Steps.module(
            "",
            "",
            "w = bf16[8192,16384] parameter(0) x = bf16[16,8192] parameter(1) ROOT y ="
                + " bf16[16,16384] dot(x, w), "
                + TIMES
                + "\n");
    Advice advice = Steps.only(joining, Advice.Kind.COPIES);
    assertThat(advice.action()).startsWith("Join them once");
    assertThat(advice.savedMicros())
        .isCloseTo(Steps.savedMicros(joining, joined), withinPercentage(1));
  }

  @Test
  void aCacheThatGrowsByConcatenationShouldBeUpdatedInPlace() {
    HloModule module =
        Steps.module(
            "",
            "",
            """
            cache = bf16[64,8191,1024] parameter(0), metadata={op_name="cache"}
            token = bf16[64,1,1024] parameter(1)
            ROOT longer = bf16[64,8192,1024] concatenate(cache, token), dimensions={1} @concatenate:6
            """);
    Advice advice = Steps.only(module, Advice.Kind.COPIES);
    assertThat(advice.finding()).contains("cache");
    assertThat(advice.action()).contains("lax.dynamic_update_slice");
  }

  @Test
  void carriesThatTradePlacesNeedTheLoopUnrolled() {
    String state = "(s32[], f32[8192,8192], f32[8192,8192])";
    HloModule module =
        Steps.module(
            "",
            Steps.loop(
                "tick",
                state,
                100,
                """
                before = f32[8192,8192] get-tuple-element(state), index=1
                now = f32[8192,8192] get-tuple-element(state), index=2
                held = f32[8192,8192] copy(now)
                after = f32[8192,8192] add(before, held)
                moved = f32[8192,8192] copy(held)
                ROOT result = STATE tuple(next, moved, after)
                """),
            """
            a = f32[8192,8192] parameter(0)
            b = f32[8192,8192] parameter(1)
            zero = s32[] constant(0)
            first = STATE tuple(zero, a, b)
            ROOT loop = STATE while(first), condition=tick_more, body=tick @while:9
            """
                .replace("STATE", state));
    Advice advice = Steps.only(module, Advice.Kind.COPIES);
    assertThat(advice.action()).contains("unroll=2");
    assertThat(advice.source()).isEqualTo("model.py:9");
  }
}
