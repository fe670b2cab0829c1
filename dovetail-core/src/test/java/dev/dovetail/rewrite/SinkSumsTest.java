package dev.dovetail.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Programs;
import dev.dovetail.hlo.HloModule;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The numbers are small whole ones, so that every order of a sum gives the same bits. */
class SinkSumsTest {
  private static final String CALLEES =
      """
      add16 { a = bf16[] parameter(0)  b = bf16[] parameter(1)  ROOT s = bf16[] add(a, b) }
      max { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT s = f32[] maximum(a, b) }
      mean {
        total = f32[2] parameter(0)
        sums = bf16[8] parameter(1)
        some = bf16[2] slice(sums), slice={[3:5]}
        wide = f32[2] convert(some)
        quarter = f32[] constant(0.25)
        quarters = f32[2] broadcast(quarter), dimensions={}
        scaled = f32[2] multiply(quarters, wide)
        ROOT s = f32[2] add(scaled, total)
      }
      """;

  /** Each device has other parts on each trip. */
  private static final String PARTS =
      """
      id = u32[] partition-id()
      who = s32[] convert(id)
      shift = s32[] add(who, i)
      shifts = s32[8] broadcast(shift), dimensions={}
      steps = s32[8] iota(), iota_dimension=0
      whole = s32[8] add(shifts, steps)
      eight = f32[8] convert(whole)
      short = bf16[8] convert(whole)
      x = f32[2] slice(eight), slice={[0:2]}
      """;

  private static final String PLAIN =
      """
      sum = f32[2] all-reduce(x), to_apply=add, $ALL
      next = f32[2] add(value, sum)
      """;

  @TempDir Path folder;

  private static HloModule accumulating(String body) {
    return Programs.loop("is_scheduled=true, num_partitions=4", CALLEES, 3, PARTS + body);
  }

  private Proposal sink(HloModule given) {
    return Proposal.of(new SinkSums(), given).assertSound(folder);
  }

  @Test
  void whatTheAccumulatorBeganWithIsAddedOnce() {
    Proposal proposal = sink(accumulating(PLAIN));
    assertThat(proposal.kernels("body")).doesNotContain("all-reduce");
    assertThat(proposal.kernels()).endsWith("while", "all-reduce", "fused add");
    assertThat(
            proposal.verdictWith(
                "tuple\\(%zero, %zeros.new\\)",
                "tuple(%zero, %again)", "%zeros.new = ", "%again = f32[2] copy(%first)\n$0"))
        .startsWith("VALUES");
  }

  @Test
  void zerosNeedNoAddButAResultNeedsABufferOfItsOwn() {
    HloModule given = Proposal.edited(accumulating(PLAIN), "convert\\(%number\\)", "constant(0)");
    Proposal proposal = sink(given);
    assertThat(proposal.kernels()).endsWith("while", "all-reduce", "copy");
    assertThat(proposal.verdictWith("(copy.new\\S* = \\S+) copy", "$1 bitcast"))
        .contains("registered memory");
  }

  @Test
  void theSumsOfSeveralCollectivesLeaveTogether() {
    Proposal proposal =
        sink(
            Proposal.edited(
                accumulating(
                    PLAIN
                        + """
                        start = f32[8] all-reduce-start(eight), to_apply=add, $ALL
                        done = f32[8] all-reduce-done(start)
                        other = f32[8] add(done, done)
                        """),
                "\\(s32\\[\\], f32\\[2\\]\\)",
                "(s32[], f32[2], f32[8])",
                "(%other = .*)add\\(%done",
                "%old = f32[8] get-tuple-element(%state), index=2\n$1add(%old",
                "tuple\\(%j, %next\\)",
                "tuple(%j, %next, %other)",
                "(%initial = .*)\\)\n",
                "%blank = f32[8] broadcast(%real), dimensions={}\n$1, %blank)\n",
                "ROOT (%out = .*)",
                "$1\n%last = f32[8] get-tuple-element(%loop), index=2\n"
                    + "ROOT %r = (f32[2], f32[8]) tuple(%out, %last)"));
    assertThat(proposal.kernels("body")).doesNotContain("all-reduce");
    assertThat(proposal.candidate().summary()).contains("2 arrays");
  }

  @Test
  void aSlicedAndScaledSumIsMadeInTheWiderType() {
    Proposal proposal =
        sink(
            accumulating(
                """
                start = bf16[8] all-reduce-start(short), to_apply=add16, $ALL
                sum = bf16[8] all-reduce-done(start)
                next = f32[2] fusion(value, sum), kind=kLoop, calls=mean
                """));
    assertThat(proposal.kernels("body")).doesNotContain("all-reduce");
    assertThat(Dovetail.print(proposal.result())).containsPattern("f32\\[2\\].* all-reduce");
  }

  @Test
  void aCombinedSumKeepsItsOtherArrays() {
    Proposal proposal =
        sink(
            Proposal.edited(
                accumulating(
                    """
                    both = (f32[8], f32[2]) all-reduce(eight, x), to_apply=add, $ALL
                    other = f32[8] get-tuple-element(both), index=0
                    sum = f32[2] get-tuple-element(both), index=1
                    next = f32[2] add(value, sum)
                    seen = f32[8] maximum(other, eight)
                    """),
                "\\(s32\\[\\], f32\\[2\\]\\)",
                "(s32[], f32[2], f32[8])",
                "tuple\\(%j, %next\\)",
                "tuple(%j, %next, %seen)",
                "(%initial = .*)\\)\n",
                "%blank = f32[8] broadcast(%real), dimensions={}\n$1, %blank)\n",
                "ROOT (%out = .*)",
                "$1\n%last = f32[8] get-tuple-element(%loop), index=2\n"
                    + "ROOT %r = (f32[2], f32[8]) tuple(%out, %last)"));
    assertThat(proposal.kernels("body")).containsOnlyOnce("all-reduce");
    assertThat(Dovetail.print(proposal.result())).contains("f32[8] all-reduce(%eight)");
  }

  @Test
  void aTinyScatterGetsAnAccumulatorOfItsOwn() {
    Proposal proposal =
        sink(
            accumulating(
                """
                sum = bf16[2] reduce-scatter(short), dimensions={0}, to_apply=add16, $ALL
                wide = f32[2] convert(sum)
                next = f32[2] add(value, wide)
                """));
    assertThat(proposal.kernels("body")).doesNotContain("reduce-scatter");
    assertThat(proposal.kernels()).endsWith("while", "reduce-scatter", "fused add");
  }

  @Test
  void aSumLeavesBothLoopsOfANest() {
    String inner =
        """
        inner_more {
          state = (s32[], f32[2]) parameter(0)
          i = s32[] get-tuple-element(state), index=0
          trips = s32[] constant(2)
          ROOT again = pred[] compare(i, trips), direction=LT
        }
        inner_body {
          state = (s32[], f32[2]) parameter(0)
          i = s32[] get-tuple-element(state), index=0
          value = f32[2] get-tuple-element(state), index=1
          %s
          one = s32[] constant(1)
          j = s32[] add(i, one)
          ROOT stepped = (s32[], f32[2]) tuple(j, next)
        }
        """
            .formatted(PARTS + PLAIN);
    Proposal proposal =
        sink(
            Programs.loop(
                "is_scheduled=true, num_partitions=4",
                inner,
                3,
                """
                o = s32[] constant(0)
                from = s32[] copy(o)
                begin = (s32[], f32[2]) tuple(from, value)
                nested = (s32[], f32[2]) while(begin), condition=inner_more, body=inner_body
                next = f32[2] get-tuple-element(nested), index=1
                """));
    assertThat(proposal.kernels("inner_body")).doesNotContain("all-reduce");
    assertThat(proposal.kernels("body")).doesNotContain("all-reduce");
    assertThat(proposal.kernels()).containsOnlyOnce("all-reduce");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sum = f32[2] all-reduce(x), to_apply=max, $ALL\nnext = f32[2] add(value, sum)",
        "sum = f32[2] all-reduce(value), to_apply=add, $ALL\nnext = f32[2] add(value, sum)",
        "SUM\nnext = f32[2] multiply(value, sum)",
        "SUM\nscaled = f32[2] multiply(sum, x)\nnext = f32[2] add(value, scaled)",
        "SUM\nsquare = f32[2] multiply(sum, sum)\nnext = f32[2] add(value, square)",
        "SUM\nmore = f32[2] add(value, sum)\nnext = f32[2] tanh(more)",
        """
        SUM
        less = bf16[2] convert(sum)
        back = f32[2] convert(less)
        next = f32[2] add(value, back)
        """
      })
  void whatIsMoreThanAccumulatedStays(String body) {
    Proposal.assertLeaves(
        new SinkSums(),
        accumulating(body.replace("SUM", "sum = f32[2] all-reduce(x), to_apply=add, $ALL")));
  }
}
