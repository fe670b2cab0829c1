package dev.dovetail.rewrite;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.edit.ModuleEditor;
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

  /** A spacer, and a done that waits for it; see {@link Effects#isSpacer}. */
  static List<Instruction> spaced(Instruction done, ModuleEditor editor) {
    Instruction spacer = Instruction.of(editor.freshName("spacer"), TupleShape.of(), Opcode.TUPLE);
    return List.of(spacer, after(done, List.of(spacer.name())));
  }
}
