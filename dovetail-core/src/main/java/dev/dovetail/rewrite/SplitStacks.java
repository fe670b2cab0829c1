package dev.dovetail.rewrite;

import static java.util.Objects.requireNonNull;

import dev.dovetail.analysis.Forwarding.Leaf;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.rewrite.Stacks.Stack;
import dev.dovetail.rewrite.Stacks.Step;
import dev.dovetail.rewrite.TileAccesses.Access;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps what an unrolled loop saves in the arrays where it was made, and not in a stack.
 *
 * <pre>
 * s0 = broadcast(0)
 * s1 = dynamic-update-slice(s0, a, 0)
 * s2 = dynamic-update-slice(s1, b, 1)     =&gt;     g(b)
 * g(dynamic-slice(s2, 1))                        g(a)
 * g(dynamic-slice(s2, 0))
 * </pre>
 *
 * Each move in or out becomes a copy, and {@link Tidying} keeps only those of arrays that something
 * overwrites.
 */
public final class SplitStacks implements Pass {
  /** The kernels that have one body, and lose the same operands, go on sharing a body. */
  private record Variant(Computation body, List<Integer> operands) {}

  @Override
  public Stream<Candidate> propose(Plan plan) {
    Map<Computation, List<Stack>> found = new LinkedHashMap<>();
    for (Block block : plan.blocks()) {
      found.put(block.computation(), Stacks.in(plan.module(), block.computation()));
    }
    found.values().removeIf(List::isEmpty);
    if (found.isEmpty()) {
      return Stream.empty();
    }
    var editor = new ModuleEditor(plan.module());
    found.forEach((computation, stacks) -> split(editor, computation, stacks));
    List<Stack> all = found.values().stream().flatMap(List::stream).toList();
    return Stream.of(
        new Candidate(
            Tidying.ofCopies(
                editor.result(),
                found.keySet().stream().map(Computation::name).collect(Collectors.toSet())),
            "Split "
                + Units.count(all.size(), "stack")
                + " of "
                + Units.bytes(all.stream().mapToLong(Stack::bytes).sum())
                + " into an array for each iteration."));
  }

  private static void split(ModuleEditor editor, Computation computation, List<Stack> stacks) {
    ComputationEditor caller = editor.edit(computation.name());
    var drafts = new HashMap<Variant, KernelDraft>();
    var tiles = new HashMap<Leaf, Instruction>();
    for (List<Step> steps : Stacks.byKernel(stacks)) {
      List<Access> accesses = steps.stream().map(Step::access).toList();
      KernelSite kernel = accesses.getFirst().kernel();
      String issuer = computation.instruction(kernel.issueId()).name();
      var operands = new ArrayList<>(caller.get(issuer).operands());
      var views = new ArrayList<Instruction>();
      for (Step step : steps) {
        for (int i = 0; i < step.sources().size(); i++) {
          Instruction tile = requireNonNull(tiles.get(step.sources().get(i).result()));
          Instruction slice = kernel.body().instruction(step.access().slicing().sliceIds().get(i));
          operands.add(Kernels.viewed(editor, tile, slice.shape(), views).name());
        }
      }
      caller.insertBefore(issuer, views);
      List<Instruction> outputs =
          drafts
              .computeIfAbsent(
                  new Variant(kernel.body(), accesses.stream().map(Access::operand).toList()),
                  _ -> draft(editor, accesses))
              .replace(
                  kernel,
                  computation,
                  kernel.issueId() == kernel.resultId() ? issuer : kernel.newName(editor),
                  operands,
                  false);
      for (Access access : accesses) {
        if (access.written().isPresent()) {
          tiles.put(access.result(), outputs.get(access.slicing().output()));
        }
      }
    }
    caller.removeDeadCode();
  }

  /** Each slice becomes a further parameter, and each update gives only what it would write. */
  private static KernelDraft draft(ModuleEditor editor, List<Access> accesses) {
    KernelSite kernel = accesses.getFirst().kernel();
    Computation body = kernel.body();
    var instructions = new ArrayList<>(body.instructions());
    var outputs = new ArrayList<>(kernel.outputs());
    int parameters = body.parameterCount();
    for (Access access : accesses) {
      for (int id : access.slicing().sliceIds()) {
        Instruction slice = body.instruction(id);
        instructions.set(id, Instruction.parameter(slice.name(), slice.shape(), parameters++));
      }
      if (access.written().isPresent()) {
        outputs.set(
            access.slicing().output(),
            body.instruction(access.slicing().updateId()).operands().get(1));
      }
    }
    return new KernelDraft(editor, kernel, instructions, outputs);
  }
}
