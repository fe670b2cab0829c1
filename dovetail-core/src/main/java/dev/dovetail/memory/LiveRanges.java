package dev.dovetail.memory;

import dev.dovetail.hlo.Opcode;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;

/** When each value is live under some orders, on one clock that counts each instruction once. */
final class LiveRanges {
  private final Dataflow flow;
  private final Orders orders;
  private final int[] ranks;
  private final int[] timeOfNode;
  private final int[] nodeAtTime;
  private final int[] frameBegin;
  private final int[] frameEnd;
  private final int[] begin;
  private final int[] end;
  private final Map<Integer, Integer> originals = new HashMap<>();
  private int clock;

  LiveRanges(Dataflow flow, Orders orders, int[] ranks) {
    this.ranks = ranks;
    this.flow = flow;
    this.orders = orders;
    timeOfNode = new int[flow.nodeCount()];
    frameBegin = new int[flow.frames().size()];
    frameEnd = new int[flow.frames().size()];
    number(flow.frames().getFirst());
    nodeAtTime = Permutations.inverse(timeOfNode);
    begin = new int[flow.valueCount()];
    end = new int[flow.valueCount()];
    Adjacency keepers = flow.keepers();
    for (int value = 0; value < begin.length; value++) {
      int definer = flow.definer(value);
      begin[value] =
          flow.instruction(definer).opcode() == Opcode.PARAMETER
              ? frameBegin[flow.frameOf(definer).index()]
              : timeOfNode[definer];
      end[value] = flow.isArgument(value) && !flow.isDonated(value) ? clock : timeOfNode[definer];
      for (int i = keepers.begin(value); i < keepers.end(value); i++) {
        end[value] = Math.max(end[value], neededUntil(keepers.item(i)));
      }
    }
    for (Frame frame : flow.frames()) {
      for (int value : flow.result(frame)) {
        end[value] = Math.max(end[value], frameEnd[frame.index()]);
      }
      if (frame.parent() >= 0) {
        int caller = flow.frames().get(frame.parent()).node(frame.callerId());
        for (int value : flow.values(caller)) {
          end[value] = Math.max(end[value], timeOfNode[caller]);
        }
      }
    }
    for (int value = 0; value < begin.length; value++) {
      if (flow.returnedAs(value) != value) {
        handOver(flow.returnedAs(value), value);
      }
    }
  }

  /** The time after the last instruction. */
  int horizon() {
    return clock;
  }

  int begin(int value) {
    return begin[value];
  }

  /** The last time at which a value is live. */
  int end(int value) {
    return end[value];
  }

  /** Whether a value's definer may write it over another that ends there. */
  boolean allowsReuse(OperandReuse reuse, int dying, int value) {
    if (flow.bytes(dying) != flow.bytes(value)) {
      return false;
    }
    return Arrays.stream(flow.reads(flow.definer(value)))
        .anyMatch(taken -> original(taken) == dying && reuse.allows(taken, value));
  }

  int nodeAt(int time) {
    return nodeAtTime[Math.min(time, clock - 1)];
  }

  /** A loop or a call needs what it takes only until its body begins, whose own uses then count. */
  private int neededUntil(int node) {
    Opcode opcode = flow.instruction(node).opcode();
    return opcode == Opcode.WHILE || opcode == Opcode.CALL
        ? frameBegin[flow.callees(node).getLast().index()]
        : timeOfNode[node];
  }

  private void number(Frame frame) {
    frameBegin[frame.index()] = clock;
    for (int id : orders.of(frame.computation())) {
      flow.callees(frame.node(id)).forEach(this::number);
      timeOfNode[frame.node(id)] = clock++;
    }
    frameEnd[frame.index()] = clock;
  }

  /** Values in the order in which they come to life. */
  int[] byBegin(int[] values) {
    if (values.length == 1) {
      return values;
    }
    return Arrays.stream(values)
        .boxed()
        .sorted(
            Comparator.<Integer>comparingInt(value -> begin[value])
                .thenComparingInt(value -> end[value])
                .thenComparingInt(value -> ranks[value]))
        .mapToInt(Integer::intValue)
        .toArray();
  }

  /** Makes the result of a call or of a dropped copy one value with its source. */
  void handOver(int source, int result) {
    end[source] = Math.max(end[source], end[result]);
    originals.put(result, source);
  }

  /** The value that stands for another now that copies have been dropped. */
  int original(int value) {
    Integer source = originals.isEmpty() ? null : originals.get(value);
    return source == null ? value : original(source);
  }
}
