package dev.dovetail.analysis;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.LeafRange;

/** How an instruction hands on its operands. This is the one table of that. */
public enum Forwarding {
  /** It computes a value of its own. */
  NONE,
  /** Its arrays are those of all its operands, in their buffers. */
  TUPLE,
  /** Its arrays are those of one element of its operand, in their buffers. */
  ELEMENT,
  /** It is its first operand: the same value in the same buffer. */
  IDENTITY,
  /** Its operand's buffer under another shape. That is the same value only for one element. */
  SAME_BUFFER,
  /** Its operand's value in a buffer of its own. */
  SAME_VALUE,
  /** Its operand's elements in the same sequence under another shape, in a buffer of its own. */
  SAME_ELEMENTS;

  public static Forwarding of(Instruction instruction) {
    return of(instruction.opcode());
  }

  public static Forwarding of(Opcode opcode) {
    return switch (opcode) {
      case TUPLE -> TUPLE;
      case GET_TUPLE_ELEMENT -> ELEMENT;

      case BITCAST -> SAME_BUFFER;
      case COPY -> SAME_VALUE;
      case RESHAPE -> SAME_ELEMENTS;
      default -> opcode.returnsOperand() ? IDENTITY : NONE;
    };
  }

  /** Whether the result lies in the operands' buffers, so that nothing is read or written. */
  public boolean keepsBuffer() {
    return this == TUPLE || this == ELEMENT || this == IDENTITY || this == SAME_BUFFER;
  }

  /** Whether the result equals the first operand, whatever its size. */
  public boolean keepsValue() {
    return this == IDENTITY || this == SAME_VALUE;
  }

  /** Whether the result equals the first operand if that has one element. */
  public boolean keepsScalar() {
    return keepsValue() || this == SAME_BUFFER || this == SAME_ELEMENTS;
  }

  /**
   * One array of an instruction's result.
   *
   * @param leaf its position among the result's arrays
   */
  public record Leaf(int id, int leaf) {}

  /** The operand's array that an instruction which forwards hands on as one of its own. */
  public static Leaf source(Computation computation, Leaf result) {
    Instruction instruction = computation.instruction(result.id);
    int first = computation.operandId(result.id, 0);
    return switch (of(instruction)) {
      case NONE -> throw new IllegalArgumentException(instruction + " forwards nothing");
      case TUPLE -> {
        int index = LeafRange.elementOf(instruction.shape(), result.leaf);
        yield new Leaf(
            computation.operandId(result.id, index),
            result.leaf - LeafRange.ofElement(instruction, index).first());
      }
      case ELEMENT -> new Leaf(first, result.leaf + element(computation, result.id).first());
      default -> new Leaf(first, result.leaf);
    };
  }

  /** Where the array is made whose buffer one of an instruction's arrays is. */
  public static Leaf maker(Computation computation, Leaf array) {
    Leaf at = array;
    while (of(computation.instruction(at.id)).keepsBuffer()) {
      at = source(computation, at);
    }
    return at;
  }

  /** The arrays of its operand that a {@code get-tuple-element} takes. */
  public static LeafRange element(Computation computation, int id) {
    return LeafRange.ofElement(
        computation.instruction(computation.operandId(id, 0)),
        Keys.INDEX.of(computation.instruction(id)));
  }
}
