package dev.dovetail.hlo.shape;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.view.Faults;
import java.util.List;

/** Whether two shapes have the same structure, dimensions and element types. Layouts may differ. */
public final class ShapeMatch {
  private ShapeMatch() {}

  public static boolean holds(Shape expected, Shape found) {
    if (expected instanceof ArrayShape array) {
      return found instanceof ArrayShape other
          && array.hasSameDimensions(other)
          && hasSameType(array, other);
    }
    List<Shape> elements = ((TupleShape) expected).elements();
    if (!(found instanceof TupleShape(List<Shape> others)) || others.size() != elements.size()) {
      return false;
    }
    for (int i = 0; i < elements.size(); i++) {
      if (!holds(elements.get(i), others.get(i))) {
        return false;
      }
    }
    return true;
  }

  /** Compilers that tile their layouts also let one operation mix the widths of floats. */
  static boolean hasSameType(ArrayShape one, ArrayShape other) {
    return one.type() == other.type()
        || (one.type().isFloatingPoint()
            && other.type().isFloatingPoint()
            && (isTiled(one) || isTiled(other)));
  }

  private static boolean isTiled(ArrayShape shape) {
    return shape.layout().filter(layout -> layout.details().contains("T(")).isPresent();
  }

  /** Faults the instruction unless the shapes match. */
  public static void require(Instruction instruction, String what, Shape expected, Shape found) {
    if (!holds(expected, found)) {
      throw Faults.of(
          instruction,
          "expected %s to be %s, but it is %s"
              .formatted(what, expected.withoutLayout(), found.withoutLayout()));
    }
  }
}
