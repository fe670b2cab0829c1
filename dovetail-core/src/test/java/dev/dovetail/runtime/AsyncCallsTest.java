package dev.dovetail.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Fixtures;
import dev.dovetail.RunOptions;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Finding;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AsyncCallsTest {
  private static final String WRAPPER =
      "wrapper { x = f32[] parameter(0) ROOT called = f32[] call(x), to_apply=program }\n";
  private static final String OWN = "id = u32[] partition-id() own = f32[] convert(id)\n";
  private static final String SUM =
      "sum { x = f32[] parameter(0) ROOT total = f32[] all-reduce(x), $ALL, to_apply=add }\n";

  @TempDir Path folder;

  @Test
  void aLoopWithStartsOfItsOwnRuns() {
    HloModule module =
        inBackground(
            """
            small { x = f32[] parameter(0) limit = f32[] constant(300) ROOT less = pred[] compare(x, limit), direction=LT }
            body {
              x = f32[] parameter(0)
              start = f32[] all-reduce-start(x), $ALL, to_apply=add
              ROOT done = f32[] all-reduce-done(start)
            }
            program { x = f32[] parameter(0) ROOT loop = f32[] while(x), condition=small, body=body }
            """);
    assertThat(new Runs(folder).text(module)).containsExactly("384|384|384|384");
  }

  @Test
  void aBranchThatOneDeviceTakesHangsAndIsNamed() {
    HloModule module =
        inBackground(
            SUM
                + """
                skip { ROOT x = f32[] parameter(0) }
                program {
                  x = f32[] parameter(0)
                  zero = f32[] constant(0)
                  first = pred[] compare(x, zero), direction=EQ
                  ROOT chosen = f32[] conditional(first, x, x), true_computation=sum, false_computation=skip
                }
                """);
    Finding finding = new Runs(folder).result(module, RunOptions.defaults()).findings().getFirst();
    assertThat(finding.kind()).isEqualTo(Finding.Kind.UNMATCHED);
    assertThat(finding.sites()).extracting(Finding.Site::instruction).containsExactly("total");
  }

  @Test
  void theCallsOperationsAreIssuedBeforeThoseThatFollowItsStart() {
    // Device 0 sums ones and then tens by a call; the others do so plainly, in that order.
    HloModule module =
        Fixtures.module(
            "",
            SUM.replace("sum {", "program {")
                + WRAPPER
                + """
                behind {
                  one = f32[] parameter(0)
                  ten = f32[] constant(10)
                  start = ((f32[]), f32[]) async-start(one), calls=wrapper
                  tens = f32[] all-reduce(ten), $ALL, to_apply=add
                  ones = f32[] async-done(start)
                  ROOT less = f32[] subtract(tens, ones)
                }
                plainly {
                  one = f32[] parameter(0)
                  ten = f32[] constant(10)
                  ones = f32[] all-reduce(one), $ALL, to_apply=add
                  tens = f32[] all-reduce(ten), $ALL, to_apply=add
                  ROOT less = f32[] subtract(tens, ones)
                }
                """,
            OWN
                + """
                one = f32[] constant(1)
                first = pred[] compare(own, one), direction=LT
                ROOT out = f32[] conditional(first, one, one), true_computation=behind, false_computation=plainly
                """);
    assertThat(new Runs(folder).text(module, RunOptions.defaults().withRepeats(20)))
        .containsExactly("36|36|36|36");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "s = ((f32[]), f32[], s32[]) async-start(own), calls=minus; u = ((f32[], f32[]), f32[],"
            + " s32[]) async-update(s, late)",
        "s = ((f32[]), (), s32[]) async-start(own), calls=minus; u = ((f32[], f32[]), (), s32[])"
            + " async-update(s, late)",
        "s = ((), (), s32[]) async-start(), calls=minus; t = ((f32[]), (), s32[]) async-update(s,"
            + " own); u = ((f32[], f32[]), f32[], s32[]) async-update(t, late)",
        "s = ((f32[], f32[]), ()) async-start(own, late), calls=minus; u = ((f32[], f32[]), ())"
            + " opt-barrier(s)",
        "s = ((f32[], f32[]), f32[]) async-start(own, late), calls=minus; u = ((f32[], f32[]),"
            + " f32[]) copy(s)"
      })
  void aDoneGetsItsResultHoweverTheStartReachesIt(String stages) {
    HloModule module =
        Fixtures.module(
            "",
            "minus { a = f32[] parameter(0) b = f32[] parameter(1) ROOT less = f32[] subtract(a, b)"
                + " }",
            OWN
                + "late = f32[] constant(5)\n"
                + stages.replace(';', '\n')
                + "\nROOT out = f32[] async-done(u)\n");
    assertThat(new Runs(folder).text(module)).containsExactly("-5|-4|-3|-2");
  }

  private static HloModule inBackground(String program) {
    return Fixtures.module(
        "",
        program + WRAPPER,
        OWN
            + "start = ((f32[]), f32[]) async-start(own), calls=wrapper\n"
            + "ROOT done = f32[] async-done(start)\n");
  }
}
