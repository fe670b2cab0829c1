package dev.dovetail.plan.follow;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.eval.IntArray;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.AsyncOps;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** The instructions that some loops and branches depend on. Nothing else has to be evaluated. */
final class Slice {
  private final HloModule module;
  private final Map<Computation, List<Need>> callers = new HashMap<>();
  private final Map<Computation, BitSet> needed = new HashMap<>();
  private final Set<Need> seen = new HashSet<>();
  private final Deque<Need> unvisited = new ArrayDeque<>();

  /** One array of an instruction's result. */
  private record Need(Computation computation, int id, int leaf) {}

  Slice(HloModule module) {
    this.module = module;
    for (Computation computation : module.computations()) {
      for (int id = 0; id < computation.size(); id++) {
        Instruction instruction = computation.instruction(id);
        if (instruction.opcode().isControlFlow()
            || instruction.opcode() == Opcode.FUSION
            || AsyncOps.isWrapped(instruction)) {
          var caller = new Need(computation, id, 0);
          module
              .callees(instruction)
              .forEach(
                  callee -> callers.computeIfAbsent(callee, _ -> new ArrayList<>()).add(caller));
        }
      }
    }
  }

  /** Adds all that decides a loop or a conditional. */
  void addDecider(Computation computation, int id) {
    decider(computation, id);
    while (!unvisited.isEmpty()) {
      visit(unvisited.remove());
    }
  }

  BitSet of(Computation computation) {
    return needed.computeIfAbsent(computation, _ -> new BitSet());
  }

  private void decider(Computation computation, int id) {
    Instruction instruction = computation.instruction(id);
    if (instruction.opcode() == Opcode.WHILE) {
      result(module.callees(instruction).getFirst(), 0);
    } else if (instruction.opcode() == Opcode.CONDITIONAL) {
      operand(computation, id, 0, 0);
    }
  }

  private void visit(Need need) {
    Computation computation = need.computation;
    Instruction instruction = computation.instruction(need.id);
    of(computation).set(need.id);
    Forwarding forwarding = Forwarding.of(instruction);
    if (forwarding != Forwarding.NONE) {
      Forwarding.Leaf source =
          Forwarding.source(computation, new Forwarding.Leaf(need.id, need.leaf));
      add(new Need(computation, source.id(), source.leaf()));
      return;
    }
    switch (instruction.opcode()) {
      case PARAMETER ->
          callers.getOrDefault(computation, List.of()).forEach(caller -> argument(caller, need));
      case ASYNC_DONE, COPY_DONE -> {
        int start = AsyncOps.startOf(computation, need.id);
        if (start >= 0) {
          add(new Need(computation, start, need.leaf));
        }
      }
      // A start's leaves are counted as its result's.
      case COPY_START ->
          operand(
              computation,
              need.id,
              0,
              need.leaf % computation.operandShapes(need.id).getFirst().leafCount());
      case ASYNC_START -> {
        Computation wrapped = AsyncOps.wrappedComputation(module, instruction);
        if (need.leaf < wrapped.root().shape().leafCount()) {
          result(wrapped, need.leaf);
        }
      }
      case WHILE -> {
        decider(computation, need.id);
        state(computation, need.id, need.leaf);
      }
      case FUSION, CALL, CONDITIONAL -> {
        decider(computation, need.id);
        module.callees(instruction).forEach(callee -> result(callee, need.leaf));
      }
      default ->
          IntStream.range(
                  0, IntArray.holds(instruction.shape()) ? instruction.operands().size() : 0)
              .filter(i ->
                  IntArray.holds(
                      computation.instruction(computation.operandId(need.id, i)).shape()))
              .forEach(i -> operand(computation, need.id, i, 0));
    }
  }

  private void argument(Need caller, Need parameter) {
    Instruction call = caller.computation.instruction(caller.id);
    switch (call.opcode()) {
      case WHILE -> state(caller.computation, caller.id, parameter.leaf);
      case CONDITIONAL ->
          IntStream.range(0, call.calledComputations().size())
              .filter(i -> call.calledComputations().get(i).equals(parameter.computation.name()))
              .forEach(i -> operand(caller.computation, caller.id, i + 1, parameter.leaf));
      default -> {
        int number = parameter.computation.instruction(parameter.id).parameterNumber();
        int[] operands =
            AsyncOps.isWrapped(call)
                ? AsyncOps.operandIds(module, caller.computation, caller.id)
                : caller.computation.operandIds(caller.id);
        add(new Need(caller.computation, operands[number], parameter.leaf));
      }
    }
  }

  private void state(Computation computation, int loop, int leaf) {
    operand(computation, loop, 0, leaf);
    result(module.callees(computation.instruction(loop)).getLast(), leaf);
  }

  private void result(Computation computation, int leaf) {
    add(new Need(computation, computation.rootId(), leaf));
  }

  private void operand(Computation computation, int id, int index, int leaf) {
    add(new Need(computation, computation.operandId(id, index), leaf));
  }

  private void add(Need need) {
    if (seen.add(need)) {
      unvisited.add(need);
    }
  }
}
