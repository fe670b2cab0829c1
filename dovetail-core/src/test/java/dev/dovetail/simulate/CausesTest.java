package dev.dovetail.simulate;

import static dev.dovetail.Fixtures.costing;
import static dev.dovetail.Fixtures.module;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Options;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Cause;
import dev.dovetail.result.CollectiveTime;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Causes agree with what scheduling can do. */
class CausesTest {
  private static final String CHAIN =
      """
      x = f32[8] parameter(0) layer1 = f32[8] negate(x)
      reduce1 = f32[8] all-reduce-start(layer1), $ALL, to_apply=add sum1 = f32[8] all-reduce-done(reduce1)
      layer2 = f32[8] negate(sum1)
      reduce2 = f32[8] all-reduce-start(layer2), $ALL, to_apply=add sum2 = f32[8] all-reduce-done(reduce2)
      filler = f32[8] sine(x) ROOT out = (f32[8], f32[8]) tuple(sum2, filler)
      """;

  private static List<Cause> causes(HloModule module, Options options) {
    return Dovetail.analyze(module, options).collectives().stream()
        .map(CollectiveTime::cause)
        .toList();
  }

  @Test
  void workThatCanHideOnlyOneOfTwoIsNotOfferedToBoth() {
    Options options = costing("layer1=1500 layer2=1500 filler=1500 reduce1=1000 reduce2=1000");
    assertThat(causes(module(CHAIN), options))
        .containsExactlyInAnyOrder(Cause.ORDER, Cause.NOTHING_INDEPENDENT);
    assertThat(causes(Dovetail.schedule(module(CHAIN), options).module(), options))
        .containsExactly(Cause.NOTHING_INDEPENDENT, Cause.HIDDEN);
  }

  @Test
  void aCollectiveThatDelaysAMoreUrgentOneIsTheOrdersFault() {
    HloModule module =
        module(
            """
            x = f32[8] parameter(0) y = f32[8] parameter(1)
            gather = (f32[8], f32[32]) all-gather-start(y), $ALL, dimensions={0}
            reduce = f32[8] all-reduce-start(x), $ALL, to_apply=add sum = f32[8] all-reduce-done(reduce)
            layer = f32[8] negate(sum) gathered = f32[32] all-gather-done(gather)
            ROOT out = (f32[8], f32[32]) tuple(layer, gathered)
            """);
    assertThat(causes(module, costing("gather=800 reduce=1000 layer=1500")))
        .containsExactly(Cause.ORDER, Cause.HIDDEN);
  }

  @Test
  void timeInTheQueueCountsEvenIfItPassedBehindAKernel() {
    HloModule module =
        module(
            """
            x = f32[8] parameter(0)
            forward = (f32[8], f32[8]) collective-permute-start(x), channel_id=1, source_target_pairs={{0,1},{1,2},{2,3},{3,0}}
            backward = (f32[8], f32[8]) collective-permute-start(x), channel_id=2, source_target_pairs={{0,3},{1,0},{2,1},{3,2}}
            product = f32[8] negate(x)
            left = f32[8] collective-permute-done(forward) right = f32[8] collective-permute-done(backward)
            """);
    assertThat(causes(module, costing("forward=400 backward=400 product=420")))
        .containsExactly(Cause.QUEUED, Cause.HIDDEN);
  }

  @Test
  void workThatMustStayInPlaceHidesNothing() {
    HloModule module =
        module(
            """
            x = f32[8] parameter(0) v = f32[8] negate(x) reader = f32[8] sine(v)
            reduce = f32[8] all-reduce-start(v), $ALL, to_apply=add sum = f32[8] all-reduce-done(reduce)
            ROOT out = (f32[8], f32[8]) tuple(sum, reader)
            """);
    assertThat(causes(module, costing("reader=100 reduce=100")))
        .containsExactly(Cause.NOTHING_INDEPENDENT);
  }

  @Test
  void aCollectiveThatXlaMadePlainIsTheOrdersFaultIfWorkCouldHideIt() {
    String text =
        """
        x = f32[8] parameter(0)
        sum = f32[8] all-reduce(x), $ALL, to_apply=add, metadata={scheduling_name="all-reduce-start"}
        work = f32[8] negate(%s) ROOT out = (f32[8], f32[8]) tuple(sum, work)
        """;
    Options options = costing("sum=100 work=100");
    assertThat(causes(module(text.formatted("x")), options)).containsExactly(Cause.ORDER);
    assertThat(causes(module(text.formatted("sum")), options))
        .containsExactly(Cause.NOTHING_INDEPENDENT);
  }

  @Test
  void aPipelineThatFillsWaitsForPeers() {
    HloModule module =
        module(
            """
            x = f32[8] parameter(0) t = token[] after-all()
            r = (f32[8], u32[], token[]) recv(t), $P rd = (f32[8], token[]) recv-done(r), channel_id=2
            got = f32[8] get-tuple-element(rd), index=0 work = f32[8] negate(got)
            s = (f32[8], u32[], token[]) send(work, t), $P sd = token[] send-done(s), channel_id=2
            """
                .replace(
                    "$P",
                    "channel_id=2,"
                        + " frontend_attributes={_xla_send_recv_source_target_pairs={{0,1},{1,2},{2,3}}}"));
    Options options = costing("r=10 s=10 work=100");
    assertThat(Dovetail.analyze(module, options).prediction().stepMicros()).isEqualTo(430);
    assertThat(causes(module, options)).containsExactly(Cause.PEER, Cause.NOTHING_INDEPENDENT);
  }
}
