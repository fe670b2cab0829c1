package dev.dovetail.gate.symbolic;

import dev.dovetail.collective.Collectives;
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
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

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
          entry.buffers[leafOf(donation)],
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

  /**
   * The arrays that share a buffer although XLA's own copy insertion would have kept them apart: a
   * constant with anything, a result with another or with an argument that is not donated, and any
   * of these with an array that is registered with NCCL.
   */
  SequencedMap<Object, String> missingCopies() {
    int[] definers = new int[count];
    var constants = new LinkedHashMap<Instruction, int[]>();
    for (Activation each : all) {
      for (int id = 0; id < each.computation.size(); id++) {
        Opcode opcode = each.computation.instruction(id).opcode();
        boolean defines = opcode == Opcode.PARAMETER ? each.equals(entry) : !opcode.isControlFlow();
        for (int leaf = each.leaves.first(id); defines && leaf < each.leaves.end(id); leaf++) {
          definers[each.buffers[leaf]] +=
              each.leaves.source(leaf) < 0 && !each.leaves.isEmpty(leaf) ? 1 : 0;
        }
        if (opcode == Opcode.CONSTANT) {
          constants.merge(
              each.computation.instruction(id),
              Expressions.select(each.buffers, each.leaves.of(id)),
              (some, more) -> IntStream.concat(IntStream.of(some), IntStream.of(more)).toArray());
        }
      }
    }
    var missing = new LinkedHashMap<Object, String>();
    var taken = new BitSet();
    constants.forEach((constant, buffers) -> {
      IntStream.of(buffers).forEach(taken::set);
      if (IntStream.of(buffers).anyMatch(buffer -> definers[buffer] > 1)) {
        missing.put(constant.name(), "the constant " + constant + " would be overwritten");
      }
    });
    IntStream.of(keptArguments()).forEach(leaf -> taken.set(entry.buffers[leaf]));
    int[] results = inPlace ? entry.leaves.ofRoot() : new int[0];
    for (int number = 0; number < results.length; number++) {
      if (taken.get(entry.buffers[results[number]]) && !entry.leaves.isEmpty(results[number])) {
        missing.put(number, "result " + number + " would have no buffer of its own");
      }
      taken.set(entry.buffers[results[number]]);
    }
    if (inPlace) {
      IntStream.of(entry.leaves.ofParameters()).forEach(leaf -> taken.set(entry.buffers[leaf]));
      all.forEach(each -> noteRegistered(each, taken, missing));
    }
    return missing;
  }

  /**
   * Notes the operations that may need registered memory and have a buffer from outside. One such
   * in the given module shows that XLA allows that for its kind.
   */
  private void noteRegistered(Activation here, BitSet outside, Map<Object, String> missing) {
    for (int id = 0; id < here.computation.size(); id++) {
      Instruction issuer = here.computation.instruction(id);
      if (!Collectives.mayRegisterBuffers(module, issuer)) {
        continue;
      }
      Instruction work = AsyncOps.work(module, issuer);
      for (boolean writes : List.of(false, true)) {
        int[] arrays =
            !writes
                ? here.leaves.ofOperands(id)
                : issuer.opcode().isStart() ? here.leaves.producedBy(id) : here.leaves.of(id);
        if (IntStream.of(arrays)
            .anyMatch(leaf -> !here.leaves.isEmpty(leaf) && outside.get(here.buffers[leaf]))) {
          missing.putIfAbsent(
              List.of(work.opcode(), work.customCallTarget(), writes),
              issuer
                  + " may need registered memory, but would share a buffer with an argument, a"
                  + " result or a constant");
        }
      }
    }
  }

  /** The entry's arrays that hold the arguments which are not donated. */
  int[] keptArguments() {
    var donated = new BitSet();
    Alias.donations(module).forEach(donation -> donated.set(leafOf(donation)));
    return IntStream.of(entry.leaves.ofParameters()).filter(leaf -> !donated.get(leaf)).toArray();
  }

  private int leafOf(Alias donation) {
    return entry.leaves.first(module.entry().parameterId(donation.input())) + donation.inputLeaf();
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
        for (Overwrites.Overwrite overwrite : overwrites.of(computation, id)) {
          Alias alias = overwrite.alias();
          update(
              here,
              here.leaves.first(id) + alias.resultLeaf(),
              here.leaves.ofOperand(id, alias.input())[alias.inputLeaf()],
              overwrite.isSafe());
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
      for (Overwrites.Overwrite overwrite : overwrites.of(wrapped, wrapped.rootId())) {
        Alias alias = overwrite.alias();
        int input =
            wrapped
                .instruction(wrapped.operandId(wrapped.rootId(), alias.input()))
                .parameterNumber();
        update(
            here,
            produced[alias.resultLeaf()],
            here.leaves.ofOperand(id, input)[alias.inputLeaf()],
            overwrite.isSafe());
      }
    }
    boolean reduces = wrapped.root().opcode() == Opcode.ALL_REDUCE;
    if (inPlace || reduces) {
      for (Alias alias : Alias.declared(start, here.computation.operandShapes(id))) {
        int result = here.leaves.first(id) + alias.resultLeaf();
        boolean overItsOwn =
            reduces && alias.input() < produced.length && produced[alias.input()] == result;
        update(
            here, result, here.leaves.ofOperand(id, alias.input())[alias.inputLeaf()], overItsOwn);
      }
    }
  }

  private void update(Activation here, int result, int operand, boolean isSafe) {
    if (isSafe) {
      here.updates.add(List.of(result, operand));
    }
    shared.union(here.buffers[result], here.buffers[operand]);
  }

  private void join(Activation one, int[] ones, Activation other, int[] others) {
    for (int i = 0; i < ones.length; i++) {
      shared.union(one.buffers[ones[i]], other.buffers[others[i]]);
    }
  }
}
