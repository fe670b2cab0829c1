package dev.dovetail.runtime;

import dev.dovetail.eval.ArrayValue;
import dev.dovetail.eval.Value;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.LeafRange;
import java.util.ArrayList;
import java.util.List;

/** The values of starts, updates and dones, which only hand arrays on. */
final class AsyncValues {
  private AsyncValues() {}

  /** Whether the value of a start or an update has room for all that its work produces. */
  static boolean holds(Instruction stage, Shape produced) {
    return AsyncOps.resultShape(stage).leafCount() == produced.leafCount();
  }

  /** The position of the first array of the result, among all of a start's or an update's. */
  static int firstProduced(Instruction stage) {
    return LeafRange.ofElement(stage, AsyncOps.resultIndex(stage)).first();
  }

  /** The value of the start or the update at which work begins. It also holds the operands. */
  static Value ofLaunch(Instruction stage, List<Value> operands, List<ArrayValue> produced) {
    List<ArrayValue> held =
        operands.stream().flatMap(operand -> operand.leaves().stream()).toList();
    int heldAt = LeafRange.ofElement(stage, stage.opcode() == Opcode.COPY_START ? 1 : 0).first();
    int producedAt = firstProduced(stage);
    int producedCount = Math.min(produced.size(), AsyncOps.resultShape(stage).leafCount());
    var leaves = new ArrayList<ArrayValue>();
    for (ArrayShape shape : stage.shape().leaves()) {
      int leaf = leaves.size();
      if (leaf >= producedAt && leaf - producedAt < producedCount) {
        leaves.add(produced.get(leaf - producedAt));
      } else if (leaf >= heldAt
          && leaf - heldAt < held.size()
          && held.get(leaf - heldAt).shape().withoutLayout().equals(shape.withoutLayout())) {
        leaves.add(held.get(leaf - heldAt));
      } else {
        leaves.add(ArrayValue.allocate(shape));
      }
    }
    return Value.of(stage.shape(), leaves);
  }

  /** The value of a start or an update at which no work begins. Its done does not read it. */
  static Value ofIdleStage(Instruction stage, List<Value> operands) {
    return stage.opcode() == Opcode.ASYNC_UPDATE
            && operands.getFirst().shape().hasSameDimensions(stage.shape())
        ? operands.getFirst()
        : Value.zeros(stage.shape());
  }

  static Value ofDone(Instruction done, List<ArrayValue> produced) {
    var leaves = new ArrayList<>(produced);
    if (done.opcode() == Opcode.SEND_DONE || done.opcode() == Opcode.RECV_DONE) {
      leaves.add(ArrayValue.allocate(ArrayShape.of(ElementType.TOKEN)));
    }
    return Value.of(done.shape(), leaves);
  }
}
