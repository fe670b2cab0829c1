package dev.dovetail.rewrite;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.FusionKind;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.Stage;
import java.util.ArrayList;
import java.util.List;

/** Makes the small instructions that passes add. */
final class Kernels {
  private Kernels() {}

  /** One operation as XLA's back end takes it: in a fusion, if the module is past that stage. */
  static Instruction of(ModuleEditor editor, Instruction plain, List<Shape> operands) {
    if (!Stage.updatesInPlace(editor.original())) {
      return plain;
    }
    String inner = editor.freshName(plain.opcodeText() + ".fused");
    var fused =
        new Computation(
            editor.freshName("fused_" + plain.opcodeText()),
            AsyncOps.onParameters(plain.withName(inner), operands, _ -> editor.freshName("param")),
            inner,
            List.of());
    editor.add(fused);
    Instruction fusion =
        Instruction.of(plain.name(), plain.shape(), Opcode.FUSION).withOperands(plain.operands());
    return creditedTo(
        plain, Keys.CALLS.set(Keys.FUSION_KIND.set(fusion, FusionKind.LOOP), fused.name()));
  }

  /** An instruction with the metadata of the one whose work it takes on. */
  static Instruction creditedTo(Instruction source, Instruction made) {
    return Keys.METADATA.find(source).map(text -> Keys.METADATA.set(made, text)).orElse(made);
  }

  static Instruction copy(ModuleEditor editor, Instruction array, Instruction source) {
    return creditedTo(
        source,
        Instruction.of(editor.freshName("copy.new"), array.shape(), Opcode.COPY, array.name()));
  }

  /** An array under a shape. A bitcast is appended if it has another. */
  static Instruction viewed(
      ModuleEditor editor, Instruction array, Shape shape, List<Instruction> out) {
    if (array.shape().equals(shape)) {
      return array;
    }
    out.add(Instruction.of(editor.freshName("bitcast.new"), shape, Opcode.BITCAST, array.name()));
    return out.getLast();
  }

  static Instruction tuple(ModuleEditor editor, List<Instruction> elements) {
    var shape = new TupleShape(elements.stream().map(Instruction::shape).toList());
    return Instruction.of(editor.freshName("tuple.new"), shape, Opcode.TUPLE)
        .withOperands(elements.stream().map(Instruction::name).toList());
  }

  static Instruction element(ModuleEditor editor, Instruction tuple, int index) {
    Shape shape = ((TupleShape) tuple.shape()).elements().get(index);
    return Keys.INDEX.set(
        Instruction.of(
            editor.freshName("element.new"), shape, Opcode.GET_TUPLE_ELEMENT, tuple.name()),
        index);
  }

  static Instruction withOperand(Instruction user, int index, String operand) {
    var operands = new ArrayList<>(user.operands());
    operands.set(index, operand);
    return user.withOperands(operands);
  }
}
