package dev.dovetail.gate.symbolic;

import dev.dovetail.hlo.Computation;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A computation at one place in the call tree: where its arrays lie, and what they should hold. */
final class Activation {
  final Computation computation;
  final Leaves leaves;

  /** Each array's buffer. */
  final int[] buffers;

  /** What each array means. */
  final int[] values;

  /** What its buffer holds for as long as the array is intact. A bitcast changes only the value. */
  final int[] stored;

  /** The activations that each instruction runs, by its id. */
  final Map<Integer, List<Activation>> callees = new HashMap<>();

  /**
   * The pairs of a result's and an operand's array that their kernel can safely update in place.
   */
  final Set<List<Integer>> updates = new HashSet<>();

  Activation(Computation computation, Leaves leaves) {
    this.computation = computation;
    this.leaves = leaves;
    buffers = new int[leaves.count()];
    values = new int[buffers.length];
    stored = new int[buffers.length];
  }

  List<Activation> calleesOf(int id) {
    return callees.getOrDefault(id, List.of());
  }
}
