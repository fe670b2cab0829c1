package dev.dovetail.optimize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.dovetail.Dovetail;
import dev.dovetail.Effort;
import dev.dovetail.Options;
import dev.dovetail.cost.Estimator;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.memory.Orders;
import dev.dovetail.result.NoOrderFitsException;
import dev.dovetail.result.Optimization;
import dev.dovetail.result.Rewrite;
import dev.dovetail.result.Verdict;
import dev.dovetail.rewrite.Scans;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.ForkJoinPool;
import org.junit.jupiter.api.Test;

class RewritingTest {
  private static final Options OPTIONS = Options.defaults().withEffort(Effort.QUICK);
  private static final HloModule STEP = Scans.step(12, 4096);

  private static List<String> kinds(Optimization result) {
    return result.rewrites().stream().map(Rewrite::kind).toList();
  }

  @Test
  void rewritesBeatAnyOrderAndSayWhatEachSaves() {
    Optimization result = Dovetail.optimize(STEP, OPTIONS);
    assertThat(kinds(result)).contains("unroll", "keep");
    assertThat(result.refusedCandidates()).isZero();
    assertThat(result.schedule().after().stepMicros())
        .isLessThan(0.9 * result.schedule().before().boundMicros());
    assertThat(result.rewrites()).allMatch(rewrite -> rewrite.savedMicros() > 0);
    assertThat(Dovetail.analyze(result.module(), OPTIONS).prediction().stepMicros())
        .isCloseTo(result.schedule().after().stepMicros(), withinPercentage(1e-6));
    assertThat(Dovetail.check(result.module(), OPTIONS).verdict()).isEqualTo(Verdict.SAFE);
  }

  @Test
  void anyMemoryLimitIsKeptAndMoreIsNeverMuchSlower() {
    long givenBytes = Dovetail.analyze(STEP, OPTIONS).prediction().peakBytes();
    double earlier = Dovetail.analyze(STEP, OPTIONS).prediction().stepMicros();
    var times = new ArrayList<Double>();
    for (int tenths = 10; tenths <= 30; tenths += 4) {
      long limitBytes = givenBytes * tenths / 10;
      Optimization result = Dovetail.optimize(STEP, OPTIONS.withMemoryLimitBytes(limitBytes));
      assertThat(MemoryModel.of(result.module()).peakBytes()).isLessThanOrEqualTo(limitBytes);
      assertThat(result.schedule().after().stepMicros()).isLessThan(1.01 * earlier);
      earlier = result.schedule().after().stepMicros();
      times.add(earlier);
    }
    assertThat(times.getLast()).isLessThan(0.9 * times.getFirst());
  }

  @Test
  void aLimitThatNothingMeetsIsAnError() {
    assertThatThrownBy(() -> Dovetail.optimize(STEP, OPTIONS.withMemoryLimitBytes(1 << 20)))
        .isInstanceOf(NoOrderFitsException.class);
  }

  @Test
  void aLimitOnWorkInFlightIsKept() {
    HloModule result = Dovetail.optimize(STEP, OPTIONS.withMaxInFlight(1)).module();
    int inFlight = 0;
    for (Instruction instruction : result.entry().instructions()) {
      inFlight += instruction.opcode().isStart() ? 1 : instruction.opcode().isDone() ? -1 : 0;
      assertThat(inFlight).isLessThanOrEqualTo(1);
    }
  }

  @Test
  void theThreadsMakeNoDifference() throws Exception {
    var texts = new HashSet<String>();
    for (int threads : new int[] {1, 4}) {
      try (var pool = new ForkJoinPool(threads)) {
        texts.add(
            pool.submit(() -> Dovetail.print(Dovetail.optimize(STEP, Options.defaults()).module()))
                .get());
      }
    }
    assertThat(texts).hasSize(1);
  }

  @Test
  void whatGainsNothingIsLeftOutUnlessForced() {
    Options free = OPTIONS.withEstimator(Estimator.NONE);
    assertThat(Dovetail.optimize(STEP, free).rewrites()).isEmpty();
    assertThat(kinds(Dovetail.optimize(STEP, free.withForcedRewrites(true))))
        .contains("unroll", "keep", "combine");
  }

  @Test
  void aGainUnderOneKindOfContentionAloneDoesNotPay() {
    var before = new Forecast(Orders.AS_WRITTEN, 100, 10, 8, 12);
    assertThat(new Forecast(Orders.AS_WRITTEN, 100, 9, 7, 11).paysAgainst(before)).isTrue();
    assertThat(new Forecast(Orders.AS_WRITTEN, 100, 9, 8.1, 11).paysAgainst(before)).isFalse();
    assertThat(new Forecast(Orders.AS_WRITTEN, 100, 9, 7, 12.1).paysAgainst(before)).isFalse();
    assertThat(new Forecast(Orders.AS_WRITTEN, 200, 9.999, 7.999, 11.999).paysAgainst(before))
        .isFalse();
  }

  @Test
  void aRefusedCandidateIsDroppedAndCounted() {
    // The given offsets are stale, so a GPU takes other rows than the indices say, and so must the
    // result.
    HloModule stale =
        Scans.step(
            4,
            4096,
            "\"byte_offset\":\"$END\",\"byte_stride\":\"-$B\"",
            "\"byte_offset\":\"0\",\"byte_stride\":\"$B\"");
    Optimization result = Dovetail.optimize(stale, OPTIONS);
    assertThat(result.refusedCandidates()).isPositive();
    assertThat(kinds(result)).doesNotContain("unroll", "keep");
    assertThat(result.schedule().notes())
        .anyMatch(note -> note.startsWith("unroll was refused, as "));
  }
}
