package dev.dovetail.hlo.text;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Layout;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.shape.ShapeRules;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The shape that XLA gives an instruction written without one: by rule, with XLA's layout. */
final class OmittedShapes {
  private OmittedShapes() {}

  static Shape infer(Instruction instruction, List<Shape> operands, List<Computation> callees) {
    Shape shape =
        ShapeRules.infer(instruction, operands, callees)
            .filter(_ -> instruction.opcode() != Opcode.CONVERT)
            .orElseThrow(() ->
                new InvalidInputException(
                    instruction.position(),
                    instruction + " needs a shape before '" + instruction.opcodeText() + "'"));
    return instruction.opcode() == Opcode.TRANSPOSE
        ? transposed(instruction, (ArrayShape) operands.getFirst(), (ArrayShape) shape)
        : shape;
  }

  /** The data stays where it is, so the layout is permuted with the dimensions. */
  private static Shape transposed(Instruction transpose, ArrayShape operand, ArrayShape result) {
    List<Integer> order = Keys.DIMENSIONS.of(transpose).stream().map(Long::intValue).toList();
    Layout layout =
        operand
            .layout()
            .orElseGet(() ->
                new Layout(IntStream.range(0, operand.rank()).boxed().toList().reversed(), ""));
    return new ArrayShape(
        result.type(),
        result.dimensions(),
        operand.dynamicDimensions().stream().map(order::indexOf).collect(Collectors.toSet()),
        Optional.of(
                new Layout(
                    layout.minorToMajor().stream().map(order::indexOf).toList(), layout.details()))
            .filter(_ -> operand.rank() > 0),
        false);
  }
}
