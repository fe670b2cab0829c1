package dev.dovetail.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Programs;
import dev.dovetail.gate.Judging;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.LoopAnnotations;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnrollTest {
  @TempDir Path folder;

  @Test
  void aLoopWithinTheBudgetGoesWithItsCounter() {
    Proposal unrolled = Proposal.of(new Unroll(10_000), Scans.step(3, 8)).assertSound(folder);
    assertThat(unrolled.kernels())
        .doesNotContain("while", "add", "copy")
        .filteredOn("all-gather"::equals)
        .hasSize(6);
    assertThat(unrolled.candidate().summary())
        .isEqualTo("Unrolled %there fully (3 trips), %back fully (3 trips).");
  }

  @ParameterizedTest
  @CsvSource({"12, 130, 2", "12, 230, 4", "11, 230, 2", "13, 290, 4", "7, 230, 3"})
  void aLongerOneIsUnrolledByAFactorAfterWhatIsLeftOver(int layers, long budget, long factor) {
    Proposal unrolled = Proposal.of(new Unroll(budget), Scans.step(layers, 8)).assertSound(folder);
    assertThat(unrolled.kernels())
        .filteredOn("all-gather"::equals)
        .hasSize((int) (2 * (layers % factor)));
    assertThat(unrolled.result().entry().instructions())
        .filteredOn(each -> each.opcode() == Opcode.WHILE)
        .extracting(loop -> LoopAnnotations.of(loop).tripCount().getAsLong())
        .containsExactly(layers / factor, layers / factor);
  }

  @Test
  void textGivesEachCopyOfAKernelItsOwnComputationAsXlaDemands() {
    HloModule shared = Proposal.of(new Unroll(10_000), Scans.step(3, 8)).result();
    Function<HloModule, List<String>> callees =
        module ->
            module.entry().instructions().stream()
                .flatMap(each -> each.calledComputations().stream())
                .toList();
    assertThat(Set.copyOf(callees.apply(shared))).hasSizeLessThan(callees.apply(shared).size());
    assertThat(callees.apply(Dovetail.parse(Dovetail.print(shared)))).doesNotHaveDuplicates();
  }

  @Test
  void aBudgetThatIsSpentLeavesTheLoops() {
    Proposal.assertLeaves(new Unroll(1), Scans.step(3, 8));
  }

  @Test
  void theGateRefusesAnIndexThatIsOffByOne() {
    assertThat(
            Proposal.of(new Unroll(10_000), Scans.step(3, 8))
                .verdictWith("(index[.\\d]* = s32\\[] constant)\\(1\\)", "$1(2)"))
        .startsWith("VALUES");
  }

  @Test
  void theGateRefusesAStaleOffset() {
    assertThat(
            Proposal.of(new Unroll(10_000), Scans.step(3, 8))
                .verdictWith("\\{\"byte_offset\":\"64\"", "{\"byte_offset\":\"0\""))
        .startsWith("VALUES");
  }

  @ParameterizedTest
  @CsvSource({
    "'\"n\":\"6\"', '\"n\":\"12\"'",
    "'\"step\":\"2\"', '\"step\":\"1\"'",
    "'\"byte_stride\":\"128\"', '\"byte_stride\":\"64\"'"
  })
  void theGateRefusesWhatWasTrueOnlyOfTheOldTrips(String now, String before) {
    assertThat(Proposal.of(new Unroll(130), Scans.step(12, 8)).verdictWith(now, before))
        .matches("(VALUES|HANGS).*");
  }

  @Test
  void aCopyStaysWhereItsArrayIsOverwritten() {
    HloModule given =
        Scans.step(
            2,
            8,
            "y = $X tanh(product)",
            "mine = $X copy(product) begun = $X all-reduce-start(mine), $ALL, to_apply=add"
                + " sum = $X all-reduce-done(begun) y = $X subtract(sum, product)");
    Proposal unrolled = Proposal.of(new Unroll(10_000), given).assertSound(folder);
    assertThat(unrolled.kernels()).filteredOn("copy"::equals).hasSize(4);
    assertThat(unrolled.verdictWith("(mine\\S* = \\S+) copy", "$1 bitcast")).startsWith("BUFFERS");
  }

  @Test
  void aCopyStaysBetweenAnArgumentAndACollective() {
    HloModule given =
        Programs.loop(
            3,
            """
            all = f32[8] all-gather(value), dimensions={0}, $ALL
            next = f32[2] slice(all), slice={[3:5]}
            """);
    given =
        Proposal.edited(
            given,
            "(%first = \\S+) broadcast.*",
            "%x = f32[2] parameter(0)\n%y = f32[2] copy(%x)\n$1 copy(%y)",
            "ROOT (%out = .*)",
            "$1\nROOT %r = f32[2] negate(%out)");
    Proposal unrolled = Proposal.of(new Unroll(10_000), given).assertSound(folder);
    assertThat(unrolled.kernels()).startsWith("copy", "all-gather").containsOnlyOnce("copy");
    assertThat(unrolled.verdictWith(" copy\\(", " bitcast(")).contains("registered memory");
  }

  @Test
  void theLoopsWithinOneThatIsTooLongToFollowStillGo() {
    String inner =
        """
        inner_more { s = (s32[], f32[2]) parameter(0) i = s32[] get-tuple-element(s), index=0
          n = s32[] constant(100) ROOT go = pred[] compare(i, n), direction=LT }
        inner_body { s = (s32[], f32[2]) parameter(0) i = s32[] get-tuple-element(s), index=0
          x = f32[2] get-tuple-element(s), index=1 sum = f32[2] all-reduce(x), to_apply=add, $ALL
          y = f32[2] tanh(sum) one = s32[] constant(1) j = s32[] add(i, one)
          ROOT r = (s32[], f32[2]) tuple(j, y) }
        """;
    HloModule given =
        Programs.loop(
            "is_scheduled=true, num_partitions=4",
            inner,
            4000,
            """
            o = s32[] constant(0) from = s32[] copy(o) begin = (s32[], f32[2]) tuple(from, value)
            nested = (s32[], f32[2]) while(begin), condition=inner_more, body=inner_body
            next = f32[2] get-tuple-element(nested), index=1
            """);
    assertThat(Unroll.obstacles(Judging.plan(given)))
        .singleElement()
        .matches(
            remark -> remark.instruction().equals("loop") && remark.detail().contains("too long"));
    Proposal unrolled = Proposal.of(new Unroll(10_000), given);
    assertThat(unrolled.candidate().summary()).isEqualTo("Unrolled %nested fully (100 trips).");
    assertThat(unrolled.verdictWith()).isEqualTo("accepted");
    assertThat(unrolled.verdictWith("(%y.trip7 = \\S+) tanh", "$1 cosine")).startsWith("VALUES");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "tanh(product)|tanh(product), frontend_attributes={_scheduling_group_id=\"1\"}|belongs to a"
            + " scheduling group",
        "tanh(product)|custom-call(product), custom_call_target=\"__cudnn$fmhaSoftmaxDropout\"|how"
            + " often it has run",
        "\"loop_index\"|\"period\":\"2\",\"loop_index\"|offsets in a form",
        "n = s32[] constant($L)|n = s32[] constant(2)|known_trip_count is not what its counter"
            + " gives"
      })
  void aLoopThatIsNotUnderstoodStaysWithTheReason(String old, String replacement, String reason) {
    HloModule given = Scans.step(3, 8, old, replacement);
    Proposal.assertLeaves(new Unroll(10_000), given);
    assertThat(Unroll.obstacles(Judging.plan(given)))
        .hasSize(2)
        .allMatch(remark -> remark.detail().contains(reason));
  }
}
