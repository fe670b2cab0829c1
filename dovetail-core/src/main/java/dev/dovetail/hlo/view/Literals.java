package dev.dovetail.hlo.view;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.io.TextCursor;
import dev.dovetail.util.Units;
import java.util.List;
import java.util.function.Consumer;

/** The values of constants. */
public final class Literals {
  private Literals() {}

  /** Whether the dump left a constant's value out. */
  public static boolean isElided(Instruction instruction) {
    return instruction.opcode() == Opcode.CONSTANT
        && !instruction.isPackedConstant()
        && instruction.literal().contains("...");
  }

  /** Hands over each scalar's text in row-major order, checking the nesting against the shape. */
  public static void forEachScalar(Instruction constant, Consumer<String> scalar) {
    var cursor =
        new TextCursor(
            constant.literal(),
            new Position(constant.position().file(), constant.position().line(), 0),
            "the value of " + constant);
    try {
      read(cursor, constant.shape(), scalar);
      cursor.expectEnd();
    } catch (InvalidInputException fault) {
      throw new InvalidInputException(
          constant.position(),
          fault.reason() + "; its shape is " + constant.shape().withoutLayout());
    }
  }

  private static void read(TextCursor cursor, Shape shape, Consumer<String> scalar) {
    switch (shape) {
      // XLA also takes a lone scalar for an array of any shape.
      case ArrayShape array -> read(cursor, array, cursor.peek() == '{' ? 0 : array.rank(), scalar);
      case TupleShape(List<Shape> elements) -> {
        cursor.expect("(");
        for (int i = 0; i < elements.size(); i++) {
          if (i > 0) {
            cursor.expect(",");
          }
          read(cursor, elements.get(i), scalar);
        }
        cursor.expect(")");
      }
    }
  }

  private static void read(
      TextCursor cursor, ArrayShape shape, int dimension, Consumer<String> scalar) {
    if (dimension == shape.rank()) {
      if (cursor.peek() == '{') {
        throw cursor.expected("a scalar");
      }
      String text = cursor.value();
      // A NaN may carry its payload.
      scalar.accept(text.endsWith("nan") && cursor.peek() == '(' ? text + cursor.value() : text);
      return;
    }
    cursor.expect("{");
    long count = 0;
    for (; !cursor.accept("}"); count++) {
      read(cursor, shape, dimension + 1, scalar);
      cursor.accept(",");
    }
    if (count != shape.dimensions().get(dimension)) {
      throw cursor.fault(
          "expected "
              + Units.count(shape.dimensions().get(dimension), "element")
              + ", but found "
              + count);
    }
  }
}
