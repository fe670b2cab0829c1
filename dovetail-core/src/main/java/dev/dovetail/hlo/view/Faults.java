package dev.dovetail.hlo.view;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.Instruction;
import java.util.function.Supplier;

/** Faults that name an instruction and its opcode, at its place. */
public final class Faults {
  private Faults() {}

  public static InvalidInputException of(Instruction instruction, String reason) {
    return new InvalidInputException(
        instruction.position(), instruction + " (" + instruction.opcodeText() + ") " + reason);
  }

  public static void require(boolean holds, Instruction instruction, Supplier<String> reason) {
    if (!holds) {
      throw of(instruction, reason.get());
    }
  }
}
