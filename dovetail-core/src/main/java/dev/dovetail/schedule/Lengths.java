package dev.dovetail.schedule;

import dev.dovetail.memory.Footprint;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.simulate.KernelClock;
import dev.dovetail.simulate.LowerBound;
import java.util.Arrays;
import java.util.function.DoubleSupplier;

/**
 * A block's times as the search sees them: on the {@link KernelClock}, where contention is part of
 * each length. A shorter timetable is then a shorter time in the simulator.
 */
final class Lengths {
  private final double[] thunkMicros;
  private final KernelClock clock;
  private final double totalLength;
  private final DoubleSupplier bound;
  private double boundLength = Double.NaN;

  /** For a block whose thunks take these times when alone. */
  Lengths(Plan plan, Prices prices, Block block, double[] thunkMicros) {
    this.thunkMicros = thunkMicros;
    clock = KernelClock.of(plan, block, thunkMicros, prices);
    totalLength = Math.max(1e-9, Arrays.stream(clock.lengths()).sum());
    bound = () -> LowerBound.micros(plan, block, clock.lengths());
  }

  double[] thunkMicros() {
    return thunkMicros;
  }

  Problem problem(ActivityGraph graph, Footprint footprint, long capBytes) {
    return Problem.of(graph, graph.lengths(clock.lengths()), footprint, capBytes);
  }

  /** The time that the search cannot beat. */
  double boundMicros() {
    return clock.micros(boundLength());
  }

  /** The makespan that reaches that bound, allowing for the tick that each activity takes. */
  long boundTicks(Problem problem) {
    return (long) (boundLength() / totalLength * (double) Arrays.stream(problem.ticks).sum())
        + 2L * problem.size();
  }

  private double boundLength() {
    boundLength = Double.isNaN(boundLength) ? bound.getAsDouble() : boundLength;
    return boundLength;
  }
}
