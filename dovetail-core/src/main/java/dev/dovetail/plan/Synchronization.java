package dev.dovetail.plan;

import dev.dovetail.util.Permutations;
import java.util.BitSet;

/** When XLA, after scheduling, moves an async collective back to the compute stream. */
public final class Synchronization {
  private Synchronization() {}

  /**
   * Whether a collective with only such thunks between its start and its done becomes synchronous.
   */
  public static boolean leavesGapEmpty(Block block, int id) {
    Thunk thunk = block.thunk(id);
    if (thunk instanceof Thunk.Compute compute) {
      return switch (compute.instruction().opcode()) {
        case PARAMETER, CONSTANT, BITCAST, GET_TUPLE_ELEMENT -> true;
        default -> false;
      };
    }
    return thunk instanceof Thunk.Done done
        ? done.startId() >= 0 && leavesGapEmpty(block, done.startId())
        : thunk instanceof Thunk.Start start && start.mayTurnSync();
  }

  /** The starts that become synchronous in an order. */
  public static BitSet turning(Block block, int[] order) {
    var synchronous = new BitSet();
    int[] realThunksBefore = new int[order.length];
    int realThunks = 0;
    for (int id : order) {
      realThunksBefore[id] = realThunks;
      if (!leavesGapEmpty(block, id)) {
        realThunks++;
      } else if (block.thunk(id) instanceof Thunk.Done done
          && realThunksBefore[done.startId()] == realThunks) {
        synchronous.set(done.startId());
      }
    }
    return synchronous;
  }

  /**
   * The thunks that communicate from the compute stream, now or once XLA has marked them. A
   * scheduled module thus has the same ones with and without its marks.
   */
  public static BitSet onComputeStream(Plan plan, Block block) {
    BitSet synchronous =
        plan.module().isScheduled()
            ? turning(block, Permutations.identity(block.size()))
            : new BitSet();
    for (int id = 0; id < block.size(); id++) {
      if (block.thunk(id).bypassesQueue()) {
        synchronous.set(id);
      }
    }
    return synchronous;
  }
}
