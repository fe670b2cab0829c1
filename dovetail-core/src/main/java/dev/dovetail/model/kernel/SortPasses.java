package dev.dovetail.model.kernel;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.LibraryCall;
import java.util.List;

/** How many kernels a sort takes, each of which reads and writes all its data. */
final class SortPasses {
  /** A thread block sorts about 2 to this power elements without going back to memory. */
  private static final int TILE_LEVELS = 11;

  private static final int RADIX_BITS = 8;

  private SortPasses() {}

  /** 1 for any other instruction. */
  static int of(Instruction instruction) {
    boolean radix = LibraryCall.of(instruction) == LibraryCall.RADIX_SORT;
    if ((!radix && instruction.opcode() != Opcode.SORT) || instruction.shape().leafCount() == 0) {
      return 1;
    }
    ArrayShape keys = instruction.shape().leaves().getFirst();
    if (radix) {
      // One pass counts the digits, and one for each digit moves the data.
      return 1 + Math.ceilDiv(keys.type().bits(), RADIX_BITS);
    }
    List<Long> along = Keys.DIMENSIONS.of(instruction);
    if (along.size() != 1 || along.getFirst() < 0 || along.getFirst() >= keys.rank()) {
      return 1;
    }
    long length = Math.max(1, keys.dimensions().get(along.getFirst().intValue()));
    int merges = Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(length - 1) - TILE_LEVELS);
    // In a bitonic sort, the nth merge of tiles takes n passes across tiles and one within them.
    return 1 + merges * (merges + 1) / 2 + merges;
  }
}
