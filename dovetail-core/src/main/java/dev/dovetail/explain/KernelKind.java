package dev.dovetail.explain;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.view.LibraryCall;
import java.util.Locale;

/** What a kernel mainly does. */
public enum KernelKind {
  ATTENTION,
  CONVOLUTION,
  MATMUL,
  OTHER,
  /** It only moves elements: it slices, stacks, transposes, pads or joins. */
  COPY;

  public String text() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Whether it multiplies on tensor cores. */
  public boolean isProduct() {
    return this == ATTENTION || this == CONVOLUTION || this == MATMUL;
  }

  /** A fusion is of the first kind that any of its parts is. */
  public static KernelKind of(HloModule module, Instruction work) {
    return switch (work.opcode()) {
      case FUSION -> ofFusion(module, work);
      case DOT, SCALED_DOT, RAGGED_DOT -> MATMUL;
      case CONVOLUTION -> CONVOLUTION;
      case CUSTOM_CALL -> ofCall(LibraryCall.of(work));
      case COPY,
          SLICE,
          DYNAMIC_SLICE,
          DYNAMIC_UPDATE_SLICE,
          TRANSPOSE,
          RESHAPE,
          REVERSE,
          PAD,
          CONCATENATE,
          BITCAST,
          PARAMETER,
          CONSTANT,
          TUPLE,
          GET_TUPLE_ELEMENT ->
          COPY;
      default -> OTHER;
    };
  }

  /** A copy's fusion also works out where to copy from, which is arithmetic on single numbers. */
  private static KernelKind ofFusion(HloModule module, Instruction fusion) {
    KernelKind kind = isOneNumber(fusion) ? OTHER : COPY;
    for (Instruction part : module.callees(fusion).getFirst().instructions()) {
      KernelKind own = of(module, part);
      kind = own.compareTo(kind) < 0 && (own.isProduct() || !isOneNumber(part)) ? own : kind;
    }
    return kind;
  }

  private static boolean isOneNumber(Instruction instruction) {
    return instruction.shape() instanceof ArrayShape array && array.elementCount() == 1;
  }

  private static KernelKind ofCall(LibraryCall call) {
    return switch (call) {
      case MATMUL,
          SCALED_MATMUL,
          BLOCK_SCALED_MATMUL,
          GROUPED_MATMUL,
          ENGINE_MATMUL,
          ENGINE_GROUPED_MATMUL ->
          MATMUL;
      case CONVOLUTION, CONVOLUTION_FILTER_GRADIENT, CONVOLUTION_INPUT_GRADIENT -> CONVOLUTION;
      case CUDNN_ATTENTION, CUDNN_ATTENTION_BACKWARD, ENGINE_ATTENTION, ENGINE_ATTENTION_BACKWARD ->
          ATTENTION;
      default -> OTHER;
    };
  }
}
