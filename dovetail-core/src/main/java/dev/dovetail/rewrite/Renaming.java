package dev.dovetail.rewrite;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Points instructions at what has replaced their operands. */
final class Renaming {
  private Renaming() {}

  static Instruction uses(Instruction instruction, Map<String, String> renamed) {
    UnaryOperator<String> current = name -> renamed.getOrDefault(name, name);
    return renamed.isEmpty()
        ? instruction
        : instruction
            .withOperands(instruction.operands().stream().map(current).toList())
            .withControlPredecessors(
                instruction.controlPredecessors().stream().map(current).toList());
  }

  /** A computation with other instructions, and a root that follows these changes of name. */
  static Computation root(
      Computation computation, List<Instruction> instructions, Map<String, String> renamed) {
    return computation.withInstructions(
        instructions, renamed.getOrDefault(computation.root().name(), computation.root().name()));
  }
}
