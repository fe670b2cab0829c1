package dev.dovetail.memory;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Layout;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.view.Stage;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.Background;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.function.IntToDoubleFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Predicts what XLA's buffer assignment totals for an order.
 *
 * <p>Live bytes alone miss up to a tenth, so this follows the way that XLA lays memory out.
 * Arguments, results and constants get allocations of their own. Temporaries borrow those while
 * they are idle, and the rest are packed in one heap.
 */
public final class MemoryModel {
  private static final int POINTER_BYTES = 8;
  private static final int DEFAULT_SPACE = 0;

  /**
   * Keeps a collective's buffer out of the results' allocations, in the heap of all temporaries.
   */
  private static final int TEMPORARY_SPACE = 7;

  private final Dataflow flow;
  private final OperandReuse reuse;
  private final Adjacency valuesOfBuffer;
  private final long[] bufferBytes;
  private final int[] ranks;
  private final int[] byRank;
  private final int[] copies;
  private final int[] largestFirst;
  private final BitSet ownAllocation = new BitSet();
  private final BitSet lendable = new BitSet();
  private final long fixedBytes;
  private volatile long writtenPeakBytes = -1;

  public MemoryModel(Dataflow flow) {
    this.flow = flow;
    reuse = new OperandReuse(flow);
    byRank = ValueRanks.inOrder(flow);
    ranks = new int[flow.valueCount()];
    int[] bufferRanks = new int[flow.valueCount()];
    for (int rank = byRank.length - 1; rank >= 0; rank--) {
      ranks[byRank[rank]] = rank;
      bufferRanks[flow.buffer(byRank[rank])] = rank;
    }
    copies =
        Stage.updatesInPlace(flow.module())
            ? Arrays.stream(CopyRemoval.candidates(flow))
                .boxed()
                .sorted(Comparator.comparingInt(node -> ranks[flow.values(node)[0]]))
                .mapToInt(Integer::intValue)
                .toArray()
            : new int[0];
    bufferBytes = new long[flow.valueCount()];
    var members = new Adjacency.Builder();
    for (int value : flow.result(flow.frames().getFirst())) {
      ownAllocation.set(flow.buffer(value));
      lendable.set(flow.buffer(value));
    }
    for (int value : byRank) {
      int buffer = flow.buffer(value);
      if (flow.returnedAs(value) == value) {
        members.add(buffer, value);
      }
      bufferBytes[buffer] = Math.max(bufferBytes[buffer], flow.bytes(value));
      if (flow.isArgument(value)
          || flow.instruction(flow.definer(value)).opcode() == Opcode.CONSTANT) {
        ownAllocation.set(buffer);
        lendable.set(buffer, flow.isDonated(value));
      }
    }
    valuesOfBuffer = members.build(flow.valueCount());
    largestFirst =
        IntStream.range(0, flow.valueCount())
            .filter(buffer -> bufferBytes[buffer] > 0 && !flow.shape(buffer).isOnHost())
            .boxed()
            .sorted(
                Comparator.<Integer>comparingLong(buffer -> -bufferBytes[buffer])
                    .thenComparing(buffer -> !ownAllocation.get(buffer))
                    .thenComparingInt(buffer -> bufferRanks[buffer]))
            .mapToInt(Integer::intValue)
            .toArray();
    fixedBytes =
        Arrays.stream(largestFirst)
                .filter(ownAllocation::get)
                .mapToLong(buffer -> bufferBytes[buffer])
                .sum()
            + bookkeepingBytes();
  }

  public static MemoryModel of(HloModule module) {
    return new MemoryModel(new Dataflow(module));
  }

  /** Begins to work out a module's model and its peak on another core. The result waits for it. */
  public static Supplier<MemoryModel> inBackground(HloModule module) {
    return Background.start(() -> {
      MemoryModel model = of(module);
      var _ = model.peakBytes();
      return model;
    });
  }

  public Dataflow flow() {
    return flow;
  }

  /** The device memory that the module needs as it is written. */
  public long peakBytes() {
    if (writtenPeakBytes < 0) {
      writtenPeakBytes = peakBytes(Orders.AS_WRITTEN);
    }
    return writtenPeakBytes;
  }

  /** The same for the module that these orders would make of it. */
  public long peakBytes(Orders orders) {
    if (flow.asyncComputations().stream().anyMatch(orders::changes)) {
      return of(orders.applyTo(flow.module())).peakBytes();
    }
    var ranges = new LiveRanges(flow, orders, ranks);
    // A buffer can borrow, and share a heap, only within its own memory space.
    var lenders = new HashMap<Integer, IdleAllocations>();
    var heaps = new HashMap<Integer, TemporaryHeap>();
    var buffers = new CopyRemoval(flow, ranges, reuse, valuesOfBuffer);
    Arrays.stream(copies).forEach(copy -> buffers.attempt(copy, ownAllocation, lendable));
    for (int buffer : largestFirst) {
      int[] values = buffers.values(buffer);
      if (values.length == 0) {
        continue;
      }
      int space = flow.shape(buffer).layout().map(Layout::memorySpace).orElse(DEFAULT_SPACE);
      IdleAllocations idle =
          lenders.computeIfAbsent(space, _ -> new IdleAllocations(ranges, reuse));
      if (lendable.get(buffer)) {
        idle.add(values);
      } else if (!ownAllocation.get(buffer) && !idle.lend(values)) {
        heaps
            .computeIfAbsent(
                space == TEMPORARY_SPACE ? DEFAULT_SPACE : space,
                _ -> new TemporaryHeap(flow, ranges, reuse, ranks))
            .add(values);
      }
    }
    return fixedBytes + heaps.values().stream().mapToLong(heap -> heap.pack(byRank)).sum();
  }

  /** The bytes that are live in device memory while each node of the dataflow runs. */
  public long[] liveBytesByNode(Orders orders) {
    var ranges = new LiveRanges(flow, orders, ranks);
    long[] byTime = liveBytesByTime(ranges, buffers(false));
    long[] byNode = new long[flow.nodeCount()];
    for (int time = 0; time < ranges.horizon(); time++) {
      byNode[ranges.nodeAt(time)] = byTime[time];
    }
    return byNode;
  }

  /** The most that these buffers hold at once, as the module is written. */
  long mostLiveBytes(int[] buffers) {
    return Arrays.stream(liveBytesByTime(new LiveRanges(flow, Orders.AS_WRITTEN, ranks), buffers))
        .max()
        .orElse(0);
  }

  /** The most that is live on the device at once, if each buffer had only a share of its size. */
  public long mostLiveBytes(IntToDoubleFunction shareOfBuffer) {
    long[] sizes = new long[bufferBytes.length];
    Arrays.setAll(
        sizes,
        buffer -> (long) (shareOfBuffer.applyAsDouble(buffer) * (double) bufferBytes[buffer]));
    return Arrays.stream(
            liveBytesByTime(new LiveRanges(flow, Orders.AS_WRITTEN, ranks), buffers(false), sizes))
        .max()
        .orElse(0);
  }

  private int[] buffers(boolean onHost) {
    return IntStream.range(0, flow.valueCount())
        .filter(buffer -> bufferBytes[buffer] > 0 && flow.shape(buffer).isOnHost() == onHost)
        .toArray();
  }

  private long[] liveBytesByTime(LiveRanges ranges, int[] buffers) {
    return liveBytesByTime(ranges, buffers, bufferBytes);
  }

  private long[] liveBytesByTime(LiveRanges ranges, int[] buffers, long[] sizes) {
    long[] change = new long[ranges.horizon() + 2];
    for (int buffer : buffers) {
      int covered = -1;
      for (int value : ranges.byBegin(valuesOfBuffer.of(buffer))) {
        int begin = Math.max(covered + 1, flow.isArgument(value) ? 0 : ranges.begin(value));
        if (begin <= ranges.end(value)) {
          change[begin] += sizes[buffer];
          change[ranges.end(value) + 1] -= sizes[buffer];
          covered = ranges.end(value);
        }
      }
    }
    Arrays.parallelPrefix(change, Long::sum);
    return change;
  }

  /** What is live when the most is, in device memory or on the host. */
  public Peak liveAtPeak(Orders orders, boolean onHost) {
    var ranges = new LiveRanges(flow, orders, ranks);
    int[] buffers = buffers(onHost);
    long[] live = liveBytesByTime(ranges, buffers);
    int peak =
        IntStream.range(0, live.length).reduce((a, b) -> live[b] > live[a] ? b : a).orElseThrow();
    List<Peak.Held> held =
        Arrays.stream(buffers)
            .flatMap(buffer ->
                Arrays.stream(valuesOfBuffer.of(buffer))
                    .filter(value -> ranges.begin(value) <= peak && peak <= ranges.end(value))
                    .limit(1))
            .mapToObj(value ->
                new Peak.Held(
                    flow.instruction(flow.definer(value)),
                    flow.instruction(flow.definer(flow.buffer(value))),
                    flow.shape(value),
                    flow.isArgument(flow.buffer(value))))
            .sorted(Comparator.comparingLong(item -> -item.shape().byteSize()))
            .toList();
    return new Peak(live[peak], flow.instruction(ranges.nodeAt(peak)), held);
  }

  /** Each tuple is a table of pointers. */
  private long bookkeepingBytes() {
    long bytes = 0;
    for (int node = 0; node < flow.nodeCount(); node++) {
      Instruction instruction = flow.instruction(node);
      boolean forwards =
          instruction.opcode() == Opcode.OPT_BARRIER
              || instruction.opcode() == Opcode.PARAMETER
              || instruction.opcode().isControlFlow()
              || instruction.opcode().isDone();
      if (!forwards && instruction.shape() instanceof TupleShape(List<Shape> elements)) {
        // The result's table has an allocation to itself, so nothing pads it.
        bytes +=
            node == flow.frames().getFirst().computation().rootId()
                ? (long) POINTER_BYTES * elements.size()
                : tableBytes(elements, instruction.opcode().isStart());
      }
    }
    return bytes;
  }

  private static long tableBytes(List<Shape> elements, boolean nested) {
    long bytes = AddressSpace.aligned((long) POINTER_BYTES * elements.size());
    for (Shape element : nested ? elements : List.<Shape>of()) {
      bytes += element instanceof TupleShape(List<Shape> inner) ? tableBytes(inner, true) : 0;
    }
    return bytes;
  }
}
