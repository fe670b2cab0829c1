package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Instruction;
import java.util.Optional;

/** The names that an instruction's metadata holds. */
public final class OpNames {
  private OpNames() {}

  /** The user's framework's, such as {@code jit(step)/dot_general}; empty if there is none. */
  public static String of(Instruction instruction) {
    return field(instruction, "op_name").orElse("");
  }

  /** Its name when XLA scheduled it. A collective that was then made plain had its start's. */
  public static String whenScheduled(Instruction instruction) {
    return field(instruction, "scheduling_name")
        .filter(name -> name.matches("[\\w.-]+"))
        .orElse(instruction.name());
  }

  private static Optional<String> field(Instruction instruction, String key) {
    return instruction
        .attribute("metadata")
        .filter(metadata -> metadata.value().contains(key + "="))
        .map(metadata -> metadata.asFields().get(key));
  }
}
