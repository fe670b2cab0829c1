package dev.dovetail.rewrite;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.analysis.Forwarding.Leaf;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.BackendConfig;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.view.LibraryCall;
import dev.dovetail.plan.Plan;
import dev.dovetail.rewrite.Uses.Use;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Leaves an array unfilled if all of it is overwritten before anything reads it.
 *
 * <pre>
 * s = broadcast(0)                                 s = custom-call(), "AllocateBuffer"
 * n times { s = update(s, f(i), i) }       =&gt;      n times { s = update(s, f(i), i) }
 * </pre>
 *
 * The loop may be rolled, unrolled, or partly both. Only XLA's back end for GPUs has that call.
 */
public final class SkipFills implements Pass {
  @Override
  public Stream<Candidate> propose(Plan plan) {
    HloModule module = plan.module();
    if (plan.blocks().stream()
        .flatMap(block -> block.computation().instructions().stream())
        .noneMatch(
            each -> BackendConfig.isForGpu(each) || LibraryCall.of(each) == LibraryCall.ALLOCATE)) {
      return Stream.empty();
    }
    var found = new LinkedHashMap<Computation, List<Use>>();
    plan.blocks()
        .forEach(block -> found.put(block.computation(), needless(module, block.computation())));
    found.values().removeIf(List::isEmpty);
    if (found.isEmpty()) {
      return Stream.empty();
    }
    var editor = new ModuleEditor(module);
    var skipped = new ArrayList<Shape>();
    found.forEach((computation, fills) -> {
      fills.forEach(fill -> skipped.add(allocate(editor, computation, fill)));
      dropUnusedOutputs(editor, computation, fills);
      editor.edit(computation.name()).removeDeadCode();
    });
    return Stream.of(
        new Candidate(
            editor.result(),
            "Left "
                + Units.count(skipped.size(), "array")
                + " of "
                + Units.bytes(skipped.stream().mapToLong(Shape::byteSize).sum())
                + " unfilled, as every element is overwritten."));
  }

  /** The operands that are fills, and that could hold anything. */
  private static List<Use> needless(HloModule module, Computation computation) {
    var uses = new Uses();
    var accesses = new TileAccesses(module, uses);
    var integers = new KnownIntegers(module, computation);
    var found = new ArrayList<Use>();
    for (int id = 0; id < computation.size(); id++) {
      Instruction user = computation.instruction(id);
      if (user.opcode() != Opcode.TUPLE && !accesses.updates(user)) {
        continue;
      }
      for (int operand = 0; operand < user.operands().size(); operand++) {
        int arrayId = computation.operandId(id, operand);
        var use = new Use(id, operand, 0);
        if (computation.instruction(arrayId).shape() instanceof ArrayShape array
            && array.rank() > 0
            && Fills.constantOf(module, computation, new Leaf(arrayId, 0)).isPresent()
            && Coverage.isComplete(module, computation, use, integers, uses, accesses)) {
          found.add(use);
        }
      }
    }
    return found;
  }

  private static Shape allocate(ModuleEditor editor, Computation computation, Use use) {
    ComputationEditor caller = editor.edit(computation.name());
    Instruction user = caller.get(computation.instruction(use.userId()).name());
    Instruction fill = computation.instruction(computation.operandId(use.userId(), use.operand()));
    Instruction allocation =
        Keys.CUSTOM_CALL_TARGET.set(
            Instruction.of(editor.freshName("unfilled.new"), fill.shape(), Opcode.CUSTOM_CALL),
            LibraryCall.ALLOCATE_TARGET);
    caller.insertBefore(user.name(), List.of(Kernels.creditedTo(fill, allocation)));
    caller.update(Kernels.withOperand(user, use.operand(), allocation.name()));
    return fill.shape();
  }

  /** A fusion that gives several arrays goes on giving those that are still needed. */
  private static void dropUnusedOutputs(
      ModuleEditor editor, Computation computation, List<Use> skipped) {
    var uses = new Uses();
    var gone = Set.copyOf(skipped);
    var fusionIds = new BitSet();
    for (Use use : skipped) {
      var at = new Leaf(computation.operandId(use.userId(), use.operand()), 0);
      while (Forwarding.of(computation.instruction(at.id())) != Forwarding.NONE) {
        at = Forwarding.source(computation, at);
      }
      fusionIds.set(at.id());
    }
    Set<Forwarding> names =
        EnumSet.of(Forwarding.ELEMENT, Forwarding.SAME_BUFFER, Forwarding.SAME_VALUE);
    for (int id : fusionIds.stream().toArray()) {
      KernelSite.at(editor.original(), computation, id, uses)
          .filter(kernel -> kernel.outputs().size() > 1)
          .filter(kernel -> kernel.outputs().size() == kernel.operation().shape().leafCount())
          .filter(kernel -> !Keys.OUTPUT_TO_OPERAND_ALIASING.isIn(kernel.operation()))
          .ifPresent(kernel ->
              keep(
                  editor,
                  computation,
                  kernel,
                  output -> !gone.containsAll(uses.of(computation, new Leaf(id, output), names)),
                  uses));
    }
  }

  private static void keep(
      ModuleEditor editor,
      Computation computation,
      KernelSite kernel,
      IntPredicate isNeeded,
      Uses uses) {
    int[] kept = IntStream.range(0, kernel.outputs().size()).filter(isNeeded).toArray();
    List<Use> takers = uses.of(computation, new Leaf(kernel.resultId(), 0), Set.of());
    if (kept.length == 0
        || kept.length == kernel.outputs().size()
        || !uses.onlyTakeElements(computation, kernel.resultId())) {
      return;
    }
    ComputationEditor caller = editor.edit(computation.name());
    List<Instruction> arrays =
        new KernelDraft(
                editor,
                kernel,
                kernel.body().instructions(),
                IntStream.of(kept).mapToObj(kernel.outputs()::get).toList())
            .replace(
                kernel,
                computation,
                kernel.newName(editor),
                caller.get(kernel.operation().name()).operands(),
                false);
    for (Use taker : takers) {
      Instruction element = computation.instruction(taker.userId());
      int position = Arrays.binarySearch(kept, Keys.INDEX.of(element));
      if (position >= 0) {
        caller.replaceWithExisting(element.name(), arrays.get(position).name());
      }
    }
  }
}
