package dev.dovetail.check;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.Options;
import dev.dovetail.Programs;
import dev.dovetail.result.Finding;
import dev.dovetail.result.HangCheck;
import dev.dovetail.result.Verdict;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hangs that depend on what an async call runs, and on its stream. */
class AsyncCallsTest {
  private static final String ROWS =
      "channel_id=1, replica_groups={{0,1},{2,3}}, use_global_device_ids=true";
  private static final String COLUMNS =
      "channel_id=1, replica_groups={{0,2},{1,3}}, use_global_device_ids=true";

  private static HangCheck check(String callees, String entry) {
    return Dovetail.check(Fixtures.module("", callees, entry), Options.defaults());
  }

  @ParameterizedTest
  @CsvSource({"false, SAFE", "true, DEADLOCK"})
  void sendsAndReceivesWithinACallAreFollowed(boolean isRing, Verdict verdict) {
    String over = Programs.over(isRing ? Programs.RING : Programs.CHAIN, "");
    HangCheck check =
        check(
            "pass { value = f32[2] parameter(0)\n" + Programs.passOn(over, over) + "}",
            """
            x = f32[2] parameter(0)
            start = ((f32[2]), f32[2]) call-start(x), to_apply=pass
            ROOT out = f32[2] call-done(start)
            """);
    assertThat(check.verdict()).isEqualTo(verdict);
    assertThat(
            check.findings().stream()
                .flatMap(finding -> finding.sites().stream())
                .map(Finding.Site::instruction))
        .isEqualTo(isRing ? List.of("recv") : List.of());
  }

  /**
   * Devices 0 and 3 start a call that sums rows, and then sum columns. The others sum columns
   * first, so the call must not hold up what follows it.
   */
  private static HangCheck crossing(String inCall, String beforeColumns) {
    return check(
        """
        rows { p = f32[] parameter(0) ROOT r = f32[] all-reduce(p), to_apply=add, %1$s }
        columns { p = f32[] parameter(0) ROOT c = f32[] all-reduce(p), to_apply=add, %2$s }
        negation { p = f32[] parameter(0) ROOT n = f32[] negate(p) }
        background { x = f32[] parameter(0) yes = pred[] constant(true) %3$s }
        early {
          x = f32[] parameter(0)
          start = ((f32[]), f32[]) call-start(x), to_apply=background, frontend_attributes={_xla_stream_annotation="1"}
          %4$s
          across = f32[] call(x), to_apply=columns
          ROOT out = f32[] call-done(start)
        }
        late { x = f32[] parameter(0) across = f32[] call(x), to_apply=columns ROOT out = f32[] call(across), to_apply=rows }
        """
            .formatted(ROWS, COLUMNS, inCall, beforeColumns),
        """
        x = f32[] parameter(0) id = u32[] partition-id() three = u32[] constant(3) zero = u32[] constant(0)
        rest = u32[] remainder(id, three) first = pred[] compare(rest, zero), direction=EQ
        ROOT out = f32[] conditional(first, x, x), true_computation=early, false_computation=late
        """);
  }

  @Test
  void aCallRunsBesideWhatFollowsItUnlessItDecides() {
    assertThat(crossing("ROOT r = f32[] call(x), to_apply=rows", "").verdict())
        .isEqualTo(Verdict.SAFE);
    HangCheck deciding =
        crossing(
            "ROOT r = f32[] conditional(yes, x, x), true_computation=rows, false_computation=rows",
            "");
    assertThat(deciding.verdict()).isEqualTo(Verdict.UNKNOWN);
    assertThat(deciding.findings().getFirst().sites())
        .extracting(Finding.Site::instruction)
        .containsExactly("start");
  }

  @ParameterizedTest
  @CsvSource({"1, DEADLOCK", "2, SAFE"})
  void computeOnTheCallsStreamQueuesBehindIt(int stream, Verdict verdict) {
    String compute =
        "busy = ((f32[]), f32[]) call-start(x), to_apply=negation,"
            + " frontend_attributes={_xla_stream_annotation=\""
            + stream
            + "\"}\nidle = f32[] call-done(busy)";
    assertThat(crossing("ROOT r = f32[] call(x), to_apply=rows", compute).verdict())
        .isEqualTo(verdict);
  }
}
