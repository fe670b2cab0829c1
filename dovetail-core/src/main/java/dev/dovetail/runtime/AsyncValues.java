package dev.dovetail.runtime;

import dev.dovetail.eval.ArrayValue;
import dev.dovetail.eval.TupleValue;
import dev.dovetail.eval.Value;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.LeafRange;
import java.util.ArrayList;
import java.util.List;

/** The values of instructions that only hand arrays on: parameters, starts and dones. */
final class AsyncValues {
  private AsyncValues() {}

  static boolean needsEvaluator(Instruction instruction) {
    Opcode opcode = instruction.opcode();
    return opcode != Opcode.PARAMETER && opcode != Opcode.ASYNC_UPDATE && !opcode.isDone();
  }

  /**
   * The position of the first array that an instruction's work produces, among all of its value.
   */
  static int firstProduced(Instruction instruction) {
    return instruction.opcode().isStart()
        ? LeafRange.ofElement(instruction, AsyncOps.resultIndex(instruction)).first()
        : 0;
  }

  /**
   * The value of an instruction whose work fills these arrays. A start's tuple also holds its
   * operands.
   */
  static Value of(Instruction instruction, List<Value> operands, List<ArrayValue> produced) {
    if (!instruction.opcode().isStart()) {
      return Value.of(instruction.shape(), produced);
    }
    List<ArrayValue> held =
        operands.stream().flatMap(operand -> operand.leaves().stream()).toList();
    int heldAt =
        LeafRange.ofElement(instruction, instruction.opcode() == Opcode.COPY_START ? 1 : 0).first();
    int producedAt = firstProduced(instruction);
    var leaves = new ArrayList<ArrayValue>();
    for (ArrayShape shape : instruction.shape().leaves()) {
      int leaf = leaves.size();
      if (leaf >= producedAt && leaf - producedAt < produced.size()) {
        leaves.add(produced.get(leaf - producedAt));
      } else if (leaf >= heldAt
          && leaf - heldAt < held.size()
          && held.get(leaf - heldAt).shape().withoutLayout().equals(shape.withoutLayout())) {
        leaves.add(held.get(leaf - heldAt));
      } else {
        leaves.add(ArrayValue.allocate(shape));
      }
    }
    return Value.of(instruction.shape(), leaves);
  }

  /** The value of a parameter, a done or an update. */
  static Value passOn(Instruction instruction, List<Value> operands, List<Value> arguments) {
    return switch (instruction.opcode()) {
      case PARAMETER -> arguments.get(Integer.parseInt(instruction.literal()));
      case ASYNC_UPDATE -> operands.getFirst();
      case SEND_DONE -> Value.zeros(instruction.shape());
      case RECV_DONE ->
          new TupleValue(
              List.of(element(operands, 0), ArrayValue.allocate(ArrayShape.of(ElementType.TOKEN))));
      case COPY_DONE -> element(operands, 0);
      default -> element(operands, 1);
    };
  }

  private static Value element(List<Value> operands, int index) {
    return ((TupleValue) operands.getFirst()).elements().get(index);
  }
}
