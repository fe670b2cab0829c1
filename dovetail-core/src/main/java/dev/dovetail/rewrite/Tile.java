package dev.dovetail.rewrite;

import dev.dovetail.eval.IntArray;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.SliceAxis;
import dev.dovetail.hlo.view.ElementOrder;
import java.util.List;
import java.util.Optional;

/**
 * One of the equal parts of an array along one dimension, by its place in memory, so that it is the
 * same under every bitcast. Of each {@code period} elements it has the {@code index}-th run of
 * {@code length}.
 */
record Tile(long period, long length, long index) {
  /** The tile that a slice reads or an update writes, if it is one and its place is known. */
  static Optional<Tile> of(Computation computation, int id, KnownIntegers integers) {
    Instruction access = computation.instruction(id);
    boolean writes = access.opcode() == Opcode.DYNAMIC_UPDATE_SLICE;
    var whole = (ArrayShape) computation.instruction(computation.operandId(id, 0)).shape();
    var part =
        (ArrayShape) computation.instruction(writes ? computation.operandId(id, 1) : id).shape();
    List<Integer> order = ElementOrder.of(whole);
    List<Integer> cut =
        order.stream()
            .filter(axis -> !part.dimensions().get(axis).equals(whole.dimensions().get(axis)))
            .toList();
    if (!whole.isOrdinary()
        || !part.isOrdinary()
        || part.elementCount() == 0
        || cut.size() > 1
        || (writes
            && !(access.shape() instanceof ArrayShape result
                && result.isOrdinary()
                && ElementOrder.of(result).equals(order)))
        || !order.stream()
            .filter(axis -> part.dimensions().get(axis) != 1)
            .toList()
            .equals(ElementOrder.of(part))) {
      return Optional.empty();
    }
    if (cut.isEmpty()) {
      return Optional.of(new Tile(whole.elementCount(), whole.elementCount(), 0));
    }
    int axis = cut.getFirst();
    long extent = whole.dimensions().get(axis);
    long size = part.dimensions().get(axis);
    long stride =
        order.subList(0, order.indexOf(axis)).stream()
            .mapToLong(whole.dimensions()::get)
            .reduce(1, Math::multiplyExact);
    return start(computation, id, axis, integers)
        .map(start -> Math.clamp(start, 0, extent - size))
        .filter(start -> extent % size == 0 && start % size == 0)
        .map(start -> new Tile(extent * stride, size * stride, start / size));
  }

  private static Optional<Long> start(
      Computation computation, int id, int axis, KnownIntegers integers) {
    Instruction access = computation.instruction(id);
    if (access.opcode() == Opcode.SLICE) {
      return Optional.of(SliceAxis.of(access).get(axis))
          .filter(range -> range.stride() == 1)
          .map(SliceAxis::start);
    }
    int operand = axis + (access.opcode() == Opcode.DYNAMIC_SLICE ? 1 : 2);
    return operand >= access.operands().size()
        ? Optional.empty()
        : integers
            .of(computation.operandId(id, operand))
            .filter(value -> value.first() >= 0 || value.shape().type().isSignedInteger())
            .map(IntArray::first);
  }

  /** How many such tiles the array has. */
  long count() {
    return period / length;
  }

  /** Whether the two come from the same division of the array. */
  boolean isLike(Tile other) {
    return period == other.period && length == other.length;
  }
}
