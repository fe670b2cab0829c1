package dev.dovetail.runtime;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.eval.ArrayValue;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.runtime.transport.Group;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * One device's part in a ragged all-to-all. A sender knows where its rows go in the receiver's
 * output, so the places travel first and the rows after them.
 */
record RaggedExchange(Instruction operation, Group group, List<ArrayValue> operands) {
  private static final int INPUT_OFFSETS = 2;
  private static final int SEND_SIZES = 3;
  private static final int OUTPUT_OFFSETS = 4;
  private static final int RECEIVE_SIZES = 5;

  void run(ArrayValue result) {
    long updates = operands.size() == 6 ? operands.get(INPUT_OFFSETS).shape().elementCount() : -1;
    if (updates < 0
        || updates % group.size() != 0
        || result.shape().rank() == 0
        || operands.stream()
            .skip(INPUT_OFFSETS)
            .anyMatch(list -> list.shape().elementCount() != updates)) {
      throw fault(
          "needs an input, an output and four lists of one length that its "
              + group.size()
              + " devices share evenly");
    }
    ArrayValue output = Staging.blocked(operands.get(1).copy(), result.shape(), 0);
    ArrayValue input = Staging.blocked(operands.getFirst(), result.shape(), 0);
    long rowBytes = output.data().byteSize() / Math.max(1, output.shape().dimensions().getFirst());
    long[] sendSizes = list(SEND_SIZES);
    long[] receiveSizes = list(RECEIVE_SIZES);
    long[] from = list(INPUT_OFFSETS);
    long[] to = swapped(list(OUTPUT_OFFSETS));
    long[] coming = swapped(sendSizes);
    if (!Arrays.equals(coming, receiveSizes)) {
      int update = Arrays.mismatch(coming, receiveSizes);
      throw fault(
          "expects "
              + receiveSizes[update]
              + " rows from rank "
              + update / (updates / group.size())
              + ", which sends "
              + coming[update]);
    }
    long[] sendAt = packedOffsets(from, sendSizes, input, rowBytes);
    long[] receiveAt = packedOffsets(to, receiveSizes, output, rowBytes);
    MemorySegment packed = Staging.bytes(sendAt[from.length]);
    MemorySegment received = Staging.bytes(receiveAt[to.length]);
    for (int i = 0; i < from.length; i++) {
      if (sendSizes[i] > 0) {
        MemorySegment.copy(
            input.data(), from[i] * rowBytes, packed, sendAt[i], sendSizes[i] * rowBytes);
      }
    }
    group.allToAll(packed, byPeer(sendAt), received, byPeer(receiveAt));
    for (int i = 0; i < to.length; i++) {
      if (receiveSizes[i] > 0) {
        MemorySegment.copy(
            received, receiveAt[i], output.data(), to[i] * rowBytes, receiveSizes[i] * rowBytes);
      }
    }
    Payload.store(output, List.of(result));
  }

  private long[] list(int operand) {
    return LongStream.range(0, operands.get(operand).shape().elementCount())
        .map(operands.get(operand)::longAt)
        .toArray();
  }

  private long[] swapped(long[] mine) {
    long[] theirs = new long[mine.length];
    group.allToAll(MemorySegment.ofArray(mine), MemorySegment.ofArray(theirs));
    return theirs;
  }

  /** Where each update begins when they are packed end to end, and where the last ends. */
  private long[] packedOffsets(long[] firstRows, long[] sizes, ArrayValue array, long rowBytes) {
    long rows = array.shape().dimensions().getFirst();
    long[] offsets = new long[sizes.length + 1];
    for (int i = 0; i < sizes.length; i++) {
      if (sizes[i] < 0 || (sizes[i] > 0 && (firstRows[i] < 0 || sizes[i] > rows - firstRows[i]))) {
        throw fault(
            "takes "
                + sizes[i]
                + " rows from row "
                + firstRows[i]
                + " of an array that has "
                + rows);
      }
      offsets[i + 1] = offsets[i] + sizes[i] * rowBytes;
    }
    return offsets;
  }

  private long[] byPeer(long[] offsets) {
    return IntStream.rangeClosed(0, group.size())
        .mapToLong(peer -> offsets[peer * ((offsets.length - 1) / group.size())])
        .toArray();
  }

  private InvalidInputException fault(String what) {
    return new InvalidInputException(
        operation.position(),
        "on rank " + group.rank() + " of its group, " + operation + " " + what);
  }
}
