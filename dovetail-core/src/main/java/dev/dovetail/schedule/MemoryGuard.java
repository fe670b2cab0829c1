package dev.dovetail.schedule;

import dev.dovetail.memory.Footprint;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.Permutations;
import java.util.stream.IntStream;

/**
 * Lets activities run out of turn only while a reference list can still finish the rest within the
 * cap, as a banker lends only what it can spare. Greedy prefetching would otherwise fill memory
 * long before the peak, and nothing could then give it back.
 */
final class MemoryGuard {
  private static final long GONE = Long.MIN_VALUE / 4;

  private final Footprint footprint;
  private final long capBytes;
  private final int[] reference;
  private final int[] places;
  private final Adjacency touchers;
  private final int[] lastToucher;
  private final Footprint.Tally tally;
  private final boolean[] ran;
  private int frontier;

  // Live bytes at each place in the reference, as differences, with the highest prefix of each
  // span.
  private final int leafCount;
  private final long[] sums;
  private final long[] highest;

  MemoryGuard(Footprint footprint, long capBytes, int[] reference) {
    this.footprint = footprint;
    this.capBytes = capBytes;
    this.reference = reference;
    places = Permutations.inverse(reference);
    tally = footprint.new Tally();
    ran = new boolean[reference.length];
    var byItem = new Adjacency.Builder();
    Adjacency items = footprint.itemsOfNode();
    for (int activity : reference) {
      for (int i = items.begin(activity); i < items.end(activity); i++) {
        byItem.add(items.item(i), activity);
      }
    }
    touchers = byItem.build(footprint.itemCount());
    lastToucher =
        IntStream.range(0, footprint.itemCount()).map(item -> touchers.end(item) - 1).toArray();
    leafCount = Integer.highestOneBit(reference.length + 1) * 2;
    sums = new long[2 * leafCount];
    highest = new long[2 * leafCount];
    long[] levels = footprint.levels(reference);
    for (int place = 0; place < reference.length; place++) {
      sums[leafCount + place] =
          levels[reference[place]] - (place == 0 ? 0 : levels[reference[place - 1]]);
      highest[leafCount + place] = sums[leafCount + place];
    }
    for (int node = leafCount - 1; node > 0; node--) {
      combine(node);
    }
  }

  boolean hasRun(int activity) {
    return ran[activity];
  }

  /** The reference's first activity that has not run, which is always ready and always allowed. */
  int next() {
    return reference[frontier];
  }

  boolean allows(int activity) {
    if (activity == next()) {
      return true;
    }
    long growth = tally.growth(activity);
    return tally.levelIfRun(activity) <= Math.max(capBytes, tally.liveBytes())
        && (growth <= 0 || highestBefore(places[activity]) + growth <= capBytes);
  }

  void run(int activity) {
    ran[activity] = true;
    boolean inTurn = activity == next();
    Adjacency items = footprint.itemsOfNode();
    for (int i = items.begin(activity); i < items.end(activity) && !inTurn; i++) {
      int item = items.item(i);
      if (tally.touches(item) == 0 && !footprint.isInitial(item)) {
        add(0, places[touchers.item(touchers.begin(item))], footprint.bytes(item));
      }
      int oldEnd = lastPlace(item) + 1;
      while (lastToucher[item] >= touchers.begin(item) && ran[touchers.item(lastToucher[item])]) {
        lastToucher[item]--;
      }
      if (!footprint.isRetained(item)) {
        add(lastPlace(item) + 1, oldEnd, -footprint.bytes(item));
      }
    }
    tally.run(activity);
    set(places[activity], sums[leafCount + places[activity]]);
    while (frontier + 1 < reference.length && ran[next()]) {
      frontier++;
    }
  }

  private int lastPlace(int item) {
    return lastToucher[item] < touchers.begin(item) ? -1 : places[touchers.item(lastToucher[item])];
  }

  private long highestBefore(int place) {
    long result = GONE;
    for (int node = leafCount + place; node > 1; node /= 2) {
      if (node % 2 == 1) {
        result = Math.max(highest[node - 1], sums[node - 1] + result);
      }
    }
    return result;
  }

  private void add(int from, int to, long bytes) {
    if (from < to) {
      set(from, sums[leafCount + from] + bytes);
      set(to, sums[leafCount + to] - bytes);
    }
  }

  private void set(int place, long difference) {
    sums[leafCount + place] = difference;
    highest[leafCount + place] =
        place < reference.length && !ran[reference[place]] ? difference : GONE;
    for (int node = (leafCount + place) / 2; node > 0; node /= 2) {
      combine(node);
    }
  }

  private void combine(int node) {
    sums[node] = sums[2 * node] + sums[2 * node + 1];
    highest[node] = Math.max(highest[2 * node], sums[2 * node] + highest[2 * node + 1]);
  }
}
