package dev.dovetail.util;

/** A row of numbers, to which a range can be added, and of which a range's least can be read. */
public final class Levels {
  private final int size;
  private final long[] least;
  private final long[] added;

  public Levels(long[] values) {
    size = Math.max(1, values.length);
    least = new long[4 * size];
    added = new long[4 * size];
    for (int i = 0; i < values.length; i++) {
      add(i, i + 1, values[i]);
    }
  }

  /** Adds to the numbers from one index up to another. */
  public void add(int from, int to, long amount) {
    add(1, 0, size, from, to, amount);
  }

  /** The least of them; the largest long if the range is empty. */
  public long least(int from, int to) {
    return from >= to ? Long.MAX_VALUE : least(1, 0, size, from, to);
  }

  private void add(int node, int begin, int end, int from, int to, long amount) {
    if (from <= begin && end <= to) {
      added[node] += amount;
      least[node] += amount;
    } else if (from < end && begin < to && from < to) {
      int middle = (begin + end) >>> 1;
      add(2 * node, begin, middle, from, to, amount);
      add(2 * node + 1, middle, end, from, to, amount);
      least[node] = added[node] + Math.min(least[2 * node], least[2 * node + 1]);
    }
  }

  private long least(int node, int begin, int end, int from, int to) {
    if (from <= begin && end <= to) {
      return least[node];
    }
    int middle = (begin + end) >>> 1;
    return added[node]
        + Math.min(
            from < middle ? least(2 * node, begin, middle, from, to) : Long.MAX_VALUE,
            middle < to ? least(2 * node + 1, middle, end, from, to) : Long.MAX_VALUE);
  }
}
