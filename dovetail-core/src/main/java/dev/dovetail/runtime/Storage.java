package dev.dovetail.runtime;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.eval.ArrayValue;
import dev.dovetail.eval.Value;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.plan.Thunk;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Puts one device's arrays where a GPU would have them, so that an unsafe order shows. */
final class Storage {
  /** Stands for the node of an instruction within an async call, which has no fixed buffer. */
  static final int NO_NODE = -1;

  private final Sharing sharing;
  private final Buffers buffers;

  Storage(Sharing sharing) {
    this.sharing = sharing;
    buffers = new Buffers(sharing);
  }

  /** The arrays that a start or a collective is to fill. */
  List<ArrayValue> destinations(Action action, int node, List<Value> operands, Shape produced) {
    Instruction instruction = action.thunk().instruction();
    boolean isPlain = action.thunk() instanceof Thunk.Collective;
    boolean hasBuffers = node != NO_NODE && (isPlain || AsyncValues.holds(instruction, produced));
    int first = isPlain ? 0 : AsyncValues.firstProduced(instruction);
    var result = new ArrayList<ArrayValue>();
    for (ArrayShape shape : produced.leaves()) {
      int leaf = result.size();
      result.add(
          overwritten(action, operands, leaf, shape)
              .orElseGet(() ->
                  hasBuffers
                      ? buffers.destination(node, first + leaf, shape)
                      : ArrayValue.allocate(shape)));
    }
    return result;
  }

  /** A value that a kernel has made, moved to its place. */
  Value placed(Action action, int node, List<Value> operands, Value made) {
    Instruction instruction = action.thunk().instruction();
    if (!sharing.updatesInPlace() || Forwarding.of(instruction).keepsBuffer()) {
      return made;
    }
    var leaves = new ArrayList<ArrayValue>();
    for (ArrayValue array : made.leaves()) {
      Optional<ArrayValue> target = overwritten(action, operands, leaves.size(), array.shape());
      if (target.isPresent()) {
        target.get().data().copyFrom(array.data());
        leaves.add(target.get());
      } else {
        ArrayValue own = isBorrowed(instruction.opcode(), array, operands) ? array.copy() : array;
        leaves.add(node == NO_NODE ? own : buffers.settle(node, leaves.size(), own));
      }
    }
    return Value.of(made.shape(), leaves);
  }

  /** A loop's first state: a copy, if the loop has no buffers of its own to overwrite. */
  Value firstState(int node, Value operand) {
    if (!sharing.updatesInPlace() || (sharing.hasFixedBuffers() && node != NO_NODE)) {
      return operand;
    }
    return Value.of(operand.shape(), operand.leaves().stream().map(ArrayValue::copy).toList());
  }

  /** The evaluator shares a constant among devices, and hands a no-op's operand back. */
  private static boolean isBorrowed(Opcode opcode, ArrayValue array, List<Value> operands) {
    return opcode == Opcode.CONSTANT
        || (opcode == Opcode.CUSTOM_CALL
            && operands.stream()
                .flatMap(operand -> operand.leaves().stream())
                .anyMatch(leaf -> leaf.data().equals(array.data())));
  }

  /** The operand's storage that one array of a result takes over. */
  private static Optional<ArrayValue> overwritten(
      Action action, List<Value> operands, int leaf, ArrayShape shape) {
    for (Alias alias : action.aliases()) {
      if (alias.resultLeaf() == leaf) {
        MemorySegment data = operands.get(alias.input()).leaves().get(alias.inputLeaf()).data();
        return data.byteSize() == ArrayValue.storageBytes(shape)
            ? Optional.of(ArrayValue.of(shape, data))
            : Optional.empty();
      }
    }
    return Optional.empty();
  }
}
