package dev.dovetail.memory;

import dev.dovetail.util.Adjacency;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Packs the temporaries twice, by size and by lifetime, and keeps the lower heap. */
final class TemporaryHeap {
  private final Dataflow flow;
  private final LiveRanges ranges;
  private final OperandReuse reuse;
  private final int[] ranks;
  private final Adjacency.Builder births = new Adjacency.Builder();
  private final Adjacency.Builder deaths = new Adjacency.Builder();
  private final BitSet alone = new BitSet();
  private final int[] owner;
  private final int[] lastTime;

  /** Values at one address, with the first and last event of each. */
  private record Tenant(
      long bytes, int rank, int firstLength, int wholeLength, Adjacency members, int owner) {}

  TemporaryHeap(Dataflow flow, LiveRanges ranges, OperandReuse reuse, int[] ranks) {
    this.flow = flow;
    this.ranges = ranges;
    this.reuse = reuse;
    this.ranks = ranks;
    owner = new int[flow.valueCount()];
    Arrays.fill(owner, -1);
    lastTime = new int[flow.valueCount()];
  }

  /** Adds the values of one buffer. */
  void add(int[] values) {
    int[] inOrder = ranges.byBegin(values);
    int liveUntil = 0;
    for (int i = 0; i < inOrder.length; i++) {
      int value = inOrder[i];
      liveUntil = Math.max(liveUntil, ranges.end(value));
      owner[value] = inOrder[0];
      lastTime[value] =
          i + 1 < inOrder.length ? Math.min(liveUntil, ranges.begin(inOrder[i + 1])) : liveUntil;
    }
    alone.set(values[0], values.length == 1);
  }

  /** Packs, given all values in the order of their ranks. */
  long pack(int[] byRank) {
    // XLA takes the values of one moment by when they begin, then by when they end, then by rank.
    int[] held = Arrays.stream(byRank).filter(value -> owner[value] >= 0).toArray();
    for (int value : sortedBy(sortedBy(held, value -> lastTime[value]), ranges::begin)) {
      births.add(ranges.begin(value), value);
      deaths.add(lastTime[value], value);
    }
    Adjacency born = births.build(ranges.horizon() + 1);
    Adjacency dying = deaths.build(ranges.horizon() + 1);
    // Lifetimes are measured in allocations and releases, not in instructions.
    int[] first = new int[owner.length];
    int[] last = new int[owner.length];
    Arrays.fill(last, -1);
    int event = 0;
    var sharers = new Adjacency.Builder();
    for (int time = 0; time <= ranges.horizon(); time++) {
      for (int i = born.begin(time); i < born.end(time); i++) {
        int value = born.item(i);
        int replaced = replacedOperand(value, last);
        if (replaced >= 0) {
          last[replaced] = event++;
          owner[value] = owner[replaced];
        }
        first[value] = event++;
        sharers.add(owner[value], value);
      }
      for (int i = dying.begin(time); i < dying.end(time); i++) {
        if (last[dying.item(i)] < 0) {
          last[dying.item(i)] = event++;
        }
      }
    }
    Adjacency members = sharers.build(owner.length);
    var tenants = new ArrayList<Tenant>();
    for (int value = 0; value < owner.length; value++) {
      if (members.count(value) > 0) {
        tenants.add(
            new Tenant(
                flow.bytes(value),
                ranks[value],
                last[value] - first[value],
                last[members.item(members.end(value) - 1)] - first[value],
                members,
                value));
      }
    }
    Comparator<Tenant> larger = (a, b) -> Long.compare(b.bytes, a.bytes);
    Comparator<Tenant> bySize =
        larger.thenComparingInt(tenant -> -tenant.firstLength).thenComparingInt(Tenant::rank);
    Comparator<Tenant> byLifetime =
        Comparator.<Tenant>comparingInt(tenant -> -tenant.wholeLength)
            .thenComparing(larger)
            .thenComparingInt(Tenant::rank);
    int[] moments = moments(first, event);
    return Stream.of(bySize, byLifetime)
        .parallel()
        .mapToLong(order -> height(tenants, order, first, last, moments))
        .min()
        .orElseThrow();
  }

  /** The values by a time of each; those with the same time keep their order. */
  private static int[] sortedBy(int[] values, IntUnaryOperator time) {
    long[] keys = new long[values.length];
    Arrays.setAll(keys, i -> (long) time.applyAsInt(values[i]) << Integer.SIZE | i);
    Arrays.sort(keys);
    return Arrays.stream(keys).mapToInt(key -> values[(int) key]).toArray();
  }

  /** Numbers events so that a run of allocations and the releases after it are one moment. */
  private int[] moments(int[] first, int eventCount) {
    var allocates = new BitSet();
    IntStream.range(0, owner.length)
        .filter(value -> owner[value] >= 0)
        .forEach(value -> allocates.set(first[value]));
    int[] moments = new int[eventCount + 1];
    for (int event = 1; event <= eventCount; event++) {
      moments[event] =
          moments[event - 1] + (allocates.get(event) && !allocates.get(event - 1) ? 1 : 0);
    }
    return moments;
  }

  /** The operand that a value is written over, or -1. Only a direct operand's own value can be. */
  private int replacedOperand(int value, int[] last) {
    int node = flow.definer(value);
    Frame frame = flow.frameOf(node);
    for (int operand :
        alone.get(value) ? frame.computation().operandIds(node - frame.firstNode()) : new int[0]) {
      int[] held = flow.values(frame.node(operand));
      int old = held.length == 1 ? ranges.original(held[0]) : -1;
      if (old >= 0
          && alone.get(old)
          && flow.definer(held[0]) == frame.node(operand)
          && flow.returnedAs(held[0]) == held[0]
          && flow.values(flow.definer(old)).length == 1
          && last[old] < 0
          && ranges.end(old) == ranges.begin(value)
          && reuse.allows(held[0], value)) {
        return old;
      }
    }

    return -1;
  }

  private static long height(
      List<Tenant> tenants, Comparator<Tenant> order, int[] first, int[] last, int[] moments) {
    var space = new AddressSpace(moments[moments.length - 1] + 1);
    for (Tenant tenant : tenants.stream().sorted(order).toList()) {
      int[] values = tenant.members.of(tenant.owner);
      int[] spans = new int[2 * values.length];
      Arrays.setAll(spans, i -> moments[i % 2 == 0 ? first[values[i / 2]] : last[values[i / 2]]]);
      space.place(tenant.bytes, spans);
    }
    return space.heightBytes();
  }
}
