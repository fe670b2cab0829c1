package dev.dovetail.check;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.Options;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Finding;
import dev.dovetail.result.HangCheck;
import dev.dovetail.result.Schedule;
import dev.dovetail.result.Verdict;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Verdicts and orders that depend on which stream an operation gets. */
class StreamHangsTest {
  private static final Options TWO = Options.defaults().withCollectiveStreams(2);
  private static final String PAIRS =
      "channel_id=1, replica_groups={{0,1},{2,3}}, use_global_device_ids=true";
  private static final String NEAR =
      ", backend_config={\"collective_backend_config\":{\"communication_domain\":\"COLLECTIVE_COMMUNICATION_DOMAIN_%s\"}}";

  /** Two reductions in flight whose groups overlap, after a third that overlaps nothing. */
  private static HloModule overlapping(String onWide, String onNarrow, String ending) {
    return Fixtures.module(
        """
        x = f32[2] parameter(0)
        y = f32[2] parameter(1)
        z = f32[2] parameter(2)
        early = f32[2] all-reduce-start(z), to_apply=add, $ALL
        warm = f32[2] iota(), iota_dimension=0
        e = f32[2] all-reduce-done(early)
        wide = f32[2] all-reduce-start(x), to_apply=add, $ALL%s
        narrow = f32[2] all-reduce-start(y), to_apply=add, %s%s
        work = f32[2] iota(), iota_dimension=0
        w = f32[2] all-reduce-done(wide)
        n = f32[2] all-reduce-done(narrow)
        %s
        """
            .formatted(onWide, PAIRS, onNarrow, ending));
  }

  private static Verdict verdict(String onWide, String onNarrow) {
    return Dovetail.check(
            overlapping(onWide, onNarrow, "ROOT r = tuple(e, w, n, warm, work)"),
            Options.defaults())
        .verdict();
  }

  private static String annotated(String stream) {
    return ", frontend_attributes={_xla_stream_annotation=\"" + stream + "\"}";
  }

  @Test
  void anAnnotationOrADomainLeavesTheQueueWithoutAnyFlag() {
    assertThat(verdict(annotated("1"), annotated("2"))).isEqualTo(Verdict.UNKNOWN);
    assertThat(verdict(annotated("1"), annotated("1"))).isEqualTo(Verdict.SAFE);
    assertThat(verdict(annotated("0"), annotated("collective"))).isEqualTo(Verdict.SAFE);
    assertThat(verdict("", NEAR.formatted("SCALE_UP_FABRIC"))).isEqualTo(Verdict.UNKNOWN);
    assertThat(verdict("", NEAR.formatted("SCALE_UP_FABRIC").replace("n_domain", "nDomain")))
        .isEqualTo(Verdict.UNKNOWN);
    assertThat(verdict("", NEAR.formatted("UNSPECIFIED"))).isEqualTo(Verdict.SAFE);
    assertThat(verdict(annotated("3"), NEAR.formatted("SCALE_UP_FABRIC"))).isEqualTo(Verdict.SAFE);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ROOT r = tuple(w, e, n, warm, work) | SAFE
          ROOT r = tuple(w, n, e, warm, work) | UNKNOWN
          ROOT r = tuple(w, e, warm, work)    | UNKNOWN
          """)
  void turnsGoByPostOrderAndCountOnlyIfThatIsFixed(String ending, Verdict expected) {
    assertThat(Dovetail.check(overlapping("", "", ending), TWO).verdict()).isEqualTo(expected);
  }

  @Test
  void aRingThatEndsOnlyIfTheTurnsFallWellIsNotSafe() {
    String ring =
        "channel_id=1,"
            + " frontend_attributes={_xla_send_recv_source_target_pairs={{0,1},{1,2},{2,3},{3,0}}}";
    HloModule module =
        Fixtures.module(
            """
            x = f32[2] parameter(0)
            begin = token[] after-all()
            recv = (f32[2], u32[], token[]) recv(begin), %1$s
            send = (f32[2], u32[], token[]) send(x, begin), %1$s
            sent = token[] send-done(send), channel_id=1
            ROOT got = (f32[2], token[]) recv-done(recv), channel_id=1
            """
                .formatted(ring));
    HangCheck check = Dovetail.check(module, TWO);
    assertThat(check.verdict()).isEqualTo(Verdict.UNKNOWN);
    assertThat(check.findings())
        .extracting(Finding::kind)
        .containsExactly(Finding.Kind.UNCERTAIN_STREAMS, Finding.Kind.WAIT_CYCLE);
  }

  @ParameterizedTest
  @CsvSource({"__triton_collective, SAFE", "__custom_fusion, UNKNOWN"})
  void onlyXlasOwnSmallKernelMayRunBesideOverlappingGroups(String kind, Verdict expected) {
    HloModule module =
        Fixtures.module(
            "",
            "fused { p = f32[2] parameter(0) ROOT s = f32[2] all-reduce(p), to_apply=add, "
                + PAIRS
                + " }",
            """
            x = f32[2] parameter(0)
            y = f32[2] parameter(1)
            wide = f32[2] all-reduce-start(x), to_apply=add, $ALL%s
            narrow = ((f32[2]), f32[2]) fusion-start(y), kind=kCustom, calls=fused, backend_config={"fusion_backend_config":{"kind":"%s"}}
            n = f32[2] fusion-done(narrow)
            ROOT w = f32[2] all-reduce-done(wide)
            """
                .formatted(annotated("1"), kind));
    assertThat(Dovetail.check(module, Options.defaults()).verdict()).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"true, UNKNOWN", "false, SAFE"})
  void startsWithinAnAsyncCallHaveStreamsOfTheirOwn(boolean groupsDiffer, Verdict expected) {
    HloModule module =
        Fixtures.module(
            "",
            """
            inner {
              p = f32[2] parameter(0)
              q = f32[2] negate(p)
              queued = f32[2] all-reduce-start(q), to_apply=add, $ALL
              plain = f32[2] all-reduce(p), to_apply=add, %s
              done = f32[2] all-reduce-done(queued)
              ROOT both = f32[2] add(plain, done)
            }
            """
                .formatted(groupsDiffer ? PAIRS : "$ALL"),
            """
            x = f32[2] parameter(0)
            start = ((f32[2]), f32[2]) call-start(x), to_apply=inner
            ROOT r = f32[2] call-done(start)
            """);
    assertThat(Dovetail.check(module, Options.defaults()).verdict()).isEqualTo(expected);
  }

  @Test
  void aNewOrderKeepsOverlappingGroupsOnOtherStreamsApart() {
    HloModule module = overlapping("", annotated("2"), "ROOT r = tuple(e, w, n, warm, work)");
    Schedule schedule =
        Dovetail.schedule(module, Fixtures.costing("early=1 wide=10 narrow=10 warm=10 work=10"));
    assertThat(Dovetail.check(schedule.module(), Options.defaults()).verdict())
        .isEqualTo(Verdict.SAFE);
  }
}
