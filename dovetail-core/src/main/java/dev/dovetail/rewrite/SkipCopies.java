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
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.memory.BufferUse;
import dev.dovetail.plan.Plan;
import dev.dovetail.rewrite.Uses.Use;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Lets a product write beside its addend, and not over a copy of it.
 *
 * <pre>
 * c = copy(x)
 * y = a * b + c, in place       =&gt;       y = a * b + x
 * </pre>
 *
 * XLA chooses the form in place before it knows that something else reads {@code x}. For cuBLASLt
 * both forms are the same work.
 */
public final class SkipCopies implements Pass {
  private static final String PRODUCT = "__cublas$lt$matmul";

  private record Skip(Computation computation, int copyId, int productId) {}

  @Override
  public Stream<Candidate> propose(Plan plan) {
    List<Skip> skips =
        plan.blocks().stream()
            .flatMap(block -> find(plan.module(), block.computation()).stream())
            .toList();
    if (skips.isEmpty()) {
      return Stream.empty();
    }
    var editor = new ModuleEditor(plan.module());
    long bytes = 0;
    for (Skip skip : skips) {
      ComputationEditor caller = editor.edit(skip.computation.name());
      Instruction copy = caller.get(skip.computation.instruction(skip.copyId).name());
      Instruction product = caller.get(skip.computation.instruction(skip.productId).name());
      caller.update(
          ControlEdges.after(
              Keys.OUTPUT_TO_OPERAND_ALIASING.remove(product), copy.controlPredecessors()));
      caller.replaceWithExisting(copy.name(), copy.operands().getFirst());
      bytes += copy.shape().byteSize();
    }
    return Stream.of(
        new Candidate(
            editor.result(),
            "Spared "
                + Units.count(skips.size(), "product")
                + " a copy of the addend, "
                + Units.bytes(bytes)
                + " in all."));
  }

  private static List<Skip> find(HloModule module, Computation computation) {
    var uses = new Uses();
    var skips = new ArrayList<Skip>();
    for (int id = 0; id < computation.size(); id++) {
      Instruction copy = computation.instruction(id);
      if (copy.opcode() == Opcode.COPY
          && copy.shape() instanceof ArrayShape
          && copy.shape().equals(computation.operandShapes(id).getFirst())) {
        List<Use> readers = uses.of(computation, new Leaf(id, 0), Set.of(Forwarding.SAME_BUFFER));
        if (readers.size() == 1 && isAddendInPlace(computation, readers.getFirst())) {
          skips.add(new Skip(computation, id, readers.getFirst().userId()));
        }
      }
    }
    if (!skips.isEmpty()) {
      var buffers = new BufferUse(module, computation);
      skips.removeIf(skip -> !buffers.lasts(computation.operandId(skip.copyId, 0)));
    }
    return skips;
  }

  private static boolean isAddendInPlace(Computation computation, Use use) {
    return !use.isReturned()
        && computation.instruction(use.userId()).customCallTarget().equals(PRODUCT)
        && Alias.declared(
                computation.instruction(use.userId()), computation.operandShapes(use.userId()))
            .equals(List.of(new Alias(0, use.operand(), 0)));
  }
}
