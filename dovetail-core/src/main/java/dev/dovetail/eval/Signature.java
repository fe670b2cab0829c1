package dev.dovetail.eval;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Key;
import dev.dovetail.util.Units;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/**
 * An instruction with the shapes of its operands, while it is prepared. Its accessors check what
 * they hand out, and a fault points at the instruction.
 *
 * @param instruction the instruction
 * @param operands the shapes declared for its operands
 */
record Signature(Instruction instruction, List<Shape> operands) {
  ArrayShape result() {
    if (instruction.shape() instanceof ArrayShape array) {
      return array;
    }
    throw fault("must give an array, not a tuple");
  }

  /** The result's arrays, of which there must be so many. */
  List<ArrayShape> results(int count) {
    require(
        count > 0 && instruction.shape().leafCount() == count,
        "must give " + Units.count(Math.max(1, count), "array"));
    return instruction.shape().leaves();
  }

  ArrayShape operand(int index) {
    require(index < operands.size(), "needs at least " + Units.count(index + 1, "operand"));
    if (operands.get(index) instanceof ArrayShape array) {
      return array;
    }
    throw fault("expected an array, but %" + instruction.operands().get(index) + " is a tuple");
  }

  /** An operand whose elements are moved as they are, and so must be of a given type. */
  View view(int index, ElementType type) {
    require(
        operand(index).type() == type,
        "expected %"
            + instruction.operands().get(index)
            + " to hold "
            + type.text()
            + ", not "
            + operand(index).type().text());
    return View.of(operand(index));
  }

  void requireScalar(int index, ElementType type) {
    require(
        view(index, type).rank() == 0,
        "expected %" + instruction.operands().get(index) + " to be a scalar");
  }

  void requireOperands(int count) {
    require(
        operands.size() == count,
        "takes " + Units.count(count, "operand") + ", not " + operands.size());
  }

  void requireSizes(ArrayShape shape, View expected) {
    require(
        Arrays.equals(View.of(shape).sizes(), expected.sizes()),
        "expected the dimensions " + expected + ", but found " + shape.withoutLayout());
  }

  /** The distinct dimensions, of an array of some rank, that an attribute lists. */
  int[] dimensions(Key<List<Long>> attribute, int rank) {
    return dimensions(attribute.name(), attribute.of(instruction), rank);
  }

  int[] dimensions(String what, List<Long> listed, int rank) {
    require(
        listed.stream().filter(d -> d >= 0 && d < rank).distinct().count() == listed.size(),
        "expected distinct dimensions below " + rank + " in " + what + ", but found " + listed);
    return listed.stream().mapToInt(Long::intValue).toArray();
  }

  /** The one dimension that an attribute lists. */
  int dimension(Key<List<Long>> attribute, int rank) {
    int[] listed = dimensions(attribute, rank);
    require(listed.length == 1, "needs exactly one dimension in " + attribute);
    return listed[0];
  }

  long[] sizes(Key<List<Long>> attribute) {
    return attribute.of(instruction).stream().mapToLong(Long::longValue).toArray();
  }

  /** The dimensions that none of the lists holds, ascending. */
  static int[] others(int rank, int[]... lists) {
    var listed = new BitSet(rank);
    Arrays.stream(lists).flatMapToInt(Arrays::stream).forEach(listed::set);
    return IntStream.range(0, rank).filter(d -> !listed.get(d)).toArray();
  }

  void require(boolean holds, String reason) {
    if (!holds) {
      throw fault(reason);
    }
  }

  InvalidInputException fault(String reason) {
    return new InvalidInputException(
        instruction.position(), instruction + " (" + instruction.opcodeText() + ") " + reason);
  }
}
