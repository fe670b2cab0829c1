package dev.dovetail.simulate;

import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Requests;
import dev.dovetail.plan.Step;
import dev.dovetail.plan.follow.Device;
import dev.dovetail.plan.follow.Machine;
import dev.dovetail.plan.follow.Operation;
import dev.dovetail.plan.follow.Program;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A time that no order can beat where devices send and receive. Every order keeps the sequence of
 * the transfers and their dones. So the devices are run on those alone, with only the work that no
 * order can move out from between two of them.
 */
public final class TransferBound {
  private TransferBound() {}

  /** The bound; 0 for a plan without sends and receives. */
  public static double micros(Plan plan, Prices prices, Timeline alike) {
    if (plan.entry().steps().stream().noneMatch(TransferBound::transfers)) {
      return 0;
    }
    double[] bounds = alike.boundMicros(false);
    List<double[]> pinned =
        plan.blocks().stream()
            .map(block ->
                pinnedMicros(
                    block, Timeline.stepMicros(block, prices, callee -> bounds[callee.index()])))
            .toList();
    Plan bare =
        plan.withoutSyncMarks()
            .withSteps((block, id) ->
                isFixed(block, id) || block.step(id) instanceof Step.Compute
                    ? block.step(id)
                    : new Step.Compute(block.step(id).instruction(), true));
    var machine =
        new Machine(
            Program.timedTraces(bare, block -> pinned.get(block.index())),
            new Machine.Observer() {
              @Override
              public double micros(Operation operation) {
                return prices.of(operation.block(), operation.id()).micros()
                    / operation.block().step(operation.id()).communications().size();
              }
            });
    return machine.run() == Machine.Ending.AT_REST
        ? machine.devices().stream().mapToDouble(Device::nowMicros).max().orElseThrow()
        : 0;
  }

  private static boolean transfers(Step step) {
    return Block.reach(step).stream().anyMatch(Communication::isSendOrReceive);
  }

  private static boolean isFixed(Block block, int id) {
    return block.step(id) instanceof Step.Done(_, int startId)
        ? startId < 0 || transfers(block.step(startId))
        : transfers(block.step(id));
  }

  /** Each step's time if it must stay between the same two fixed steps, and otherwise 0. */
  private static double[] pinnedMicros(Block block, double[] micros) {
    int size = block.size();
    int[] fixed = IntStream.range(0, size).filter(id -> isFixed(block, id)).toArray();
    // A gap is named by how many fixed steps precede it.
    int[] earliestGap = new int[size];
    int[] latestGap = new int[size];
    Arrays.fill(latestGap, fixed.length);
    for (int gap = 0; gap < fixed.length; gap++) {
      earliestGap[fixed[gap]] = gap + 1;
      latestGap[fixed[gap]] = gap;
    }
    for (int id = 0; id < size; id++) {
      for (int predecessor : block.computation().predecessorIds(id)) {
        earliestGap[id] = Math.max(earliestGap[id], earliestGap[predecessor]);
      }
    }
    for (int id = size - 1; id >= 0; id--) {
      for (int predecessor : block.computation().predecessorIds(id)) {
        latestGap[predecessor] = Math.min(latestGap[predecessor], latestGap[id]);
      }
    }
    // Carried transfers that already end before all kernels, or start after them, have to stay so.
    int[] kernels =
        IntStream.range(0, size)
            .filter(id -> block.step(id) instanceof Step.Compute compute && !compute.isFree())
            .toArray();
    int firstGap = 0;
    int lastGap = fixed.length;
    while (kernels.length > 0
        && firstGap < lastGap
        && fixed[firstGap] < kernels[0]
        && Requests.placement(block.step(fixed[firstGap])) == Requests.Placement.EARLIEST) {
      firstGap++;
    }
    while (kernels.length > 0
        && firstGap < lastGap
        && fixed[lastGap - 1] > kernels[kernels.length - 1]
        && Requests.placement(block.step(fixed[lastGap - 1])) == Requests.Placement.LATEST) {
      lastGap--;
    }
    for (int id : kernels) {
      if (Requests.placement(block.step(id)) == Requests.Placement.ANYWHERE) {
        earliestGap[id] = Math.max(earliestGap[id], firstGap);
        latestGap[id] = Math.min(latestGap[id], lastGap);
      }
    }
    return IntStream.range(0, size)
        .mapToDouble(id -> {
          Step step = block.step(id);
          boolean computes = !(step instanceof Step.Start) && !step.bypassesQueue();
          return computes && earliestGap[id] == latestGap[id] ? micros[id] : 0;
        })
        .toArray();
  }
}
