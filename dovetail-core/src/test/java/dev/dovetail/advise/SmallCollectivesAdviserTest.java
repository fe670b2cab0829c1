package dev.dovetail.advise;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Advice;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SmallCollectivesAdviserTest {
  private static final String STATE = "(s32[], f32[$N,$N], f32[64,$P], f32[])";
  private static final String PRODUCT =
      "y = f32[$N,$N] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}\n";

  /** 64 iterations on x, with a stack of small weights and a running total. */
  private static HloModule loop(int width, int part, String body) {
    UnaryOperator<String> sized =
        text ->
            text.replace("$N", String.valueOf(width))
                .replace("$P", String.valueOf(part))
                .replace("$W", String.valueOf(4 * part));
    return Steps.module(
        "",
        sized.apply(
            Steps.loop(
                "tick",
                STATE,
                64,
                """
                x = f32[$N,$N] get-tuple-element(state), index=1
                scales = f32[64,$P] get-tuple-element(state), index=2
                total = f32[] get-tuple-element(state), index=3
                none = f32[] constant(0)
                """
                    + body)),
        sized.apply(
            """
            scales = f32[64,$P] parameter(0), metadata={op_name="scales"}
            x = f32[$N,$N] parameter(1), metadata={op_name="x"}
            zero = s32[] constant(0)
            none = f32[] constant(0)
            first = STATE tuple(zero, x, scales, none)
            ROOT loop = STATE while(first), condition=tick_more, body=tick
            """
                .replace("STATE", STATE)));
  }

  private static HloModule gathering(int part) {
    return loop(
        256,
        part,
        PRODUCT
            + """
            mine = f32[1,$P] dynamic-slice(scales, i, zero), dynamic_slice_sizes={1,$P}
            whole = f32[1,$W] all-gather(mine), $ALL, dimensions={1} @while/body/mul:4
            scale = f32[] reduce(whole, none), dimensions={0,1}, to_apply=add
            spread = f32[$N,$N] broadcast(scale), dimensions={}
            scaled = f32[$N,$N] multiply(y, spread)
            ROOT result = STATE tuple(next, scaled, scales, total)
            """);
  }

  @Test
  void smallWeightsThatALoopGathersShouldNotBeSharded() {
    Advice advice = Steps.only(gathering(64), Advice.Kind.SMALL_COLLECTIVES);
    assertThat(advice.finding()).contains("scales", "64 collectives");
    assertThat(advice.action()).contains("f32[1,256]", "PartitionSpec()");
    assertThat(advice.source()).isEqualTo("model.py:4");
    assertThat(advice.savedBytes()).isEqualTo(-3 * 64 * 64 * 4);
  }

  @Test
  void gathersThatBandwidthBindsAreLeftAlone() {
    assertThat(Steps.advice(gathering(1 << 24), Advice.Kind.SMALL_COLLECTIVES)).isEmpty();
  }

  @Test
  void aMetricCanBeReducedAfterTheLoop() {
    String body =
        PRODUCT
            + """
            mine = f32[] reduce(y, none), dimensions={0,1}, to_apply=add
            all = f32[] all-reduce(mine), $ALL, to_apply=add @shard_map/while/body/psum:6
            more = f32[] add(total, all)
            ROOT result = STATE tuple(next, y, scales, more)
            """;
    HloModule reducing = loop(256, 64, body);
    HloModule local =
        loop(256, 64, body.replace("all-reduce(mine), $ALL, to_apply=add", "bitcast(mine)"));
    Advice advice = Steps.only(reducing, Advice.Kind.SMALL_COLLECTIVES);
    assertThat(advice.action()).contains("once after it");
    assertThat(advice.savedMicros())
        .isCloseTo(Steps.savedMicros(reducing, local), withinPercentage(5));
  }

  private static HloModule recurrence(int width) {
    return loop(
        width,
        64,
        PRODUCT
            + """
            mine = f32[] reduce(y, none), dimensions={0,1}, to_apply=add
            all = f32[] all-reduce(mine), $ALL, to_apply=add @while/body/sum:6
            spread = f32[$N,$N] broadcast(all), dimensions={}
            scaled = f32[$N,$N] divide(y, spread)
            ROOT result = STATE tuple(next, scaled, scales, total)
            """);
  }

  @Test
  void littleWorkBetweenCollectivesShouldNotBeSplit() {
    assertThat(Steps.only(recurrence(128), Advice.Kind.SMALL_COLLECTIVES).action())
        .startsWith("Do not shard");
  }

  @Test
  void aChainThatRepaysItsLatencyDrawsNoAdvice() {
    assertThat(Steps.advice(recurrence(2048), Advice.Kind.SMALL_COLLECTIVES)).isEmpty();
  }

  private static HloModule exchanges(IntFunction<String> operand) {
    return Steps.module(
        "",
        "",
        "e0 = f32[4,64] parameter(0)\n"
            + IntStream.rangeClosed(1, 20)
                .mapToObj(i ->
                    "e%d = f32[4,64] all-to-all(%s), channel_id=%d, replica_groups={{0,1,2,3}}, dimensions={0} @shard_map/all_to_all:3\n"
                        .formatted(i, operand.apply(i), i))
                .collect(Collectors.joining()));
  }

  @Test
  void collectivesThatAreReadyTogetherShouldBeOne() {
    assertThat(Steps.only(exchanges(_ -> "e0"), Advice.Kind.SMALL_COLLECTIVES).action())
        .contains("jnp.stack");
  }

  @Test
  void collectivesThatWaitForEachOtherCannotBeJoined() {
    assertThat(Steps.advice(exchanges(i -> "e" + (i - 1)), Advice.Kind.SMALL_COLLECTIVES))
        .isEmpty();
  }
}
