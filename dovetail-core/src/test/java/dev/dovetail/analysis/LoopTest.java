package dev.dovetail.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Fixtures;
import dev.dovetail.hlo.HloModule;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LoopTest {
  private static Loop loop(String counted, String callees, int first, String direction, int bound) {
    HloModule module =
        Fixtures.module(
            "",
            callees
                + """
                body {
                  s = (s32[], f32[4], f32[4], f32[4]) parameter(0)
                  i = s32[] get-tuple-element(s), index=0
                  w = f32[4] get-tuple-element(s), index=1
                  x = f32[4] get-tuple-element(s), index=2
                  y = f32[4] get-tuple-element(s), index=3
                  two = s32[] constant(2)
                  %s
                  kept = f32[4] copy(w)
                  ROOT r = (s32[], f32[4], f32[4], f32[4]) tuple(next, kept, y, x)
                }
                cond {
                  s = (s32[], f32[4], f32[4], f32[4]) parameter(0)
                  i = s32[] get-tuple-element(s), index=0
                  n = s32[] constant(%d)
                  ROOT go = pred[] compare(i, n), direction=%s
                }
                """
                    .formatted(counted, bound, direction),
            """
            p = f32[4] parameter(0)
            first = s32[] constant(%d)
            init = (s32[], f32[4], f32[4], f32[4]) tuple(first, p, p, p)
            ROOT loop = (s32[], f32[4], f32[4], f32[4]) while(init), condition=cond, body=body
            """
                .formatted(first));
    return Loop.of(module, module.entry(), module.entry().rootId());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "next = s32[] add(i, two)",
        "next = s32[] add(two, i)",
        "t = token[] after-all() d = s32[] add-dependency(i, t) next = s32[] add(d, two)",
        "a = s32[] add(i, two) t = token[] after-all() next = s32[] add-dependency(a, t)",
        "b = (s32[], f32[4]) tuple(i, x) o = (s32[], f32[4]) opt-barrier(b)"
            + " g = s32[] get-tuple-element(o), index=0 next = s32[] add(g, two)",
        "c = s32[1] bitcast(i) d = s32[] reshape(c) e = s32[] copy(d) next = s32[] add(e, two)",
        "next = s32[] fusion(i, two), kind=kLoop, calls=plus",
        "next = s32[] call(i, two), to_apply=plus"
      })
  void theCounterIsFoundBehindAnyForwarding(String counted) {
    Loop loop =
        loop(
            counted,
            "plus { a = s32[] parameter(0) b = s32[] parameter(1) ROOT s = s32[] add(a, b) }\n",
            3,
            "LT",
            200);
    assertThat(loop.counter()).contains(new Loop.Counter(0, 3, 2));
    assertThat(loop.tripCount()).hasValue(99);
  }

  @ParameterizedTest
  @CsvSource({
    "add, 0, LE, 10, 6",
    "add, 0, NE, 10, 5",
    "add, 0, NE, 5,",
    "add, 11, LT, 10, 0",
    "subtract, 9, GT, 0, 5",
    "subtract, 8, GE, 0, 5",
    "subtract, 0, LT, 10,",
    "add, 0, LE, 2147483647,",
    "multiply, 1, LT, 10,"
  })
  void tripsFollowTheComparison(String opcode, int first, String direction, int bound, Long trips) {
    Loop loop = loop("next = s32[] " + opcode + "(i, two)", "", first, direction, bound);
    assertThat(loop.tripCount())
        .isEqualTo(trips == null ? OptionalLong.empty() : OptionalLong.of(trips));
  }

  @Test
  void onlyWhatKeepsItsPlaceAndValueIsInvariant() {
    Loop loop = loop("next = s32[] add(i, two)", "", 0, "LT", 4);
    assertThat(IntStream.range(0, 4).filter(loop::isInvariant)).containsExactly(1);
    assertThat(loop.stateIn(loop.body().idOf("kept"))).isEqualTo(1);
    assertThat(loop.stateIn(loop.body().idOf("next"))).isEqualTo(-1);
  }
}
