package dev.dovetail.hlo.proto;

import dev.dovetail.hlo.Computation;
import java.util.ArrayDeque;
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
    int[] order = new int[wishes.length];
    int count = 0;
    boolean[] isOpened = new boolean[wishes.length];
    boolean[] isListed = new boolean[wishes.length];
    var pending = new ArrayDeque<Integer>();
    for (long wish : wishes) {
      pending.push((int) wish);
      while (!pending.isEmpty()) {
        int next = pending.getFirst();
        if (!isOpened[next]) {
          isOpened[next] = true;
          int[] needed = computation.predecessorIds(next);
          for (int i = needed.length - 1; i >= 0; i--) {
            if (!isListed[needed[i]]) {
              pending.push(needed[i]);
            }
          }
          continue;
        }
        pending.pop();
        if (!isListed[next]) {
          isListed[next] = true;
          order[count++] = next;
        }
      }
    }
    return order;
  }
}
