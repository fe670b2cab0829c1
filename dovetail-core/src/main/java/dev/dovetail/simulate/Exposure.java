package dev.dovetail.simulate;

import dev.dovetail.cost.Cost;
import dev.dovetail.hlo.view.SourceLines;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Step;
import dev.dovetail.result.Cause;
import dev.dovetail.result.CollectiveTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Says, for each collective, how long the compute stream waits for it and why. */
public final class Exposure {
  /** A block this close to its bound has no better order worth having. */
  public static final double AT_BOUND = 1.005;

  private static final int SEARCHED_PER_BLOCK = 2048;

  private final Plan plan;
  private final Prices prices;
  private final Timeline timeline;
  private final long spareBytes;
  private final double[] bounds;
  private final BitSet repeated = new BitSet();

  private Exposure(Plan plan, Prices prices, Timeline timeline, long spareBytes) {

    this.plan = plan;
    this.prices = prices;
    this.timeline = timeline;
    this.spareBytes = spareBytes;
    this.bounds = timeline.boundMicros();
    plan.blocks().stream()
        .flatMap(block -> block.steps().stream())
        .forEach(step -> {
          if (step instanceof Step.Loop loop && loop.tripCount().orElse(2) > 1) {
            repeated.set(loop.body().index());
          }
        });
  }

  /** Every collective, most exposed first. Spare bytes are what the memory limit leaves unused. */
  public static List<CollectiveTime> rank(
      Plan plan,
      Prices prices,
      Timeline timeline,
      Optional<DeviceTimeline> devices,
      long spareBytes) {
    var exposure = new Exposure(plan, prices, timeline, spareBytes);
    var lines = new SourceLines(plan.module());
    double[] executions = timeline.executions();
    var ranked = new ArrayList<CollectiveTime>();
    for (Block block : plan.blocks()) {
      BlockRun run = timeline.run(block);
      int[] ids =
          IntStream.range(0, block.size())
              .filter(id -> !block.step(id).communications().isEmpty())
              .boxed()
              .sorted(Comparator.comparingDouble(id -> -run.waitedMicros(id)))
              .mapToInt(Integer::intValue)
              .toArray();
      double[] independent =
          exposure.independentMicros(
              block,
              Arrays.stream(ids)
                  .filter(id -> run.waitedMicros(id) > 0)
                  .limit(SEARCHED_PER_BLOCK)
                  .toArray());
      for (int i = 0; i < ids.length; i++) {
        Step step = block.step(ids[i]);
        Communication first = step.communications().getFirst();
        Cost cost = prices.of(block, ids[i]);
        int id = ids[i];
        double runs =
            devices.map(each -> each.executions(block, id)).orElse(executions[block.index()]);
        double exposed =
            devices.map(each -> each.waitedMicros(block, id)).orElse(runs * run.waitedMicros(id));
        boolean waitsForPeers = exposed > 2 * runs * run.waitedMicros(id);
        Cause cause =
            waitsForPeers
                ? Cause.PEER
                : exposed > 0
                    ? exposure.cause(
                        block,
                        ids[i],
                        i < independent.length ? independent[i] : Double.POSITIVE_INFINITY)
                    : Cause.HIDDEN;
        ranked.add(
            new CollectiveTime(
                step.instruction().name(),
                block.computation().name(),
                first.operation().opcodeText(),
                step.communications().stream().mapToLong(Communication::bytes).sum(),
                first.groupSize(),
                (long) Math.ceil(runs),
                cost.micros(),
                exposed,
                cause,
                cost.source(),
                lines.nearest(block.computation(), ids[i])));
      }
    }
    ranked.sort(Comparator.comparingDouble(collective -> -collective.exposedMicros()));
    return ranked;
  }

  private Cause cause(Block block, int id, double independentMicros) {
    BlockRun run = timeline.run(block);
    double waited = run.waitedMicros(id);
    if (run.queuedMicros(id) > waited / 2) {
      return Cause.QUEUED;
    }
    Step step = block.step(id);
    boolean synchronous = step.bypassesQueue() && !plan.maySplit(step);
    double hidden = Math.max(0, prices.of(block, id).micros() - waited);
    // A collective that stays plain is part of the bound, so it cannot be said to have reached it.
    boolean atBound =
        (step instanceof Step.Start || plan.maySplit(step))
            && timeline.micros(block) <= AT_BOUND * bounds[block.index()];
    if (atBound || independentMicros - hidden < waited / 10) {
      return repeated.get(block.index()) && isDetachedFromNeighbours(block, id)
          ? Cause.LOOP_BOUNDARY
          : Cause.NOTHING_INDEPENDENT;
    }
    if (synchronous) {
      return Cause.SYNCHRONOUS;
    }
    return block.step(id).communications().getFirst().bytes() > spareBytes
        ? Cause.MEMORY
        : Cause.ORDER;
  }

  /** Whether a collective stands at either end of its iteration, with little work beyond it. */
  private boolean isDetachedFromNeighbours(Block block, int id) {
    double[] micros = computeMicros(block);
    long[] before = related(block, new int[] {id}, false);
    long[] after = related(block, new int[] {id}, true);
    double feeding =
        IntStream.range(0, micros.length)
            .filter(other -> before[other] != 0)
            .mapToDouble(other -> micros[other])
            .sum();
    double following =
        IntStream.range(0, micros.length)
            .filter(other -> after[other] != 0)
            .mapToDouble(other -> micros[other])
            .sum();
    return Math.min(feeding, following) < Arrays.stream(micros).sum() / 10;
  }

  /** For each collective, the compute that neither feeds it nor follows from it. */
  private double[] independentMicros(Block block, int[] ids) {
    double[] micros = computeMicros(block);
    double[] independent = new double[ids.length];
    for (int first = 0; first < ids.length; first += Long.SIZE) {
      int[] batch = Arrays.copyOfRange(ids, first, Math.min(ids.length, first + Long.SIZE));
      long[] before = related(block, batch, false);
      long[] after = related(block, batch, true);
      for (int id = 0; id < micros.length; id++) {
        long unrelated =
            micros[id] == 0 ? 0 : ~(before[id] | after[id]) & (-1L >>> (Long.SIZE - batch.length));
        for (; unrelated != 0; unrelated &= unrelated - 1) {
          independent[first + Long.numberOfTrailingZeros(unrelated)] += micros[id];
        }
      }
    }
    return independent;
  }

  private double[] computeMicros(Block block) {
    double[] micros = timeline.stepMicros(block);
    Arrays.setAll(
        micros,
        id ->
            block.step(id) instanceof Step.Start || block.step(id).bypassesQueue()
                ? 0
                : micros[id]);
    return micros;
  }

  /**
   * For each step, a bit for each of up to 64 steps that it follows from, or else that it feeds.
   */
  private static long[] related(Block block, int[] ids, boolean following) {
    long[] bits = new long[block.size()];
    IntStream.range(0, ids.length).forEach(i -> bits[ids[i]] |= 1L << i);
    for (int i = 0; i < bits.length; i++) {
      int id = following ? i : bits.length - 1 - i;
      for (int predecessor : block.computation().predecessorIds(id)) {
        bits[following ? id : predecessor] |= bits[following ? predecessor : id];
      }
    }
    return bits;
  }
}
