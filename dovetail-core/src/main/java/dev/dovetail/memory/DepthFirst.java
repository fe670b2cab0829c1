package dev.dovetail.memory;

import dev.dovetail.hlo.Computation;
import dev.dovetail.util.Permutations;
import java.util.BitSet;
import java.util.Comparator;
import java.util.function.IntFunction;

/** Orders in which each node comes as late as its first use allows. */
final class DepthFirst {
  private DepthFirst() {}

  /** An order that does not depend on the one in which the computation is written. */
  static int[] order(Computation computation) {
    return order(
        computation.size(),
        computation::predecessorIds,
        Comparator.comparing(id -> computation.instruction(id).name()));
  }

  /** A post-order from each node that nothing needs, visiting predecessors as listed. */
  static int[] order(int size, IntFunction<int[]> predecessors, Comparator<Integer> sinkOrder) {

    int[][] needs = new int[size][];
    var needed = new BitSet();
    for (int node = 0; node < size; node++) {
      needs[node] = predecessors.apply(node);
      for (int predecessor : needs[node]) {
        needed.set(predecessor);
      }
    }
    needed.flip(0, size);
    return Permutations.postOrder(
        size,
        node -> needs[node],
        needed.stream().boxed().sorted(sinkOrder).mapToInt(Integer::intValue).toArray());
  }
}
