package dev.dovetail.runtime.transport;

import java.lang.foreign.MemorySegment;

/** A device among those that have met. All make the same calls; blocks lie in rank order. */
public interface Group {
  int size();

  int rank();

  /** The input may be the output. */
  void allReduce(MemorySegment input, MemorySegment output, Reduction reduction);

  void reduceScatter(MemorySegment input, MemorySegment output, Reduction reduction);

  void allGather(MemorySegment input, MemorySegment output);

  void allToAll(MemorySegment input, MemorySegment output);

  /**
   * An all-to-all of blocks of any size. Block {@code r} spans {@code offsets[r]} to {@code
   * offsets[r + 1]}.
   */
  void allToAll(
      MemorySegment input, long[] inputOffsets, MemorySegment output, long[] outputOffsets);

  /** Gives all the input of one rank. */
  void broadcast(MemorySegment input, MemorySegment output, int root);
}
