package dev.dovetail.rewrite;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.analysis.Forwarding.Leaf;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Converts an operand of a collective, at no pass over memory where its maker can do that. */
final class Converts {
  private Converts() {}

  /**
   * Adds the conversion, and returns what gives the converted operand.
   *
   * @param model a convert to the type that is wanted
   * @param retyped the fusions that are about to change in another way
   */
  static Instruction ahead(
      ModuleEditor editor,
      CollectiveSite site,
      int operand,
      Instruction model,
      BitSet retyped,
      Uses uses) {
    Computation computation = site.computation();
    ComputationEditor caller = editor.edit(computation.name());
    Instruction issuer = caller.get(site.issuer().name());
    var wide = (ArrayShape) site.operandShapes().get(operand);
    var added = new ArrayList<Instruction>();
    Optional<KernelSite> maker =
        soleMaker(editor.original(), site, operand, uses)
            .filter(kernel -> !retyped.get(kernel.issueId()));
    Instruction narrow;
    if (maker.isPresent()) {
      Computation body = maker.get().body();
      Instruction convert =
          like(model, body.root().name(), (ArrayShape) body.root().shape(), editor);
      narrow =
          new KernelDraft(
                  editor,
                  maker.get(),
                  Stream.concat(body.instructions().stream(), Stream.of(convert)).toList(),
                  List.of(convert.name()))
              .replace(
                  maker.get(),
                  computation,
                  maker.get().newName(editor),
                  caller.get(maker.get().operation().name()).operands(),
                  false)
              .getFirst();
    } else {
      narrow =
          Kernels.of(
              editor, like(model, issuer.operands().get(operand), wide, editor), List.of(wide));
      added.add(ControlEdges.after(narrow, issuer.controlPredecessors()));
    }
    Instruction result =
        Kernels.viewed(editor, narrow, wide.withType(((ArrayShape) model.shape()).type()), added);
    caller.insertBefore(issuer.name(), added);
    return result;
  }

  private static Instruction like(
      Instruction model, String operand, ArrayShape shape, ModuleEditor editor) {
    ArrayShape result = shape.withType(((ArrayShape) model.shape()).type());
    return Kernels.creditedTo(
        model, Instruction.of(editor.freshName("convert.new"), result, Opcode.CONVERT, operand));
  }

  /** The fusion that makes an operand and serves nothing else, if a convert may follow its root. */
  private static Optional<KernelSite> soleMaker(
      HloModule module, CollectiveSite site, int operand, Uses uses) {
    Computation computation = site.computation();
    int id = computation.operandId(site.issueId(), operand);
    while (computation.instruction(id).opcode() == Opcode.BITCAST) {
      id = computation.operandId(id, 0);
    }
    Instruction maker = computation.instruction(id);
    boolean isSole =
        uses.of(computation, new Leaf(id, 0), Set.of(Forwarding.SAME_BUFFER))
            .equals(List.of(new Uses.Use(site.issueId(), operand, 0)));
    return isSole && KernelSite.isGenerated(maker) && !Keys.OUTPUT_TO_OPERAND_ALIASING.isIn(maker)
        ? KernelSite.at(module, computation, id, uses)
            .filter(
                kernel -> kernel.body().instructions().stream().allMatch(Converts::takesEpilogue))
        : Optional.empty();
  }

  /** Reductions and updates in place have code of their own, which another root could change. */
  private static boolean takesEpilogue(Instruction instruction) {
    return switch (instruction.opcode()) {
      case PARAMETER,
          CONSTANT,
          IOTA,
          BITCAST,
          RESHAPE,
          TRANSPOSE,
          BROADCAST,
          SLICE,
          DYNAMIC_SLICE,
          GATHER,
          PAD,
          REVERSE,
          CONCATENATE ->
          instruction.shape() instanceof ArrayShape;
      default -> instruction.opcode().isElementwise();
    };
  }
}
