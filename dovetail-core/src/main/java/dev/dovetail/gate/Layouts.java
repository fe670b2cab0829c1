package dev.dovetail.gate;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.ElementOrder;
import dev.dovetail.hlo.view.Stage;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Finds arrays that would change their layout where nothing moves their elements. */
final class Layouts {
  private final HloModule module;
  private final Set<String> faults = new LinkedHashSet<>();

  private Layouts(HloModule module) {
    this.module = module;
  }

  /** The first such array of a candidate that the given module does not have too. */
  static Optional<String> newFault(Plan given, Plan candidate) {
    Set<String> faults = faults(candidate);
    if (!faults.isEmpty()) {
      faults.removeAll(faults(given));
    }
    return faults.stream().findFirst();
  }

  private static Set<String> faults(Plan plan) {
    var layouts = new Layouts(plan.module());
    // Before XLA has assigned the layouts, those that a module shows mean nothing.
    for (Block block : Stage.updatesInPlace(plan.module()) ? plan.allBlocks() : List.<Block>of()) {
      IntStream.range(0, block.size()).forEach(id -> layouts.check(block.computation(), id));
    }
    return layouts.faults;
  }

  private void check(Computation computation, int id) {
    Instruction instruction = computation.instruction(id);
    List<Shape> operands = computation.operandShapes(id);
    Shape result = instruction.shape();
    switch (instruction.opcode()) {
      case TUPLE -> compare(instruction, result, new TupleShape(operands));
      case GET_TUPLE_ELEMENT ->
          compare(instruction, result, element(operands.getFirst(), Keys.INDEX.of(instruction)));
      case OPT_BARRIER, ADD_DEPENDENCY, DOMAIN, DYNAMIC_UPDATE_SLICE ->
          compare(instruction, result, operands.getFirst());
      case COLLECTIVE_PERMUTE, ALL_REDUCE -> compare(instruction, result, new TupleShape(operands));
      case SEND -> compare(instruction, element(result, 0), operands.getFirst());
      case RECV_DONE, COPY_DONE -> compare(instruction, result, element(operands.getFirst(), 0));
      case ASYNC_DONE -> compare(instruction, result, element(operands.getFirst(), 1));
      case FUSION, CALL ->
          checkCall(instruction, module.callees(instruction).getFirst(), operands, result);
      case ASYNC_START -> {
        Computation wrapped = AsyncOps.wrappedComputation(module, instruction);
        checkCall(instruction, wrapped, operands, element(result, 1));
        check(wrapped, wrapped.rootId());
      }
      case WHILE -> {
        compare(instruction, result, operands.getFirst());
        checkCall(instruction, module.callees(instruction).getFirst(), operands, TupleShape.of());
        checkCall(instruction, module.callees(instruction).getLast(), operands, result);
      }
      case CONDITIONAL -> {
        List<Computation> branches = module.callees(instruction);
        for (int i = 0; i < branches.size(); i++) {
          checkCall(instruction, branches.get(i), operands.subList(i + 1, i + 2), result);
        }
      }
      default -> {}
    }
  }

  private void checkCall(
      Instruction caller, Computation callee, List<Shape> arguments, Shape result) {
    for (int i = 0; i < arguments.size(); i++) {
      compare(caller, arguments.get(i), callee.instruction(callee.parameterId(i)).shape());
    }
    compare(caller, result, callee.root().shape());
  }

  private static Shape element(Shape tuple, int index) {
    return ((TupleShape) tuple).elements().get(index);
  }

  private void compare(Instruction instruction, Shape one, Shape other) {
    if (one.equals(other)) {
      return;
    }
    List<ArrayShape> ones = one.leaves();
    List<ArrayShape> others = other.leaves();
    for (int leaf = 0; leaf < Math.min(ones.size(), others.size()); leaf++) {
      if (!ElementOrder.of(ones.get(leaf)).equals(ElementOrder.of(others.get(leaf)))) {
        faults.add(instruction + " would change a layout without moving anything");
      }
    }
  }
}
