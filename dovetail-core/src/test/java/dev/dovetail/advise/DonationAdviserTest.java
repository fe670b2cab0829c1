package dev.dovetail.advise;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Advice;
import org.junit.jupiter.api.Test;

class DonationAdviserTest {
  private static final String DONATED = ", input_output_alias={ {}: (0, {}, may-alias) }";
  private static final String UPDATE =
      """
      w = f32[16384,16384] parameter(0), metadata={op_name="NAME"}
      g = bf16[16384,16384] parameter(1), metadata={op_name="g"}
      ROOT updated = f32[16384,16384] fusion(w, g), kind=kLoop, calls=update @sub:8
      """;

  private static HloModule update(String header, String name) {
    return Steps.module(
        header,
        """
        update {
          w = f32[16384,16384] parameter(0)
          g = bf16[16384,16384] parameter(1)
          wide = f32[16384,16384] convert(g)
          ROOT less = f32[16384,16384] subtract(w, wide)
        }
        """,
        UPDATE.replace("NAME", name));
  }

  @Test
  void anUpdatedArgumentShouldBeDonatedByName() {
    Advice advice = Steps.only(update("", "state.params['w']"), Advice.Kind.DONATION);
    assertThat(advice.action()).contains("donate_argnames=[\"state\"]");
    assertThat(advice.source()).isEqualTo("model.py:8");
    assertThat(advice.savedBytes()).isEqualTo(Steps.GIB);
    assertThat(advice.savedMicros()).isZero();
  }

  @Test
  void aStarredArgumentIsDonatedByPosition() {
    assertThat(Steps.only(update("", "args[0]['w']"), Advice.Kind.DONATION).action())
        .contains("donate_argnums=[0]");
  }

  @Test
  void aDonatedArgumentDrawsNoAdvice() {
    assertThat(Steps.advice(update(DONATED, "state"), Advice.Kind.DONATION)).isEmpty();
  }

  @Test
  void aCacheThatIsNotDonatedIsAlsoCopied() {
    String text =
        """
        cache = bf16[8192,65536] parameter(0), metadata={op_name="cache"}
        row = bf16[1,65536] parameter(1)
        at = s32[] parameter(2)
        zero = s32[] constant(0)
        own = bf16[8192,65536] copy(cache)
        ROOT updated = bf16[8192,65536] dynamic-update-slice(own, row, at, zero)
        """;
    HloModule copying = Steps.module("", "", text);
    HloModule donated = Steps.module(DONATED, "", text.replace("copy(", "bitcast("));
    assertThat(Steps.only(copying, Advice.Kind.DONATION).savedMicros())
        .isCloseTo(Steps.savedMicros(copying, donated), withinPercentage(1));
  }

  @Test
  void aSolversResultReplacesItsStartAndNotItsCoefficients() {
    String state = "(s32[], f32[8192,8192], f32[8192,8192])";
    HloModule module =
        Steps.module(
            "",
            Steps.loop(
                "iterate",
                state,
                100,
                """
                a = f32[8192,8192] get-tuple-element(state), index=1
                x = f32[8192,8192] get-tuple-element(state), index=2
                better = f32[8192,8192] multiply(a, x)
                ROOT result = STATE tuple(next, a, better)
                """),
            """
            a = f32[8192,8192] parameter(0), metadata={op_name="a"}
            guess = f32[8192,8192] parameter(1), metadata={op_name="guess"}
            own = f32[8192,8192] copy(guess)
            zero = s32[] constant(0)
            first = STATE tuple(zero, a, own)
            loop = STATE while(first), condition=iterate_more, body=iterate
            ROOT x = f32[8192,8192] get-tuple-element(loop), index=2
            """
                .replace("STATE", state));
    assertThat(Steps.only(module, Advice.Kind.DONATION).action())
        .contains("donate_argnames=[\"guess\"]");
  }

  @Test
  void aGradientIsNoNewVersionOfItsWeight() {
    HloModule module =
        Steps.module(
            "",
            "",
            """
            w = f32[16384,16384] parameter(0), metadata={op_name="w"}
            x = f32[64,16384] parameter(1), metadata={op_name="x"}
            y = f32[64,16384] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
            ROOT gradient = f32[16384,16384] dot(x, y), lhs_contracting_dims={0}, rhs_contracting_dims={0}
            """);
    assertThat(Steps.advice(module, Advice.Kind.DONATION)).isEmpty();
  }
}
