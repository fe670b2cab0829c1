package dev.dovetail.gate.symbolic;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.IntPredicate;
import java.util.function.IntSupplier;

/** Reads and writes the arrays of one module through their buffers, and notes what is unsafe. */
final class Accesses {
  private final Terms terms;
  private final Store store;

  /** What went wrong, keyed so that the same thing in another module has the same key. */
  private final SequencedMap<Object, String> overwrittenReads = new LinkedHashMap<>();

  private final SequencedMap<Object, String> unsafeWrites = new LinkedHashMap<>();

  Accesses(Terms terms, Store store) {
    this.terms = terms;
    this.store = store;
  }

  SequencedMap<Object, String> overwrittenReads() {
    return overwrittenReads;
  }

  /** The writes that no term shows to be wrong. */
  SequencedMap<Object, String> unsafeWrites() {
    return unsafeWrites;
  }

  boolean isIntact(Activation here, int leaf) {
    return here.leaves.isEmpty(leaf) || store.get(here.buffers[leaf]) == here.stored[leaf];
  }

  /** What an instruction or a computation finds in some arrays. */
  int[] read(Activation here, int[] leaves, Object reader) {
    int[] found = new int[leaves.length];
    for (int i = 0; i < found.length; i++) {
      int leaf = leaves[i];
      found[i] = here.values[leaf];
      if (!isIntact(here, leaf)) {
        found[i] = terms.of(Symbol.Mark.OVERWRITTEN, found[i], store.get(here.buffers[leaf]));
        overwrittenReads.putIfAbsent(
            found[i],
            reader
                + (reader instanceof Computation ? " would return" : " would read")
                + " a buffer that has been overwritten in place");
      }
    }
    return found;
  }

  void write(Activation here, int[] leaves, int[] values) {
    for (int i = 0; i < leaves.length; i++) {
      if (!here.leaves.isEmpty(leaves[i])) {
        store.set(here.buffers[leaves[i]], values[i]);
      }
    }
    accept(here, leaves, values);
  }

  /** Takes whatever the buffers of some arrays hold now to be these values. */
  void accept(Activation here, int[] leaves, int[] values) {
    for (int i = 0; i < leaves.length; i++) {
      here.values[leaves[i]] = values[i];
      here.stored[leaves[i]] = store.get(here.buffers[leaves[i]]);
    }
  }

  /** Hands arrays to another activation, intact or not. */
  static void pass(Activation from, int[] sources, Activation to, int[] targets) {
    for (int i = 0; i < sources.length; i++) {
      to.values[targets[i]] = from.values[sources[i]];
      to.stored[targets[i]] = from.stored[sources[i]];
    }
  }

  /**
   * Notes each result that a kernel would write over an operand that it is still reading. XLA
   * allows that for the kernels that can bear it, so the given module shows which those are.
   */
  void noteOverlaps(
      Activation here,
      int[] results,
      int[] operands,
      IntPredicate isHarmless,
      IntSupplier operator,
      Instruction kernel) {
    if (results.length == 1 && !sharesBuffer(here, results[0], operands)) {
      return;
    }
    var resultsByBuffer = new HashMap<Integer, Integer>();
    for (int i = 0; i < results.length; i++) {
      resultsByBuffer.put(here.buffers[results[i]], i);
    }
    var updated = new BitSet();
    for (int i = 0; i < operands.length; i++) {
      Integer result = resultsByBuffer.get(here.buffers[operands[i]]);
      if (result == null || here.leaves.isEmpty(operands[i]) || isHarmless.test(i)) {
        continue;
      }
      if (!updated.get(result) && here.updates.contains(List.of(results[result], operands[i]))) {
        updated.set(result);
      } else {
        unsafeWrites.putIfAbsent(
            List.of(operator.getAsInt(), result, i),
            kernel + " would write over an operand while it reads it");
      }
    }
  }

  private static boolean sharesBuffer(Activation here, int result, int[] operands) {
    for (int operand : operands) {
      if (here.buffers[operand] == here.buffers[result]) {
        return true;
      }
    }
    return false;
  }
}
