package dev.dovetail.eval;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.view.LibraryCall;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The custom calls that have a meaning here. Thread-safe. */
final class CustomCalls {
  /** By size. XLA gives each cuBLAS call tens of megabytes that nothing reads. */
  private final Map<Long, MemorySegment> workspaces = new ConcurrentHashMap<>();

  Kernel kernel(Signature signature) {
    return switch (LibraryCall.of(signature.instruction())) {
      case LibraryCall call when call.isNoOp() -> Sources.zeros(signature);
      case LibraryCall call when call.returnsOperand() -> Plumbing.firstOperand(signature);
      case CREATE_BUFFER -> Sources.zeros(signature);
      case RADIX_SORT ->
          Plumbing.onArrays(signature, Sorting.radixSort(signature, this::workspace));
      case TOP_K -> Plumbing.onArrays(signature, Sorting.topK(signature));
      case MATMUL -> Plumbing.onArrays(signature, new Gemm(signature, this::workspace));
      default ->
          throw new Unsupported(
              "the custom call \""
                  + signature.instruction().customCallTarget()
                  + "\" is not supported");
    };
  }

  private ArrayValue workspace(ArrayShape shape) {
    return ArrayValue.of(
        shape, workspaces.computeIfAbsent(ArrayValue.storageBytes(shape), ArrayValue::storage));
  }
}
