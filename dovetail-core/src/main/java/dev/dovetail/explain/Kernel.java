package dev.dovetail.explain;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.model.kernel.KernelModel;
import dev.dovetail.result.Bound;
import dev.dovetail.simulate.ThunkRef;

/**
 * One instruction that the compute stream runs, and its part in a step.
 *
 * @param aloneMicros one execution, with the device to itself and without the gap before it
 * @param totalMicros all its executions, with their gaps and what collectives slow them by
 * @param demand what one execution asks of the GPU
 */
public record Kernel(
    ThunkRef site,
    KernelKind kind,
    Places.Place place,
    double executions,
    double aloneMicros,
    double totalMicros,
    KernelModel.Demand demand) {
  public Instruction instruction() {
    return site.thunk().instruction();
  }

  /**
   * The least time for all its executions. A measured kernel may beat the model, as from a cache.
   */
  public double floorMicros() {
    return Math.min(totalMicros, executions * demand.floorMicros());
  }

  public Bound bound() {
    return demand.arithmeticMicros() > demand.memoryMicros() ? Bound.ARITHMETIC : Bound.MEMORY;
  }
}
