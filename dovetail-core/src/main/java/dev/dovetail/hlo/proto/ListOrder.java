package dev.dovetail.hlo.proto;

import dev.dovetail.hlo.Computation;
import dev.dovetail.util.Permutations;
import java.util.Arrays;

/**
 * The order in which a proto lists a computation, which is apart from its schedule. XLA links each
 * instruction to its users in this order, so the one that was read stays, unless an edge forbids.
 */
final class ListOrder {
  private ListOrder() {}

  /** Indices into the computation, each after those of its operands and control predecessors. */
  static int[] of(Computation computation) {
    // What is new follows what was read, and is pulled forward by its users.
    long[] wishes = new long[computation.size()];
    Arrays.setAll(
        wishes,
        i ->
            (long)
                        Ids.atHome(computation, i)
                            .map(Kept.OfInstruction::place)
                            .orElse(Integer.MAX_VALUE)
                    << Integer.SIZE
                | i);
    Arrays.sort(wishes);
    return Permutations.postOrder(
        wishes.length,
        computation::predecessorIds,
        Arrays.stream(wishes).mapToInt(wish -> (int) wish).toArray());
  }
}
