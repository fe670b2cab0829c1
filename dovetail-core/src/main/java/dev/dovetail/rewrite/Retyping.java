package dev.dovetail.rewrite;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.memory.BufferUse;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Hands the narrower types of some arrays on to what moves them, and drops the converts where they
 * arrive. Nothing else may read those arrays.
 */
final class Retyping {
  private Retyping() {}

  /** Follows up the edits that have changed the types of these instructions of a computation. */
  static void after(ModuleEditor editor, Computation computation, BitSet changedIds, Uses uses) {
    ComputationEditor caller = editor.edit(computation.name());
    var buffers = new BufferUse(editor.original(), computation);
    var changed = (BitSet) changedIds.clone();
    for (int id = changed.nextSetBit(0); id < computation.size(); id++) {
      if (changed.get(id) || IntStream.of(computation.operandIds(id)).noneMatch(changed::get)) {
        continue;
      }
      Instruction old = caller.get(computation.instruction(id).name());
      List<Shape> operands = old.operands().stream().map(name -> caller.get(name).shape()).toList();
      if (old.opcode() != Opcode.FUSION && old.opcode() != Opcode.CONVERT) {
        Instruction now = on(old, operands);
        caller.update(now);
        changed.set(id, !now.shape().equals(old.shape()));
        continue;
      }
      KernelSite kernel = KernelSite.at(editor.original(), computation, id, uses).orElseThrow();
      List<Instruction> body = on(kernel.body(), operands);
      changed.set(id, !body.get(kernel.body().rootId()).shape().equals(old.shape()));
      new KernelDraft(editor, kernel, body, kernel.outputs())
          .replace(
              kernel, computation, kernel.newName(editor), old.operands(), buffers.isOnlyRead(id));
    }
  }

  private static List<Instruction> on(Computation body, List<Shape> parameters) {
    var made = new ArrayList<Instruction>();
    for (int id = 0; id < body.size(); id++) {
      Instruction old = body.instruction(id);
      List<Shape> operands =
          IntStream.of(body.operandIds(id)).mapToObj(operand -> made.get(operand).shape()).toList();
      if (old.opcode() == Opcode.PARAMETER) {
        made.add(old.withOperation(old.opcodeText(), parameters.get(old.parameterNumber())));
      } else {
        made.add(operands.equals(body.operandShapes(id)) ? old : on(old, operands));
      }
    }
    return made;
  }

  private static Instruction on(Instruction old, List<Shape> operands) {
    return switch (old.opcode()) {
      case CONVERT -> old.withOperation(Opcode.BITCAST.text(), old.shape());
      case TUPLE -> old.withOperation(old.opcodeText(), new TupleShape(operands));
      case GET_TUPLE_ELEMENT ->
          old.withOperation(
              old.opcodeText(),
              ((TupleShape) operands.getFirst()).elements().get(Keys.INDEX.of(old)));
      default ->
          old.withOperation(
              old.opcodeText(),
              ((ArrayShape) old.shape()).withType(((ArrayShape) operands.getFirst()).type()));
    };
  }
}
