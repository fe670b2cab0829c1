package dev.dovetail.check;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.Options;
import dev.dovetail.Programs;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Finding;
import dev.dovetail.result.HangCheck;
import dev.dovetail.result.Verdict;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a module shows of the things that {@code safe} assumes. */
class AssumptionsTest {
  private static final String REDUCE = "next = f32[2] all-reduce(value), to_apply=add, $ALL";

  private static HangCheck check(HloModule... processes) {
    return Dovetail.check(List.of(processes), Options.defaults());
  }

  private static HangCheck checkEdited(HloModule module, String text, String replacement) {
    assertThat(Dovetail.print(module)).contains(text);
    return check(Dovetail.parse(Dovetail.print(module).replace(text, replacement)));
  }

  @Test
  void aCallbackIsNamed() throws IOException {
    assertThat(Samples.check("callback.safe").notes())
        .singleElement()
        .asString()
        .contains("complain");
  }

  @Test
  void aCallThatMayCommunicateIsSafeOnlyIfAllDevicesReachIt() throws IOException {
    Finding finding = Samples.check("communicating-call-alone.unknown").findings().getFirst();
    assertThat(finding.kind()).isEqualTo(Finding.Kind.OPAQUE_COMMUNICATION);
    assertThat(finding.message()).contains("exchange");
    HangCheck all =
        Samples.check("communicating-call-alone.unknown", "direction=EQ", "direction=GE");
    assertThat(all.verdict()).isEqualTo(Verdict.SAFE);
    assertThat(all.notes()).singleElement().asString().contains("exchange");
  }

  @Test
  void anUnknownCollectiveMeetsItsGroups() throws IOException {
    assertThat(Samples.check("unknown-collective-alone.unknown", "{{0,1}}", "{{0},{1}}").verdict())
        .isEqualTo(Verdict.SAFE);
  }

  @Test
  void aPermuteIsSafeIfDevicesOutsideItsPairsReachItToo() throws IOException {
    assertThat(Samples.check("permute-without-bystanders.unknown").findings().getFirst().kind())
        .isEqualTo(Finding.Kind.SKIPPED_PERMUTE);
    assertThat(
            Samples.check("permute-without-bystanders.unknown", "constant(2)", "constant(4)")
                .verdict())
        .isEqualTo(Verdict.SAFE);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          f32                | s32                                     | SAFE
          add(%a, %b)        | maximum(%a, %b)                         | SAFE
          index_vector_dim=1 | index_vector_dim=1, unique_indices=true | SAFE
          add(%a, %b)        | multiply(%a, %b)                        | UNKNOWN
          """)
  void aScatterKeepsAgreementOnlyIfTheOrderOfItsUpdatesDoesNotMatter(
      String text, String replacement, Verdict verdict) throws IOException {
    assertThat(Samples.check("atomic-sum-decides.unknown", text, replacement).verdict())
        .isEqualTo(verdict);
  }

  @Test
  void aCollectiveThatMeetsOutOfStepProvesNoAgreement() throws IOException {
    assertThat(Samples.check("shared-callee.unknown").findings().getFirst().message())
        .contains("the result of total, whose devices meet from different calls");
    // The decision no longer rests on that collective.
    assertThat(
            Samples.check(
                    "shared-callee.unknown",
                    "%positive = pred[] compare(%common",
                    "%flag = f32[] parameter(0), sharding={replicated}\n"
                        + "%positive = pred[] compare(%flag")
                .verdict())
        .isEqualTo(Verdict.SAFE);
    // All devices vote in the same iteration.
    assertThat(
            Samples.check(
                    "staggered-iterations.unknown",
                    "compare(%id, %two), direction=EQ",
                    "compare(%two, %two), direction=EQ")
                .verdict())
        .isEqualTo(Verdict.SAFE);
  }

  @Test
  void anIdWithinAMappedComputationBreaksAgreement() throws IOException {
    assertThat(
            Samples.check(
                    "atomic-sum-decides.unknown",
                    "ENTRY",
                    "own { p = f32[] parameter(0) id = u32[] partition-id() ROOT real = f32[]"
                        + " convert(id) }\n"
                        + "ENTRY",
                    "reshape(%binned)",
                    "map(%zero), dimensions={}, to_apply=own")
                .verdict())
        .isEqualTo(Verdict.UNKNOWN);
  }

  @ParameterizedTest
  @CsvSource({
    "s32, 6, SAFE",
    "s32, 5, DEADLOCK",
    "s8, 5, DEADLOCK",
    "s64, 5, DEADLOCK",
    "s32, -2, SAFE"
  })
  void aCounterThatStepsOverItsBoundNeverStops(String type, int bound, Verdict verdict)
      throws IOException {
    String[] edits = {"s32", type, "constant(5)", "constant(" + bound + ")"};
    assertThat(Samples.check("counter-steps-over-bound.deadlock", edits).verdict())
        .isEqualTo(verdict);
    HloModule silent =
        Dovetail.parse(
            Dovetail.print(Samples.module("counter-steps-over-bound.deadlock", edits))
                .replaceFirst("all-reduce\\(.*", "negate(%x)"));
    assertThat(check(silent).verdict()).isEqualTo(verdict);
  }

  @ParameterizedTest
  @CsvSource({"5, SAFE", "4, UNKNOWN"})
  void aStatedTripCountMustNotContradictTheCondition(int stated, Verdict verdict) {
    String annotated =
        "body=%body, backend_config={\"known_trip_count\":{\"n\":\"" + stated + "\"}}";
    assertThat(checkEdited(Programs.loop(5, REDUCE), "body=%body", annotated).verdict())
        .isEqualTo(verdict);
  }

  /**
   * Two sums in some order, named by their places. The constant stands for what each host bakes in.
   */
  private static HloModule sums(String first, String second, int constant) {
    return Fixtures.module(
        """
        w = f32[] parameter(0)
        b = f32[] parameter(1)
        host = f32[] constant(%d)
        weights = f32[] add(w, host)
        biases = f32[] add(b, host)
        sum.1 = f32[] all-reduce(%s), to_apply=add, $ALL
        sum.2 = f32[] all-reduce(%s), to_apply=add, $ALL
        """
            .formatted(constant, first, second));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void processesMayNotExchangeTheSameValuesInDifferentOrders(int constant) {
    HloModule first = sums("weights", "biases", 0);
    assertThat(check(first, sums("weights", "biases", constant)).verdict()).isEqualTo(Verdict.SAFE);
    HangCheck swapped = check(first, sums("biases", "weights", constant));
    assertThat(swapped.verdict()).isEqualTo(Verdict.UNKNOWN);
    assertThat(swapped.findings().getFirst().sites())
        .extracting(site -> site.devices() + " " + site.instruction())
        .containsExactly("0-1 sum.1", "2-3 sum.1");
  }

  @Test
  void processesMayNotNumberTheirArgumentsInDifferentOrders() {
    HloModule first = sums("weights", "biases", 0);
    String renumbered =
        Dovetail.print(sums("biases", "weights", 0))
            .replace("parameter(0)", "parameter(#)")
            .replace("parameter(1)", "parameter(0)")
            .replace("parameter(#)", "parameter(1)");
    assertThat(check(first, Dovetail.parse(renumbered)).verdict()).isEqualTo(Verdict.UNKNOWN);
  }

  @Test
  void aCustomCallThatHoldsACollectiveMayCommunicate() throws IOException {
    HangCheck check =
        Samples.check(
            "communicating-call-alone.unknown",
            "%talk {",
            "held { p = f32[8] parameter(0) ROOT moved = f32[8] collective-permute(p),"
                + " channel_id=1, source_target_pairs={{0,1}} }\n"
                + "%talk {",
            "\"nccl_all_reduce\"",
            "\"mine\", called_computations={held}");
    assertThat(check.verdict()).isEqualTo(Verdict.UNKNOWN);
  }

  @Test
  void collectivesThatMeetOtherInstructionsAreNamed() throws IOException {
    assertThat(Samples.check("async-call-branches-meet.safe").notes())
        .singleElement()
        .asString()
        .contains("total0", "total2");
  }
}
