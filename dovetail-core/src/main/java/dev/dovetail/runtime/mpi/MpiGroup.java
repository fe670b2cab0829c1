package dev.dovetail.runtime.mpi;

import static dev.dovetail.runtime.mpi.Abi.Constant.BYTE;
import static dev.dovetail.runtime.mpi.NativeBuffers.count;

import dev.dovetail.hlo.ElementType;
import dev.dovetail.runtime.transport.Group;
import dev.dovetail.runtime.transport.Reduction;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * A communicator. A reduction that MPI would not do as XLA does is an exchange and a local fold.
 */
record MpiGroup(MpiLibrary mpi, Object communicator, int size, int rank) implements Group {
  private record Native(Abi.Constant type, Abi.Constant operation, int elementBytes) {}

  @Override
  public void allReduce(MemorySegment input, MemorySegment output, Reduction reduction) {
    Optional<Native> known = inMpi(reduction);
    try (var buffers = new NativeBuffers()) {
      if (known.isPresent()) {
        mpi.call(
            "MPI_Allreduce",
            input.equals(output) ? mpi.abi().inPlace : buffers.read(input),
            buffers.written(output),
            count(output.byteSize() / known.get().elementBytes),
            known.get().type,
            known.get().operation,
            communicator);
        return;
      }
      long blockBytes = Long.BYTES * Math.ceilDiv(input.byteSize(), (long) Long.BYTES * size);
      MemorySegment padded = buffers.scratch(blockBytes * size).copyFrom(input);
      MemorySegment block = buffers.scratch(blockBytes);
      reduceScatter(padded, block, reduction);
      allGather(block, padded);
      output.copyFrom(padded.asSlice(0, output.byteSize()));
    }
  }

  @Override
  public void reduceScatter(MemorySegment input, MemorySegment output, Reduction reduction) {
    Optional<Native> known = inMpi(reduction);
    try (var buffers = new NativeBuffers()) {
      if (known.isPresent()) {
        mpi.call(
            "MPI_Reduce_scatter_block",
            buffers.read(input),
            buffers.written(output),
            count(output.byteSize() / known.get().elementBytes),
            known.get().type,
            known.get().operation,
            communicator);
        return;
      }
      MemorySegment parts = buffers.scratch(input.byteSize());
      allToAll(input, parts);
      reduction.fold(
          size, peer -> parts.asSlice(peer * output.byteSize(), output.byteSize()), output);
    }
  }

  @Override
  public void allGather(MemorySegment input, MemorySegment output) {
    inBlocks("MPI_Allgather", input, output);
  }

  @Override
  public void allToAll(MemorySegment input, MemorySegment output) {
    inBlocks("MPI_Alltoall", input, output);
  }

  @Override
  public void allToAll(
      MemorySegment input, long[] inputOffsets, MemorySegment output, long[] outputOffsets) {
    try (var buffers = new NativeBuffers()) {
      mpi.call(
          "MPI_Alltoallv",
          buffers.read(input),
          buffers.ints(lengths(inputOffsets)),
          buffers.ints(Arrays.stream(inputOffsets)),
          BYTE,
          buffers.written(output),
          buffers.ints(lengths(outputOffsets)),
          buffers.ints(Arrays.stream(outputOffsets)),
          BYTE,
          communicator);
    }
  }

  @Override
  public void broadcast(MemorySegment input, MemorySegment output, int root) {
    if (rank == root) {
      output.copyFrom(input);
    }
    try (var buffers = new NativeBuffers()) {
      mpi.call(
          "MPI_Bcast", buffers.written(output), count(output.byteSize()), BYTE, root, communicator);
    }
  }

  /** Gives rank 0 every rank's input, in order. The others' outputs are not used. */
  void gather(MemorySegment input, MemorySegment output) {
    try (var buffers = new NativeBuffers()) {
      mpi.call(
          "MPI_Gather",
          buffers.read(input),
          count(input.byteSize()),
          BYTE,
          buffers.written(output),
          count(input.byteSize()),
          BYTE,
          0,
          communicator);
    }
  }

  /** Every rank's number. */
  long[] allGather(long number) {
    long[] all = new long[size];
    allGather(MemorySegment.ofArray(new long[] {number}), MemorySegment.ofArray(all));
    return all;
  }

  private void inBlocks(String function, MemorySegment input, MemorySegment output) {
    int blockBytes = count(output.byteSize() / size);
    try (var buffers = new NativeBuffers()) {
      mpi.call(
          function,
          buffers.read(input),
          blockBytes,
          BYTE,
          buffers.written(output),
          blockBytes,
          BYTE,
          communicator);
    }
  }

  private static LongStream lengths(long[] offsets) {
    return IntStream.range(1, offsets.length).mapToLong(i -> offsets[i] - offsets[i - 1]);
  }

  /**
   * MPI's minimum and maximum drop NaNs, and it has no narrow floats. Signs do not matter to a
   * wrapping sum or product.
   */
  private static Optional<Native> inMpi(Reduction reduction) {
    ElementType type = reduction.type();
    Optional<Abi.Constant> element =
        Optional.ofNullable(
            switch (type) {
              case F32 -> Abi.Constant.FLOAT;
              case F64 -> Abi.Constant.DOUBLE;
              case S32, U32 -> Abi.Constant.INT32;
              case S64, U64 -> Abi.Constant.INT64;
              default -> null;
            });
    Optional<Abi.Constant> operation =
        reduction
            .kind()
            .flatMap(kind ->
                switch (kind) {
                  case SUM -> Optional.of(Abi.Constant.SUM);
                  case PRODUCT -> Optional.of(Abi.Constant.PRODUCT);
                  case MIN -> Optional.of(Abi.Constant.MIN).filter(_ -> type.isSignedInteger());
                  case MAX -> Optional.of(Abi.Constant.MAX).filter(_ -> type.isSignedInteger());
                });
    return element.flatMap(
        known -> operation.map(combine -> new Native(known, combine, type.bits() / Byte.SIZE)));
  }
}
