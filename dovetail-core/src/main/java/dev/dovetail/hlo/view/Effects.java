package dev.dovetail.hlo.view;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;

/** What an instruction does besides computing its result. */
public final class Effects {
  private Effects() {}

  /** Whether the instruction launches nothing, and so takes no time. */
  public static boolean isFree(Instruction instruction) {
    return switch (instruction.opcode()) {
      case PARAMETER,
          CONSTANT,
          TUPLE,
          GET_TUPLE_ELEMENT,
          BITCAST,
          PARTITION_ID,
          REPLICA_ID,
          OPT_BARRIER,
          AFTER_ALL,
          ADD_DEPENDENCY,
          DOMAIN,
          ASYNC_UPDATE ->
          true;
      case CUSTOM_CALL -> LibraryCall.of(instruction).isNoOp();
      default -> false;
    };
  }

  /**
   * Whether the instruction is an empty tuple. One between a collective's start and its done costs
   * nothing, and keeps XLA from making the collective synchronous.
   */
  public static boolean isSpacer(Instruction instruction) {
    return instruction.opcode() == Opcode.TUPLE && instruction.operands().isEmpty();
  }

  /** Whether the instruction must keep its order among others of its kind. Unknown ones must. */
  public static boolean hasSideEffect(Instruction instruction) {
    return switch (instruction.opcode()) {
      case INFEED,
          OUTFEED,
          RNG,
          RNG_GET_AND_UPDATE_STATE,
          SEND,
          SEND_DONE,
          RECV,
          RECV_DONE,
          UNKNOWN ->
          true;
      case CUSTOM_CALL ->
          Keys.CUSTOM_CALL_HAS_SIDE_EFFECT.of(instruction)
              || instruction.shape().leaves().stream().anyMatch(ArrayShape::isBuffer);
      default -> false;
    };
  }
}
