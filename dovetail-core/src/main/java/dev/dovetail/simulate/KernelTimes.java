package dev.dovetail.simulate;

import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * How long each kernel takes in a whole step, with its gaps and slowdowns, on the busiest device.
 */
public final class KernelTimes {
  /** A kernel's part in a step. */
  public record Total(double executions, double micros) {
    private Total plus(Total other) {
      return new Total(executions + other.executions, micros + other.micros);
    }

    private Total times(double more, double longer) {
      return new Total(executions * more, micros * longer);
    }
  }

  private final BlockTimes blocks;
  private final Map<ThunkRef, Total> kernels = new LinkedHashMap<>();

  /** How often each block runs, and how long it takes in all. */
  private final Map<Block, Total> entered = new HashMap<>();

  private KernelTimes(BlockTimes blocks) {
    this.blocks = blocks;
  }

  /** The times add up to the timeline's compute. */
  static Map<ThunkRef, Total> of(Plan plan, Timeline timeline) {
    var times = new KernelTimes(timeline.blocks());
    var step = new Recorder();
    timeline.replay(step);
    times.count(step, 1, 1);
    for (Block block : plan.blocks().reversed()) {
      Total whole = times.entered.get(block);
      if (whole != null && whole.micros > 0) {
        var one = new Recorder();
        times.blocks.simulate(block, one);
        times.count(one, whole.executions, whole.micros / times.blocks.micros(block));
      }
    }
    // What a collective outside a loop slows it by is all compute, though the loop also waits.
    double sum = times.kernels.values().stream().mapToDouble(Total::micros).sum();
    times.kernels.replaceAll(
        (_, total) -> total.times(1, sum > 0 ? timeline.computeMicros() / sum : 0));
    return times.kernels;
  }

  private void count(Recorder recorder, double more, double longer) {
    for (Ran ran : recorder.runs) {
      Total total = ran.total.times(more, longer);
      if (ran.site.thunk() instanceof Thunk.Compute) {
        kernels.merge(ran.site, total, Total::plus);
      }
      for (BlockTimes.Callee callee : blocks.callees(ran.site)) {
        double aloneMicros = callee.times() * blocks.micros(callee.block());
        if (aloneMicros > 0) {
          entered.merge(
              callee.block(),
              total.times(callee.times(), aloneMicros / blocks.micros(ran.site)),
              Total::plus);
        }
      }
    }
  }

  private record Ran(ThunkRef site, Total total) {}

  private static final class Recorder implements Observer {
    private final List<Ran> runs = new ArrayList<>();

    @Override
    public void restarted(double nowMicros) {
      runs.clear();
    }

    @Override
    public void worked(ThunkRef site, int lane, double beginMicros, double endMicros) {
      if (lane == Lanes.COMPUTE) {
        runs.add(new Ran(site, new Total(1, endMicros - beginMicros)));
      }
    }

    @Override
    public Period mark(double nowMicros) {
      int first = runs.size();
      return (_, _, times) ->
          runs.subList(Math.min(first, runs.size()), runs.size())
              .replaceAll(ran ->
                  new Ran(ran.site, ran.total.times(1.0 + (double) times, 1.0 + (double) times)));
    }
  }
}
