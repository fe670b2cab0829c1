package dev.dovetail.hlo.shape;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.view.Faults;
import dev.dovetail.util.Units;
import java.util.List;

/** Whether a caller and its callee agree. */
public final class Signatures {
  private Signatures() {}

  public static void requireArguments(
      Instruction caller, Computation callee, List<Shape> arguments) {
    Faults.require(
        arguments.size() == callee.parameterCount(),
        caller,
        () ->
            "passes %s to %s, which takes %d"
                .formatted(
                    Units.count(arguments.size(), "argument"), callee, callee.parameterCount()));
    for (int i = 0; i < arguments.size(); i++) {
      Shape parameter = callee.instruction(callee.parameterId(i)).shape();
      if (!ShapeMatch.holds(parameter, arguments.get(i))) {
        ShapeMatch.require(caller, "argument " + i + " of " + callee, parameter, arguments.get(i));
      }
    }
  }

  public static void requireResult(Instruction caller, Computation callee, Shape expected) {
    ShapeMatch.require(caller, "the result of " + callee, expected, callee.root().shape());
  }
}
