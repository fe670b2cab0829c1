package dev.dovetail.advise;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.model.kernel.Product;
import dev.dovetail.simulate.ThunkRef;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** One instruction of those that a kernel runs, with the shapes of its operands. */
record Operation(Instruction instruction, List<Shape> operands) {
  /** What a site runs, with its fusions opened and an async start as its work. */
  static List<Operation> at(HloModule module, ThunkRef site) {
    var found = new ArrayList<Operation>();
    add(
        module,
        AsyncOps.work(module, site.thunk().instruction()),
        site.block().computation().operandShapes(site.id()),
        found);
    return found;
  }

  private static void add(
      HloModule module, Instruction instruction, List<Shape> operands, List<Operation> found) {
    if (instruction.opcode() != Opcode.FUSION) {
      found.add(new Operation(instruction, operands));
      return;
    }
    Computation fused = module.callees(instruction).getFirst();
    for (int id = 0; id < fused.size(); id++) {
      add(module, fused.instruction(id), fused.operandShapes(id), found);
    }
  }

  Opcode opcode() {
    return instruction.opcode();
  }

  /** The elements of its first result. */
  long elements() {
    return elements(instruction.shape());
  }

  long operandElements(int index) {
    return index < operands.size() ? elements(operands.get(index)) : 0;
  }

  Optional<Product> product() {
    return Product.of(instruction, operands);
  }

  /** The length of the one axis along which a slice or an update takes one place; else 0. */
  long stackLength() {
    Shape part =
        switch (opcode()) {
          case SLICE, DYNAMIC_SLICE -> instruction.shape();
          case DYNAMIC_UPDATE_SLICE -> operands.get(1);
          default -> TupleShape.of();
        };
    if (!(part instanceof ArrayShape layer && operands.getFirst() instanceof ArrayShape stack)) {
      return 0;
    }
    return IntStream.range(0, Math.min(layer.rank(), stack.rank()))
        .filter(axis -> layer.dimensions().get(axis) == 1)
        .mapToLong(stack.dimensions()::get)
        .filter(length -> length * layer.elementCount() == stack.elementCount())
        .findFirst()
        .orElse(0);
  }

  private static long elements(Shape shape) {
    return shape.leafCount() == 0 ? 0 : shape.leaves().getFirst().elementCount();
  }
}
