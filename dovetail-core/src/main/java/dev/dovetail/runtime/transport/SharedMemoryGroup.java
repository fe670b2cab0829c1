package dev.dovetail.runtime.transport;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BrokenBarrierException;
import java.util.concurrent.CyclicBarrier;
import java.util.stream.IntStream;

/**
 * Collectives among threads: each shows its buffers, all do a share of the work, and all leave
 * together.
 */
record SharedMemoryGroup(Table table, int rank) implements Group {
  /** Reductions go in blocks that stay in the cache while all inputs and outputs pass over them. */
  private static final long BLOCK_BYTES = 32 << 10;

  /** The buffers that the members show each other. */
  static final class Table {
    private final List<List<MemorySegment>> offers;
    private final CyclicBarrier barrier;

    Table(int size) {
      offers = new ArrayList<>(Collections.nCopies(size, List.of()));
      barrier = new CyclicBarrier(size);
    }

    void offer(int rank, List<MemorySegment> buffers) {
      offers.set(rank, buffers);
    }

    /** Of a pair, copies the sender's buffers to the receiver's. */
    void copyAcross() {
      for (int i = 0; i < offers.getFirst().size(); i++) {
        offers.getLast().get(i).copyFrom(offers.getFirst().get(i));
      }
    }
  }

  @Override
  public int size() {
    return table.offers.size();
  }

  /** Each block is read and written by one member alone, so the input may be the output. */
  @Override
  public void allReduce(MemorySegment input, MemorySegment output, Reduction reduction) {
    showing(
        List.of(input, output),
        () -> {
          long blocks = Math.ceilDiv(input.byteSize(), BLOCK_BYTES);
          long end = Math.min(input.byteSize(), BLOCK_BYTES * (blocks * (rank + 1) / size()));
          for (long next = BLOCK_BYTES * (blocks * rank / size());
              next < end;
              next += BLOCK_BYTES) {
            long at = next;
            long bytes = Math.min(BLOCK_BYTES, end - at);
            MemorySegment sum = offer(0, 1).asSlice(at, bytes);
            reduction.fold(size(), peer -> offer(peer, 0).asSlice(at, bytes), sum);
            for (int peer = 1; peer < size(); peer++) {
              MemorySegment.copy(sum, 0, offer(peer, 1), at, bytes);
            }
          }
        });
  }

  @Override
  public void reduceScatter(MemorySegment input, MemorySegment output, Reduction reduction) {
    showing(
        List.of(input),
        () -> {
          for (long at = 0; at < output.byteSize(); at += BLOCK_BYTES) {
            long from = rank * output.byteSize() + at;
            long bytes = Math.min(BLOCK_BYTES, output.byteSize() - at);
            reduction.fold(
                size(), peer -> offer(peer, 0).asSlice(from, bytes), output.asSlice(at, bytes));
          }
        });
  }

  @Override
  public void allGather(MemorySegment input, MemorySegment output) {
    showing(List.of(input), () -> collect(0, output));
  }

  @Override
  public void allToAll(MemorySegment input, MemorySegment output) {
    showing(List.of(input), () -> collect(rank * (output.byteSize() / size()), output));
  }

  @Override
  public void allToAll(
      MemorySegment input, long[] inputOffsets, MemorySegment output, long[] outputOffsets) {
    showing(
        IntStream.range(0, size())
            .mapToObj(peer ->
                input.asSlice(inputOffsets[peer], inputOffsets[peer + 1] - inputOffsets[peer]))
            .toList(),
        () ->
            IntStream.range(0, size())
                .forEach(peer -> output.asSlice(outputOffsets[peer]).copyFrom(offer(peer, rank))));
  }

  @Override
  public void broadcast(MemorySegment input, MemorySegment output, int root) {
    showing(List.of(input), () -> output.copyFrom(offer(root, 0)));
  }

  private void collect(long inputOffset, MemorySegment output) {
    long bytes = output.byteSize() / size();
    for (int peer = 0; peer < size(); peer++) {
      MemorySegment.copy(offer(peer, 0), inputOffset, output, peer * bytes, bytes);
    }
  }

  private MemorySegment offer(int peer, int index) {
    return table.offers.get(peer).get(index);
  }

  private void showing(List<MemorySegment> buffers, Runnable share) {
    table.offer(rank, buffers);
    try {
      table.barrier.await();
      share.run();
      table.barrier.await();
    } catch (InterruptedException | BrokenBarrierException e) {
      throw Liveness.cancelled();
    }
  }
}
