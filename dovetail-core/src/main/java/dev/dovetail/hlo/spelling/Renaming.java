package dev.dovetail.hlo.spelling;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import java.util.List;
import java.util.Map;

/** Follows changes of name to wherever the instructions are mentioned. */
public final class Renaming {
  private Renaming() {}

  /** A computation whose instructions have other names. */
  public static Computation apply(Computation computation, Map<String, String> renamed) {
    return renamed.isEmpty()
        ? computation
        : root(
            computation,
            computation.instructions().stream()
                .map(each -> uses(each, renamed).withName(current(each.name(), renamed)))
                .toList(),
            renamed);
  }

  /** An instruction that points at what has replaced its operands and control predecessors. */
  public static Instruction uses(Instruction instruction, Map<String, String> renamed) {
    return renamed.isEmpty()
        ? instruction
        : instruction
            .withOperands(current(instruction.operands(), renamed))
            .withControlPredecessors(current(instruction.controlPredecessors(), renamed));
  }

  /** A computation with other instructions, and a root that follows these changes of name. */
  public static Computation root(
      Computation computation, List<Instruction> instructions, Map<String, String> renamed) {
    return computation.withInstructions(instructions, current(computation.root().name(), renamed));
  }

  private static List<String> current(List<String> names, Map<String, String> renamed) {
    return names.stream().map(name -> current(name, renamed)).toList();
  }

  private static String current(String name, Map<String, String> renamed) {
    return renamed.getOrDefault(name, name);
  }
}
