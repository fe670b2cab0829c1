package dev.dovetail.rewrite;

import dev.dovetail.hlo.Instruction;
import java.util.List;
import java.util.stream.Stream;

/** Carries control edges over to the instructions that take the place of others. */
final class ControlEdges {
  private ControlEdges() {}

  /** An instruction that also waits for these. */
  static Instruction after(Instruction instruction, List<String> earlier) {
    return earlier.isEmpty()
        ? instruction
        : instruction.withControlPredecessors(
            Stream.concat(instruction.controlPredecessors().stream(), earlier.stream())
                .distinct()
                .toList());
  }
}
