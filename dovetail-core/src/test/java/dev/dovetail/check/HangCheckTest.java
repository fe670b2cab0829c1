package dev.dovetail.check;

import static dev.dovetail.Programs.CHAIN;
import static dev.dovetail.Programs.RING;
import static dev.dovetail.Programs.over;
import static dev.dovetail.Programs.passOn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.Options;
import dev.dovetail.Programs;
import dev.dovetail.collective.DeviceAssignment;
import dev.dovetail.collective.TransferConfig;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Finding;
import dev.dovetail.result.HangCheck;
import dev.dovetail.result.Prediction;
import dev.dovetail.result.Verdict;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HangCheckTest {
  private static final String ROWS =
      "channel_id=1, replica_groups={{0,1},{2,3}}, use_global_device_ids=true";
  private static final String COLUMNS =
      "channel_id=1, replica_groups={{0,2},{1,3}}, use_global_device_ids=true";

  private static final String NEXT = "next = f32[2] add(value, got)";

  private static HangCheck check(HloModule module) {
    return Dovetail.check(module, Options.defaults());
  }

  private static Finding only(HangCheck check, Verdict verdict, Finding.Kind kind) {
    assertThat(check.verdict()).isEqualTo(verdict);
    assertThat(check.findings()).extracting(Finding::kind).containsExactly(kind);
    return check.findings().getFirst();
  }

  /** An all-reduce over some groups, in a branch that the value {@code v} decides. */
  private static HangCheck branching(String groups, String decider) {
    return check(
        Fixtures.module(
            "",
            """
            meet { p = f32[] parameter(0) ROOT total = f32[] all-reduce(p), to_apply=add, %s }
            skip { ROOT p = f32[] parameter(0) }
            """
                .formatted(groups),
            decider
                + """

                zero = f32[] constant(0)
                take = pred[] compare(v, zero), direction=GT
                ROOT out = f32[] conditional(take, zero, zero), true_computation=meet, false_computation=skip
                """));
  }

  @Test
  void aRingOfReceivesIsToldWithItsDevicesFolded() {
    Finding finding =
        only(
            check(Programs.loop(3, passOn(over(RING, ""), over(RING, "")) + NEXT)),
            Verdict.DEADLOCK,
            Finding.Kind.WAIT_CYCLE);
    assertThat(finding.sites())
        .containsExactly(new Finding.Site("0-3", "recv", "recv", 0, "module:14", "0-3"));
  }

  @Test
  void unequalWindowsHangInTheIterationInWhichTheyDiffer() {
    HloModule module =
        Programs.loop(
            1000, passOn(over("{{1,2}}", "{{0,499}}"), over("{{1,2}}", "{{0,500}}")) + NEXT);
    Finding.Site site =
        only(check(module), Verdict.DEADLOCK, Finding.Kind.UNMATCHED).sites().getFirst();
    assertThat(List.of(site.devices(), site.instruction(), site.iteration(), site.waitingFor()))
        .containsExactly("1", "send", 500L, "2");
  }

  @Test
  void longLoopsAndLongChainsAreProved() {
    assertThat(check(Programs.pipeline(4, 1_000_000, "")).verdict()).isEqualTo(Verdict.SAFE);
    assertThat(
            check(Programs.pipeline(4, 1_000_000, "{{0,999997},{1,999998},{2,999999}}")).verdict())
        .isEqualTo(Verdict.SAFE);
    assertThat(check(Programs.pipeline(16_384, 8, "")).verdict()).isEqualTo(Verdict.SAFE);
  }

  @ParameterizedTest
  @CsvSource({"1499999999, SAFE", "1499999998, DEADLOCK", "1500000000, DEADLOCK"})
  void windowsAreExactDeepInsideALongLoop(long lastReceive, Verdict verdict) {
    String text = Dovetail.print(Programs.pipeline(2, 2_000_000_000, "{{7,1499999999}}"));
    HloModule module = Dovetail.parse(text.replaceFirst("1499999999", "" + lastReceive));
    assertThat(check(module).verdict()).isEqualTo(verdict);
  }

  @Test
  void aCarriedReceiveNeedsItsFirstStartAndItsLastDone() {
    assertThat(check(Programs.carried(true, true)).verdict()).isEqualTo(Verdict.SAFE);
    assertThat(
            only(
                    check(Programs.carried(false, true)),
                    Verdict.DEADLOCK,
                    Finding.Kind.UNBALANCED_CARRY)
                .message())
        .contains("first start");
    assertThat(
            only(
                    check(Programs.carried(true, false)),
                    Verdict.DEADLOCK,
                    Finding.Kind.UNBALANCED_CARRY)
                .message())
        .contains("without a done");
  }

  @Test
  void aBranchIsSafeOnlyIfEachGroupAgreesOnIt() {
    String x = "x = f32[] parameter(0)\n";
    String byRows = x + "v = f32[] all-reduce(x), to_apply=add, " + ROWS;
    assertThat(
            only(
                    branching("$ALL", "v = f32[] parameter(0)"),
                    Verdict.UNKNOWN,
                    Finding.Kind.DATA_DEPENDENT)
                .message())
        .contains("take", "the parameter v");
    assertThat(branching("$ALL", "v = f32[] parameter(0), sharding={replicated}").verdict())
        .isEqualTo(Verdict.SAFE);
    assertThat(branching(ROWS, byRows).verdict()).isEqualTo(Verdict.SAFE);
    assertThat(branching(COLUMNS, byRows).verdict()).isEqualTo(Verdict.UNKNOWN);
    assertThat(
            branching(
                    "$ALL",
                    x
                        + "u = f32[] all-reduce(x), to_apply=add, "
                        + ROWS
                        + "\nv = f32[] all-reduce(u), to_apply=add, "
                        + COLUMNS)
                .verdict())
        .isEqualTo(Verdict.SAFE);
    assertThat(
            branching(
                    "$ALL",
                    "x = f32[] constant(1)\nv = f32[] custom-call(x), custom_call_target=\"mine\"")
                .verdict())
        .isEqualTo(Verdict.UNKNOWN);
  }

  @Test
  void overlappingGroupsOnTwoStreamsAreUnknown() {
    Function<String, HloModule> beside =
        groups ->
            Fixtures.module(
                """
                x = f32[2] parameter(0)
                y = f32[2] parameter(1)
                a = f32[2] all-reduce-start(x), to_apply=add, %s
                b = f32[2] all-reduce-start(y), to_apply=add, %s
                work = f32[2] iota(), iota_dimension=0
                c = f32[2] all-reduce-done(a)
                ROOT d = f32[2] all-reduce-done(b)
                """
                    .formatted(ROWS, groups));
    Options two = Options.defaults().withCollectiveStreams(2);
    assertThat(check(beside.apply("$ALL")).verdict()).isEqualTo(Verdict.SAFE);
    assertThat(Dovetail.check(beside.apply(COLUMNS), two).verdict()).isEqualTo(Verdict.SAFE);
    only(
        Dovetail.check(beside.apply("$ALL"), two), Verdict.UNKNOWN, Finding.Kind.OVERLAPPING_RANKS);
  }

  @Test
  void aHazardThatRecompilingWouldBringIsNoted() {
    HangCheck check =
        check(
            Fixtures.module(
                """
                x = f32[2] parameter(0)
                a = f32[2] all-reduce-start(x), to_apply=add, %s
                y = f32[2] iota(), iota_dimension=0
                b = f32[2] all-reduce-start(y), to_apply=add, $ALL
                c = f32[2] all-reduce-done(b)
                ROOT d = f32[2] all-reduce-done(a)
                """
                    .formatted(ROWS)));
    assertThat(check.verdict()).isEqualTo(Verdict.SAFE);
    assertThat(check.notes()).singleElement().asString().contains("synchronous", "a, b");
  }

  @Test
  void processesAreToldWhereTheyFirstDiverge() {
    IntFunction<HloModule> process =
        elements ->
            Fixtures.module(
                """
                x = f32[2] parameter(0)
                alike = f32[2] all-reduce(x), to_apply=add, $ALL
                y = f32[%1$d] parameter(1)
                ROOT second = f32[%1$d] all-reduce(y), to_apply=add, $ALL
                """
                    .formatted(elements));
    assertThat(
            Dovetail.check(List.of(process.apply(2), process.apply(2)), Options.defaults())
                .verdict())
        .isEqualTo(Verdict.SAFE);
    HangCheck check =
        Dovetail.check(List.of(process.apply(2), process.apply(3)), Options.defaults());
    assertThat(check.verdict()).isEqualTo(Verdict.DEADLOCK);
    assertThat(check.findings())
        .extracting(Finding::kind)
        .containsExactly(Finding.Kind.PROCESSES_DIVERGE, Finding.Kind.MISMATCH);
    assertThat(check.findings().getFirst().sites())
        .extracting(site -> site.devices() + " " + site.instruction())
        .containsExactly("0-1 second", "2-3 second");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{{0,1},{1}} | ''",
        "{{0,1},{0,2}} | ''",
        "{{0,9}} | ''",
        "{{0,1} | ''",
        "{{0,-1}} | ''",
        "{{0,1}} | {{0,1},{2,3}}",
        "{{0,1}} | {{5,2}}",
        "{{0,1}} | {{0}}",
        "{{0,1}} | sometimes"
      })
  void malformedPairsAndBoundsAreErrorsWithAPlace(String pairs, String validation) {
    assertThatThrownBy(
            () -> check(Programs.loop(1, passOn(over(pairs, validation), over(CHAIN, "")) + NEXT)))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageMatching("(?s)module:14:\\d+: .*");
  }

  @Test
  void aTransferKnowsItsPeersAndWindows() {
    Computation body = Programs.pipeline(3, 4, "{{0,1},{1,2}}").computation("body");
    TransferConfig config = TransferConfig.of(body.instruction(body.idOf("send")));
    assertThat(
            List.of(config.sourceOf(0), config.sourceOf(2), config.targetOf(0), config.targetOf(2)))
        .containsExactly(
            OptionalInt.empty(), OptionalInt.of(1), OptionalInt.of(1), OptionalInt.empty());
    assertThat(LongStream.range(0, 4).filter(execution -> config.transfers(1, execution)))
        .containsExactly(1L, 2L);
    assertThat(
            config.currentId(7, DeviceAssignment.of(List.of(List.of(5, 6, 4), List.of(9, 8, 7)))))
        .isEqualTo(2);
  }

  @Test
  void aPipelineShowsItsFillAndDrain() {
    // Each stage waits for the one before, works and sends: three fill steps come on top of the
    // ten.
    HloModule module =
        Programs.loop(
            10,
            """
            token = token[] after-all()
            recv = (f32[2], u32[], token[]) recv(token), %1$s
            received = (f32[2], token[]) recv-done(recv), channel_id=1
            got = f32[2] get-tuple-element(received), index=0
            next = f32[2] add(value, got)
            send = (f32[2], u32[], token[]) send(next, token), %1$s
            sent = token[] send-done(send), channel_id=1
            """
                .formatted(over(CHAIN, "")));
    Prediction step = Dovetail.analyze(module, Fixtures.costing("next=100")).prediction();
    assertThat(List.of(step.stepMicros(), step.computeMicros())).containsExactly(1300.0, 1000.0);
  }

  @Test
  void sharedModulesGetTheirVerdicts() throws IOException {
    for (Path file : Fixtures.soundModules("cases", ".*")) {
      String verdict =
          file.getFileName().toString().replaceFirst(".*\\.(deadlock|unknown)\\..*|.*", "$1");
      if (!file.toString().matches(".*(llama|mixtral).*/(xla|after_optimizations).*")) {
        assertThat(check(Dovetail.read(file)).verdict().text())
            .as("%s", file)
            .isEqualTo(verdict.isEmpty() ? "safe" : verdict);
      }
    }
  }

  @Test
  void eachSampleGetsTheVerdictInItsName() throws IOException {
    for (Path file : Fixtures.files(Samples.FOLDER, ".*\\.hlo")) {
      assertThat(file.toString())
          .endsWith("." + check(Dovetail.read(file)).verdict().text() + ".hlo");
    }
  }

  @Test
  void processesWithDifferentModulesNeedNotAgreeOnReplicatedData() throws IOException {
    String text = Files.readString(Samples.FOLDER.resolve("replicated-trips.safe.hlo"));
    Function<String, HangCheck> beside =
        other ->
            Dovetail.check(
                List.of(Dovetail.parse(text), Dovetail.parse(other)), Options.defaults());
    assertThat(
            beside
                .apply(text.replace("add(i, one)", "add(i, one), metadata={source_line=3}"))
                .verdict())
        .isEqualTo(Verdict.SAFE);
    HangCheck check = beside.apply(text.replace("constant(3)", "constant(4)"));
    assertThat(check.verdict()).isEqualTo(Verdict.UNKNOWN);
    assertThat(check.findings().getFirst().message()).contains("first differ at n (module:12:2)");
  }

  @Test
  void devicesAgreeOnWhatTheirIdsGiveAlike() {
    String row =
        """
        id = u32[] partition-id() two = u32[] constant(2) row = u32[] divide(id, two)
        x = f32[] parameter(0), sharding={replicated}
        real = f32[] convert(row) v = f32[] subtract(x, real)\
        """;
    assertThat(branching(ROWS, row).verdict()).isEqualTo(Verdict.SAFE);
    assertThat(branching(COLUMNS, row).verdict()).isEqualTo(Verdict.UNKNOWN);
  }

  @Test
  void aFloatThatIdsDecideIsEvaluated() {
    String firstRow =
        "id = u32[] partition-id() real = f32[] convert(id) half = f32[] constant(1.5) v = f32[]"
            + " subtract(half, real)";
    assertThat(branching(ROWS, firstRow).verdict()).isEqualTo(Verdict.SAFE);
    assertThat(branching(COLUMNS, firstRow).verdict()).isEqualTo(Verdict.DEADLOCK);
  }

  @ParameterizedTest
  @CsvSource({"__gpu$TopK, SAFE", "xla.gpu.ext.cub_sort_keys, SAFE", "my_kernel, UNKNOWN"})
  void onlyKnownKernelsKeepAgreement(String target, Verdict verdict) {
    String decider =
        "x = f32[] parameter(0), sharding={replicated} v = f32[] custom-call(x),"
            + " custom_call_target=\""
            + target
            + "\"";
    assertThat(branching(ROWS, decider).verdict()).isEqualTo(verdict);
  }
}
