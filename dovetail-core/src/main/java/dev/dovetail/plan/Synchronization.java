package dev.dovetail.plan;

import java.util.BitSet;

/** When XLA, after scheduling, moves an async collective back to the compute stream. */
public final class Synchronization {
  private Synchronization() {}

  /**
   * Whether a collective with only such steps between its start and its done becomes synchronous.
   */
  public static boolean leavesGapEmpty(Block block, int id) {
    return switch (block.step(id)) {
      case Step.Start start -> start.mayTurnSync();
      case Step.Done done -> done.startId() >= 0 && leavesGapEmpty(block, done.startId());
      case Step.Compute compute ->
          switch (compute.instruction().opcode()) {
            case PARAMETER, CONSTANT, BITCAST, GET_TUPLE_ELEMENT -> true;
            default -> false;
          };
      default -> false;
    };
  }

  /** The starts that become synchronous in an order. */
  public static BitSet turning(Block block, int[] order) {
    var synchronous = new BitSet();
    int[] realStepsBefore = new int[order.length];
    int realSteps = 0;
    for (int id : order) {
      realStepsBefore[id] = realSteps;
      if (!leavesGapEmpty(block, id)) {
        realSteps++;
      } else if (block.step(id) instanceof Step.Done done
          && realStepsBefore[done.startId()] == realSteps) {
        synchronous.set(done.startId());
      }
    }
    return synchronous;
  }
}
