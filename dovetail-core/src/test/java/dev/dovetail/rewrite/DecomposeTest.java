package dev.dovetail.rewrite;

import static dev.dovetail.Programs.CHAIN;
import static dev.dovetail.Programs.RING;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.Options;
import dev.dovetail.Programs;
import dev.dovetail.collective.Collectives;
import dev.dovetail.collective.SendRecv;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.result.Decomposition;
import dev.dovetail.result.Verdict;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DecomposeTest {
  private static final Options PLAIN = Options.defaults();
  private static final Options SPLIT = PLAIN.withSplitCycles(true);

  private static String permute(String name, String operand, String pairs) {
    return name
        + " = f32[2] collective-permute("
        + operand
        + "), channel_id=1, source_target_pairs="
        + pairs
        + "\n";
  }

  private static Decomposition decompose(String body, Options options) {
    Decomposition result =
        Dovetail.decompose(Programs.loop("num_partitions=4", "", 3, body), options);
    assertThat(result.verdict()).isEqualTo(Verdict.SAFE);
    return result;
  }

  private static Instruction find(Decomposition result, String name) {
    Computation body = result.module().computation("body");
    return body.instruction(body.idOf(name));
  }

  private static String mark(Decomposition result, String name, String key) {
    return Frontend.find(find(result, name), key).map(Attribute::value).orElse("none");
  }

  @Test
  void aChainBecomesOrderedTransfers() throws IOException {
    Decomposition result =
        decompose(
            "other = f32[2] all-reduce(value), to_apply=add, $ALL\n"
                + permute(
                    "moved",
                    "value",
                    CHAIN + ", metadata={op_name=\"shift\"}, frontend_attributes={mine=\"1\"}")
                + "next = f32[2] add(moved, other)",
            PLAIN);
    Fixtures.assertGolden(
        Path.of("src/test/resources/decomposed.hlo"), Dovetail.print(result.module()));
    assertThat(find(result, "other").controlPredecessors()).containsExactly("moved-send-done");
  }

  @Test
  void eachPermuteThatStaysSaysWhy() {
    String chain = permute("next", "value", CHAIN);
    Function<Decomposition, String> why = result -> result.permutes().getLast().detail();
    assertThat(why.apply(decompose(permute("next", "value", RING), PLAIN))).contains("cycle");
    assertThat(why.apply(decompose(chain, PLAIN.withPermuteThresholdBytes(9))))
        .contains("threshold");
    assertThat(why.apply(decompose(chain, PLAIN.withPermuteThresholdBytes(8)))).startsWith("now");
    assertThat(why.apply(decompose(chain, PLAIN.withExecutionThreads(Set.of("host")))))
        .contains("thread");
    assertThat(
            why.apply(
                decompose(
                    "x = f32[2] negate(value)\n" + permute("next", "x", CHAIN),
                    PLAIN.withPipelineParallel(true))))
        .contains("loop's state");
    assertThat(
            why.apply(
                Dovetail.decompose(
                    Fixtures.module("x = f32[2] parameter(0)\n" + permute("y", "x", CHAIN)),
                    PLAIN)))
        .contains("while loop");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{{3,0}} | {{0,1},{1,2},{2,3}} | 0 1",
        "{{1,0},{2,1},{3,2}} | {{0,3}} | 1 0",
        "{{0,1}} | {{2,3}} | 0 none"
      })
  void aRingsBackEdgeGetsPipelineZero(String first, String second, String marks) {
    Decomposition result =
        decompose(
            permute("a", "value", first)
                + permute("b", "value", second)
                + "next = f32[2] add(a, b)",
            PLAIN);
    assertThat(
            mark(result, "a-send", SendRecv.PIPELINE_ATTRIBUTE)
                + " "
                + mark(result, "b-recv", SendRecv.PIPELINE_ATTRIBUTE))
        .isEqualTo(marks);
    assertThat(find(result, "b-recv").controlPredecessors()).contains("a-send");
    assertThat(find(result, "b-recv-done").controlPredecessors()).contains("a-send-done");
  }

  @Test
  void pipelineParallelModeTakesTheLongestChainAndReceivesFirst() {
    Decomposition result =
        decompose(
            permute("a", "value", "{{3,0}}")
                + permute("b", "value", CHAIN)
                + "next = f32[2] add(a, b)",
            PLAIN.withPipelineParallel(true).withPermuteThresholdBytes(1000));
    assertThat(result.permutes())
        .extracting(Decomposition.Permute::decomposed)
        .containsExactly(false, true);
    assertThat(find(result, "b-send").controlPredecessors()).containsExactly("b-recv-done");
    assertThat(
            Stream.of("a", "b-send", "b-recv")
                .map(name -> mark(result, name, Collectives.STREAM_ATTRIBUTE)))
        .containsOnly("p2p");
  }

  @Test
  void aCollectiveThatFeedsThePermuteComesBeforeIt() {
    Decomposition result =
        decompose(
            "sum = f32[2] all-reduce(value), to_apply=add, $ALL\n" + permute("next", "sum", CHAIN),
            PLAIN);
    assertThat(find(result, "next-recv").controlPredecessors()).contains("sum");
  }

  @Test
  void splittingCutsEveryRing() {
    Decomposition result = decompose(permute("next", "value", "{{0,2},{2,0},{1,3},{3,1}}"), SPLIT);
    assertThat(
            Stream.of("next-back-send", "next-forward-send")
                .map(name -> mark(result, name, SendRecv.PAIRS_ATTRIBUTE)))
        .containsExactly("{{2,0},{3,1}}", "{{0,2},{1,3}}");
    assertThat(Collectives.channelId(find(result, "next-forward-send"))).hasValue(2);
  }

  @Test
  void eachHalfOfARingKeepsTheWindowsOfItsOwnPairs() {
    String windows = ", frontend_attributes={_xla_send_recv_validation={{0,0},{1,1},{2,2}}}";
    Decomposition result =
        decompose(permute("next", "value", "{{0,1},{2,0},{1,2}}" + windows), SPLIT);
    assertThat(
            Stream.of("next-back-send", "next-forward-recv")
                .map(name -> mark(result, name, SendRecv.VALIDATION_ATTRIBUTE)))
        .containsExactly("{{1,1}}", "{{0,0},{2,2}}");
  }

  @Test
  void sharedPipelinesAndRingsGainTransfersAndStaySafe() throws IOException {
    for (Path file :
        Fixtures.files(
            Fixtures.shared("cases"), "(gpu|partitioned|after_optimizations)\\.hlo\\.gz")) {
      if (file.getParent().getFileName().toString().matches("(pipeline|ring)-.*")) {
        for (Options options : List.of(SPLIT, SPLIT.withPipelineParallel(true))) {
          Decomposition result = Dovetail.decompose(Dovetail.read(file), options);
          assertThat(result.permutes()).as("%s", file).anyMatch(Decomposition.Permute::decomposed);
          assertThat(result.verdict()).isEqualTo(Verdict.SAFE);
        }
      }
    }
  }
}
