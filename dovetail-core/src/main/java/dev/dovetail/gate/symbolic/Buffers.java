package dev.dovetail.gate.symbolic;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.Stage;
import dev.dovetail.util.UnionFind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * Gives the arrays of a module the buffers that XLA must: one for all that are named alike, updated
 * in place, donated, or the same part of a loop's state or of a conditional's result. XLA does that
 * even where two live values then collide, and so does this.
 */
final class Buffers {
  private static final int MAX_ARRAYS = 100_000_000;

  private final HloModule module;
  private final boolean inPlace;
  private final Function<Computation, Leaves> leaves;
  private final Overwrites overwrites;
  private final UnionFind shared = new UnionFind(History.COUNT);
  private final List<Activation> all = new ArrayList<>();
  private final Set<Computation> seen = new HashSet<>();
  private final Set<Computation> repeated = new HashSet<>();
  private final Activation entry;
  private int count = History.COUNT;

  Buffers(HloModule module, Function<Computation, Leaves> leaves) {
    this.module = module;
    this.leaves = leaves;
    inPlace = Stage.updatesInPlace(module);
    overwrites = new Overwrites(module, leaves);
    entry = activate(module.entry());
    for (Alias donation : inPlace ? Alias.donations(module) : List.<Alias>of()) {
      shared.union(
          entry
              .buffers[
              entry.leaves.first(module.entry().parameterId(donation.input()))
                  + donation.inputLeaf()],
          entry.buffers[entry.leaves.first(module.entry().rootId()) + donation.resultLeaf()]);
    }
    for (Activation each : all) {
      Arrays.setAll(each.buffers, leaf -> shared.find(each.buffers[leaf]));
    }
  }

  Activation entry() {
    return entry;
  }

  int count() {
    return count;
  }

  /** Whether a computation runs from more than one place. */
  boolean isShared(Computation computation) {
    return repeated.contains(computation);
  }

  private Activation activate(Computation computation) {
    var here = new Activation(computation, leaves.apply(computation));
    all.add(here);
    if (!seen.add(computation)) {
      repeated.add(computation);
    }
    if (count + here.buffers.length > MAX_ARRAYS) {
      throw new Unprovable("with its calls expanded, it has over " + MAX_ARRAYS + " arrays");
    }
    for (int leaf = 0; leaf < here.buffers.length; leaf++) {
      int source = here.leaves.source(leaf);
      here.buffers[leaf] = source >= 0 ? here.buffers[source] : shared.add();
      count += source >= 0 ? 0 : 1;
    }
    for (int id = 0; id < computation.size(); id++) {
      Instruction instruction = computation.instruction(id);
      if (instruction.opcode().isControlFlow()) {
        joinControlFlow(here, id);
      } else if (AsyncOps.isWrapped(instruction)) {
        joinAsync(here, id);
      } else if (inPlace && !Leaves.onlyNames(instruction.opcode())) {
        for (Alias alias : overwrites.of(computation, id)) {
          update(
              here,
              here.leaves.first(id) + alias.resultLeaf(),
              id,
              alias.input(),
              alias.inputLeaf());
        }
      }
    }
    return here;
  }

  private void joinControlFlow(Activation here, int id) {
    Instruction instruction = here.computation.instruction(id);
    List<Activation> callees = module.callees(instruction).stream().map(this::activate).toList();
    here.callees.put(id, callees);
    for (int i = 0; i < callees.size(); i++) {
      Activation callee = callees.get(i);
      int[] arguments =
          instruction.opcode() == Opcode.CONDITIONAL
              ? here.leaves.ofOperand(id, i + 1)
              : here.leaves.ofOperands(id);
      join(here, arguments, callee, callee.leaves.ofParameters());
      boolean isCondition = instruction.opcode() == Opcode.WHILE && i == 0;
      if (instruction.opcode() == Opcode.CALL || (inPlace && !isCondition)) {
        join(here, here.leaves.of(id), callee, callee.leaves.ofRoot());
      }
    }
    if (instruction.opcode() == Opcode.WHILE) {
      join(here, here.leaves.of(id), here, here.leaves.ofOperands(id));
    }
  }

  private void joinAsync(Activation here, int id) {
    Instruction start = here.computation.instruction(id);
    Computation wrapped = AsyncOps.wrappedComputation(module, start);
    if (wrapped.parameterCount() != start.operands().size()) {
      throw new Unprovable(start + " binds arrays after its start");
    }
    int[] produced = here.leaves.producedBy(id);
    if (AsyncOps.program(module, start).isPresent()) {
      Activation program = activate(wrapped);
      here.callees.put(id, List.of(program));
      join(here, here.leaves.ofOperands(id), program, program.leaves.ofParameters());
      join(here, produced, program, program.leaves.ofRoot());
    } else if (inPlace) {
      for (Alias alias : overwrites.of(wrapped, wrapped.rootId())) {
        int input =
            wrapped
                .instruction(wrapped.operandId(wrapped.rootId(), alias.input()))
                .parameterNumber();
        update(here, produced[alias.resultLeaf()], id, input, alias.inputLeaf());
      }
    }
    if (inPlace || wrapped.root().opcode() == Opcode.ALL_REDUCE) {
      for (Alias alias : Alias.declared(start, here.computation.operandShapes(id))) {
        update(
            here, here.leaves.first(id) + alias.resultLeaf(), id, alias.input(), alias.inputLeaf());
      }
    }
  }

  private void update(Activation here, int result, int id, int input, int inputLeaf) {
    int operand = here.leaves.first(here.computation.operandId(id, input)) + inputLeaf;
    here.updates.add(List.of(result, operand));
    join(here, new int[] {result}, here, new int[] {operand});
  }

  private void join(Activation one, int[] ones, Activation other, int[] others) {
    for (int i = 0; i < ones.length; i++) {
      shared.union(one.buffers[ones[i]], other.buffers[others[i]]);
    }
  }
}
