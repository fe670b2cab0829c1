package dev.dovetail.hlo.spelling;

import dev.dovetail.hlo.Computation;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Gives instructions other names, wherever they are mentioned. */
public final class Renaming {
  private Renaming() {}

  public static Computation apply(Computation computation, Map<String, String> renamed) {
    if (renamed.isEmpty()) {
      return computation;
    }
    UnaryOperator<String> current = name -> renamed.getOrDefault(name, name);
    return computation.withInstructions(
        computation.instructions().stream()
            .map(each ->
                each.withName(current.apply(each.name()))
                    .withOperands(each.operands().stream().map(current).toList())
                    .withControlPredecessors(
                        each.controlPredecessors().stream().map(current).toList()))
            .toList(),
        current.apply(computation.root().name()));
  }
}
