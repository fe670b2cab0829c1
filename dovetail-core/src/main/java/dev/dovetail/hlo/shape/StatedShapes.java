package dev.dovetail.hlo.shape;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.AsyncOps;
import java.util.ArrayList;
import java.util.List;

/**
 * Checks the shapes that only the text can tell against their operands. Whether a collective fits
 * the size of its groups is the business of {@code CollectiveShapes}.
 */
final class StatedShapes {
  private static final Shape TOKEN = ArrayShape.of(ElementType.TOKEN);
  private static final int RAGGED_OPERANDS = 6;

  private StatedShapes() {}

  static void check(Application use) {
    Instruction instruction = use.instruction();
    switch (use.opcode()) {
      case RESHAPE, BROADCAST, BITCAST, BITCAST_CONVERT -> checkRearrangement(use);
      case IOTA ->
          use.dimension(use.get(Keys.IOTA_DIMENSION), result(use, instruction.shape()).rank());
      case RAGGED_DOT, SCALED_DOT -> use.operand(1);
      case SEND -> {
        use.requireOperand(1, TOKEN);
        ShapeMatch.require(
            instruction, "what it sends", AsyncOps.resultShape(instruction), use.operand(0));
      }
      case RECV -> {
        use.requireOperand(0, TOKEN);
        var _ = AsyncOps.resultShape(instruction);
      }
      case COPY_START -> {
        ShapeMatch.require(
            instruction, "its copy", use.operand(0), AsyncOps.resultShape(instruction));
        ShapeMatch.require(
            instruction,
            "its source",
            use.operand(0),
            ((TupleShape) instruction.shape()).elements().get(1));
      }
      case ALL_GATHER, REDUCE_SCATTER -> checkResized(use);
      case ALL_TO_ALL -> checkAllToAll(use);
      case COLLECTIVE_BROADCAST -> {
        int arrays = use.count() - (use.get(Keys.HAS_DYNAMIC_ROOT) ? 1 : 0);
        requireResult(use, Application.each(arrays, use::operand));
      }
      case COLLECTIVE_PERMUTE ->
          requireResult(
              use,
              Keys.SLICE_SIZES.isIn(instruction)
                  ? use.operand(1)
                  : Application.each(use.count(), use::operand));
      case RAGGED_ALL_TO_ALL -> {
        use.requireCount(RAGGED_OPERANDS);
        for (int i = 2; i < RAGGED_OPERANDS; i++) {
          use.requireIntegers(i);
          use.requireOperand(i, use.operand(2));
        }
        requireResult(use, use.operand(1));
      }
      default -> {}
    }
  }

  private static void requireResult(Application use, Shape expected) {
    ShapeMatch.require(use.instruction(), "its result", expected, use.instruction().shape());
  }

  private static ArrayShape result(Application use, Shape shape) {
    if (shape instanceof ArrayShape array) {
      return array;
    }
    throw use.fault("must give an array, not " + shape.withoutLayout());
  }

  /** Each result is its operand with another size along one dimension. */
  private static void checkResized(Application use) {
    List<ArrayShape> results = use.instruction().shape().leaves();
    use.requireCount(Math.max(1, results.size()));
    requireResult(
        use,
        Application.each(
            use.count(),
            i -> {
              ArrayShape operand = use.array(i);
              if (use.sizes(operand, Keys.DIMENSIONS).size() != 1) {
                throw use.fault("needs exactly one dimension");
              }
              int along = use.get(Keys.DIMENSIONS).getFirst().intValue();
              var sizes = new ArrayList<>(operand.dimensions());
              if (i < results.size() && along < results.get(i).rank()) {
                sizes.set(along, results.get(i).dimensions().get(along));
              }
              return Application.sized(operand, sizes);
            }));
  }

  private static void checkAllToAll(Application use) {
    if (use.sizes(use.array(0), Keys.DIMENSIONS).isEmpty()) {
      for (int i = 1; i < use.count(); i++) {
        use.requireOperand(i, use.operand(0));
      }
      requireResult(use, new TupleShape(use.operands()));
    } else {
      use.requireCount(1);
      requireResult(use, use.operand(0));
    }
  }

  private static void checkRearrangement(Application use) {
    use.requireCount(1);
    Shape result = use.instruction().shape();
    boolean fits =
        (use.operand(0) instanceof ArrayShape from && result instanceof ArrayShape to)
            ? canMake(use, from, to)
            : use.operand(0).leafCount() == result.leafCount();
    if (!fits) {
      throw use.fault(
          "cannot make " + result.withoutLayout() + " of " + use.operand(0).withoutLayout());
    }
  }

  private static boolean canMake(Application use, ArrayShape from, ArrayShape to) {
    boolean isDynamic = !from.dynamicDimensions().isEmpty() || !to.dynamicDimensions().isEmpty();
    return switch (use.opcode()) {
      case RESHAPE ->
          ShapeMatch.hasSameType(from, to)
              && (isDynamic || from.elementCount() == to.elementCount());
      case BROADCAST ->
          ShapeMatch.hasSameType(from, to)
              && (isDynamic || use.sizes(to, Keys.DIMENSIONS).equals(from.dimensions()));
      case BITCAST_CONVERT ->
          isDynamic
              || (from.type().bits() >= to.type().bits() ? splits(from, to) : splits(to, from));
      default -> true;
    };
  }

  /** Whether each wide element becomes a last dimension of narrow ones, or just one of them. */
  private static boolean splits(ArrayShape wide, ArrayShape narrow) {
    var sizes = new ArrayList<>(wide.dimensions());
    if (wide.type().bits() != narrow.type().bits()) {
      sizes.add((long) wide.type().bits() / Math.max(1, narrow.type().bits()));
    }
    return sizes.equals(narrow.dimensions());
  }
}
