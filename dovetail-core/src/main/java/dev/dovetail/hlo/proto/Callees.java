package dev.dovetail.hlo.proto;

import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.util.Units;
import java.util.List;
import java.util.stream.IntStream;

/** A proto lists an instruction's callees, where text names each by its part. */
final class Callees {
  /** In the proto's order, which has a loop's body first. */
  private static final List<String> PARTS =
      List.of(
          "body",
          "condition",
          "select",
          "scatter",
          "true_computation",
          "false_computation",
          "branch_computations",
          "calls",
          "to_apply",
          "called_computations");

  private Callees() {}

  static List<Attribute> read(
      String opcode, List<String> callees, List<Shape> operands, Position position) {
    List<String> parts = parts(opcode, callees.size(), operands);
    if (parts.size() == 1 && parts.getFirst().endsWith("computations")) {
      return List.of(
          new Attribute(parts.getFirst(), "{%" + String.join(", %", callees) + "}", position));
    }
    if (parts.size() != callees.size()) {
      throw new IllegalArgumentException(
          "it calls " + Units.count(callees.size(), "computation") + ", but needs " + parts.size());
    }
    List<Attribute> attributes =
        IntStream.range(0, parts.size())
            .mapToObj(i -> new Attribute(parts.get(i), "%" + callees.get(i), position))
            .toList();
    return opcode.equals("while") ? attributes.reversed() : attributes;
  }

  /** The names of the callees, in the proto's order. */
  static List<String> of(Instruction instruction) {
    return instruction.calledComputations().size() < 2
        ? instruction.calledComputations()
        : PARTS.stream()
            .flatMap(part -> instruction.attribute(part).stream())
            .flatMap(part -> part.asNames().stream())
            .toList();
  }

  private static List<String> parts(String opcode, int count, List<Shape> operands) {
    return switch (opcode) {
      case "while" -> List.of("body", "condition");
      case "select-and-scatter" -> List.of("select", "scatter");
      case "fusion", "async-start", "async-update", "async-done" -> List.of("calls");
      case "conditional" ->
          !operands.isEmpty()
                  && operands.getFirst() instanceof ArrayShape choice
                  && choice.type() == ElementType.PRED
              ? List.of("true_computation", "false_computation")
              : List.of("branch_computations");
      default ->
          List.of(count == 1 && !opcode.equals("custom-call") ? "to_apply" : "called_computations");
    };
  }
}
