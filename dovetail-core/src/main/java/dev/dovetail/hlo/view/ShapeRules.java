package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.SliceAxis;
import java.util.List;
import java.util.Optional;

/** Replaced by {@code hlo.shape.ShapeRules} and {@code SliceAxis}. */
public final class ShapeRules {
  private ShapeRules() {}

  public static Optional<Shape> infer(
      Instruction instruction, List<Shape> operands, List<Computation> callees) {
    return dev.dovetail.hlo.shape.ShapeRules.infer(instruction, operands, callees);
  }

  public static List<long[]> sliceBounds(Instruction slice) {
    return SliceAxis.of(slice).stream()
        .map(axis -> new long[] {axis.start(), axis.limit(), axis.stride()})
        .toList();
  }
}
