package dev.dovetail.gate.symbolic;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import java.util.Arrays;
import java.util.List;

/** Where a dynamic slice or update lies in its array, once its indices are known. */
final class Indices {
  private final Terms terms;
  private final int firstIndex;
  private final long[] strides;

  /** The highest index in each dimension at which the part still fits. */
  private final long[] limits;

  final ArrayShape whole;
  final ArrayShape part;

  Indices(Terms terms, Computation computation, int id) {
    this.terms = terms;
    Instruction slice = computation.instruction(id);
    List<Shape> shapes = computation.operandShapes(id);
    boolean updates = slice.opcode() == Opcode.DYNAMIC_UPDATE_SLICE;
    firstIndex = updates ? 2 : 1;
    whole = (ArrayShape) shapes.getFirst();
    part = (ArrayShape) (updates ? shapes.get(1) : slice.shape());
    strides = View.strides(whole);
    limits = new long[whole.rank()];
    Arrays.setAll(limits, i -> Math.max(0, whole.dimensions().get(i) - part.dimensions().get(i)));
  }

  /** The part, were it to begin where the array does. */
  View region() {
    return View.into(part, 0, dimension -> strides[dimension]);
  }

  /** The position of its first element, with the indices clamped as XLA does; -1 if unknown. */
  long position(int[] operands) {
    if (operands.length != firstIndex + limits.length) {
      return -1;
    }
    long position = 0;
    for (int i = 0; i < limits.length; i++) {
      if (terms.meaningOf(operands[firstIndex + i]) instanceof Symbol.Known known) {
        long index = known.value().first();
        boolean isHuge = index < 0 && known.type().isUnsignedInteger();
        position += strides[i] * (isHuge ? limits[i] : Math.clamp(index, 0, limits[i]));
      } else if (limits[i] > 0) {
        return -1;
      }
    }
    return position;
  }
}
