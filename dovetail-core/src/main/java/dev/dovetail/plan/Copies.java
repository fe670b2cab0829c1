package dev.dovetail.plan;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.Effects;
import java.util.List;
import java.util.stream.Stream;

/** Tells async work that only moves data from work that computes. */
public final class Copies {
  private Copies() {}

  /** Whether a start that does not communicate only moves data. */
  static boolean isOne(HloModule module, Instruction start, List<Shape> operands) {
    Instruction work = AsyncOps.work(module, start);
    return crossesToOrFromHost(module, start, operands)
        || work.opcode() == Opcode.COPY
        || (work.opcode() == Opcode.FUSION && onlyMoves(module.callees(work).getFirst()));
  }

  /** Whether a fusion's computation is one that XLA may run as a copy, with no kernel. */
  public static boolean onlyMoves(Computation fused) {
    return fused.instructions().stream().allMatch(Copies::computesNoArray);
  }

  static boolean crossesToOrFromHost(HloModule module, Instruction start, List<Shape> operands) {
    return switch (AsyncOps.work(module, start).opcode()) {
      case SEND, RECV -> true;
      case CUSTOM_CALL, CALL -> false;
      default ->
          Stream.concat(Stream.of(start.shape()), operands.stream())
              .flatMap(shape -> shape.leaves().stream())
              .anyMatch(ArrayShape::isOnHost);
    };
  }

  /** The arithmetic of a slice's offsets is scalar. */
  public static boolean computesNoArray(Instruction instruction) {
    return switch (instruction.opcode()) {
      case COPY, SLICE, DYNAMIC_SLICE, DYNAMIC_UPDATE_SLICE -> true;
      default ->
          Effects.isFree(instruction)
              || (instruction.opcode().isElementwise()
                  && instruction.shape() instanceof ArrayShape array
                  && array.elementCount() == 1);
    };
  }
}
