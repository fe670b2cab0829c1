package dev.dovetail.memory;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.IntList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.LongStream;

/**
 * A quick stand-in for {@link MemoryModel} over the nodes of one computation: the sum of what is
 * live. An item is live from the first node that touches it to the last, whichever way time runs.
 */
public final class Footprint {
  private final long[] bytes;
  private final Adjacency itemsOfNode;
  private final int[] toucherCounts;
  private final BitSet initial;
  private final BitSet retained;
  private final long constantBytes;
  private final long[] workingBytes;

  private Footprint(
      long[] bytes,
      Adjacency itemsOfNode,
      int[] toucherCounts,
      BitSet initial,
      BitSet retained,
      long constantBytes,
      long[] workingBytes) {
    this.bytes = bytes;
    this.itemsOfNode = itemsOfNode;
    this.toucherCounts = toucherCounts;
    this.initial = initial;
    this.retained = retained;
    this.constantBytes = constantBytes;
    this.workingBytes = workingBytes;
  }

  /** Collects items, and the nodes that touch them. */
  public static final class Builder {
    private final LongStream.Builder bytes = LongStream.builder();
    private final Adjacency.Builder touches = new Adjacency.Builder();
    private final BitSet initial = new BitSet();
    private final BitSet retained = new BitSet();
    private int itemCount;

    /** Adds an item that may be live before the first node, or after the last, but not both. */
    public int addItem(long size, boolean isInitial, boolean isRetained) {
      bytes.add(size);
      initial.set(itemCount, isInitial);
      retained.set(itemCount, isRetained);
      return itemCount++;
    }

    public void touch(int node, int item) {
      touches.add(node, item);
    }

    /** Besides the items, so much is always live, and each node needs so much while it runs. */
    public Footprint build(long constantBytes, long[] workingBytes) {
      Adjacency itemsOfNode = touches.build(workingBytes.length);
      int[] counts = new int[itemCount];
      for (int i = 0; i < itemsOfNode.begin(workingBytes.length); i++) {
        counts[itemsOfNode.item(i)]++;
      }
      return new Footprint(
          bytes.build().toArray(),
          itemsOfNode,
          counts,
          initial,
          retained,
          constantBytes,
          workingBytes);
    }
  }

  /** The footprint of a frame's own values; each instruction counts as the given node, or none. */
  public static Footprint of(Dataflow flow, Frame frame, IntUnaryOperator nodeOfId, int nodeCount) {
    Computation computation = frame.computation();
    var touchers = new LinkedHashMap<Integer, IntList>();
    for (int id = 0; id < computation.size(); id++) {
      for (int value : flow.valuesAndScratch(frame.node(id))) {
        int chain = flow.chain(value);
        if (flow.definer(value) == frame.node(id)
            && frame.holds(flow.definer(chain))
            && flow.bytes(chain) > 0
            && !flow.shape(chain).isOnHost()) {
          IntList nodes = touchers.computeIfAbsent(chain, _ -> new IntList());
          for (int keeper : flow.keepers().of(value)) {
            if (frame.holds(keeper) && nodeOfId.applyAsInt(keeper - frame.firstNode()) >= 0) {
              nodes.add(nodeOfId.applyAsInt(keeper - frame.firstNode()));
            }
          }
        }
      }
    }
    var returned = new BitSet();
    Arrays.stream(flow.result(frame)).map(flow::chain).forEach(returned::set);
    var builder = new Builder();
    long constantBytes = 0;
    for (Map.Entry<Integer, IntList> entry : touchers.entrySet()) {
      int chain = entry.getKey();
      Opcode origin = flow.instruction(flow.definer(chain)).opcode();
      boolean isInitial = origin == Opcode.PARAMETER;
      if (origin == Opcode.CONSTANT
          || flow.isArgument(chain)
          || (isInitial && returned.get(chain))) {
        constantBytes += flow.bytes(chain);
      } else if (!entry.getValue().isEmpty()
          && !(frame.parent() < 0 && flow.isArgument(flow.buffer(chain)) && returned.get(chain))) {
        int item = builder.addItem(flow.bytes(chain), isInitial, returned.get(chain));
        Arrays.stream(entry.getValue().toArray()).forEach(node -> builder.touch(node, item));
      }
    }
    return builder.build(constantBytes, new long[nodeCount]);
  }

  /** The same footprint with time running backwards. */
  public Footprint reversed() {
    return new Footprint(
        bytes, itemsOfNode, toucherCounts, retained, initial, constantBytes, workingBytes);
  }

  public Footprint withWorkingBytes(long[] others) {
    return new Footprint(
        bytes, itemsOfNode, toucherCounts, initial, retained, constantBytes, others);
  }

  public int itemCount() {
    return bytes.length;
  }

  public long bytes(int item) {
    return bytes[item];
  }

  public Adjacency itemsOfNode() {
    return itemsOfNode;
  }

  public int toucherCount(int item) {
    return toucherCounts[item];
  }

  public boolean isInitial(int item) {
    return initial.get(item);
  }

  public boolean isRetained(int item) {
    return retained.get(item);
  }

  public long workingBytes(int node) {
    return workingBytes[node];
  }

  /** What is live before the first node. */
  public long initialBytes() {
    return constantBytes + initial.stream().mapToLong(item -> bytes[item]).sum();
  }

  /** What would be live if nothing were ever freed. */
  public long totalBytes() {
    return constantBytes + Arrays.stream(bytes).sum() + Arrays.stream(workingBytes).max().orElse(0);
  }

  /** What is live while each node of an order runs, indexed by node. */
  public long[] levels(int[] order) {
    long[] levels = new long[order.length];
    var tally = new Tally();
    for (int node : order) {
      levels[node] = tally.run(node);
    }
    return levels;
  }

  public long peakBytes(int[] order) {
    return Arrays.stream(levels(order)).max().orElse(initialBytes());
  }

  /** Follows what is live as nodes run one after another. */
  public final class Tally {
    private final int[] touched = new int[bytes.length];
    private long liveBytes = initialBytes();

    /** Runs a node, and returns what is live while it does. */
    public long run(int node) {
      long released = 0;
      for (int i = itemsOfNode.begin(node); i < itemsOfNode.end(node); i++) {
        int item = itemsOfNode.item(i);
        liveBytes += allocatedByNextTouch(item);
        released += releasedByNextTouch(item);
        touched[item]++;
      }
      liveBytes -= released;
      return liveBytes + released + workingBytes[node];
    }

    /** By how much running a node next would change what is live. */
    public long growth(int node) {
      long growth = 0;
      for (int i = itemsOfNode.begin(node); i < itemsOfNode.end(node); i++) {
        growth +=
            allocatedByNextTouch(itemsOfNode.item(i)) - releasedByNextTouch(itemsOfNode.item(i));
      }
      return growth;
    }

    /** What would be live while a node ran next. */
    public long levelIfRun(int node) {
      long level = liveBytes + workingBytes[node];
      for (int i = itemsOfNode.begin(node); i < itemsOfNode.end(node); i++) {
        level += allocatedByNextTouch(itemsOfNode.item(i));
      }
      return level;
    }

    public long liveBytes() {
      return liveBytes;
    }

    public int touches(int item) {
      return touched[item];
    }

    private long allocatedByNextTouch(int item) {
      return touched[item] == 0 && !initial.get(item) ? bytes[item] : 0;
    }

    private long releasedByNextTouch(int item) {
      return touched[item] + 1 == toucherCounts[item] && !retained.get(item) ? bytes[item] : 0;
    }
  }
}
