package dev.dovetail.memory;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Places buffers in one heap, each in the tightest hole that is free whenever the buffer is live.
 *
 * <p>A tree over time keeps, at each node, the addresses taken throughout its span and those taken
 * at any point of it. Adjacent buffers fuse into one range, so a query merges a few short lists
 * instead of visiting every buffer that it overlaps.
 */
final class AddressSpace {
  static final int ALIGNMENT_BYTES = 256;

  /**
   * Long-lived buffers are recorded in each of this many spans, where they fuse with one another.
   */
  private static final int TOP_SPANS = 32;

  private final int leafCount;
  private final @Nullable Ranges[] throughout;
  private final @Nullable Ranges[] somewhere;
  private Ranges taken = new Ranges();
  private Ranges spare = new Ranges();
  private long wantedBytes;
  private long heightBytes;

  /** Disjoint address ranges in ascending order, as alternating starts and ends. */
  private static final class Ranges {
    long[] bounds = new long[4];
    int size;

    void add(long start, long end) {
      int found = Arrays.binarySearch(bounds, 0, size, start);
      int from = (found < 0 ? -found - 1 : found) & ~1;
      int to = from;
      while (to < size && bounds[to] <= end) {
        to += 2;
      }
      long low = to > from ? Math.min(start, bounds[from]) : start;
      long high = to > from ? Math.max(end, bounds[to - 1]) : end;
      if (to - from != 2) {
        reserve(size + 2);
        System.arraycopy(bounds, to, bounds, from + 2, size - to);
        size += from + 2 - to;
      }
      bounds[from] = low;
      bounds[from + 1] = high;
    }

    /** Holes under the given size are of no use, so they are closed too. */
    void setToUnion(Ranges first, Ranges second, long leastHoleBytes) {
      reserve(first.size + second.size);
      size = 0;
      for (int i = 0, j = 0; i < first.size || j < second.size; ) {
        boolean fromFirst =
            j == second.size || (i < first.size && first.bounds[i] <= second.bounds[j]);
        long start = fromFirst ? first.bounds[i++] : second.bounds[j++];
        long end = fromFirst ? first.bounds[i++] : second.bounds[j++];
        if (size > 0 && start - bounds[size - 1] < leastHoleBytes) {
          bounds[size - 1] = Math.max(bounds[size - 1], end);
        } else {
          bounds[size++] = start;
          bounds[size++] = end;
        }
      }
    }

    private void reserve(int capacity) {
      if (capacity > bounds.length) {
        bounds = Arrays.copyOf(bounds, 2 * capacity);
      }
    }
  }

  AddressSpace(int timeCount) {
    leafCount = Integer.highestOneBit(Math.max(1, timeCount)) * 2;
    throughout = new Ranges[2 * leafCount];
    somewhere = new Ranges[2 * leafCount];
  }

  long heightBytes() {
    return heightBytes;
  }

  /** Places a buffer that is live in these spans: pairs of first and last times. */
  void place(long bytes, int[] spans) {
    taken.size = 0;
    wantedBytes = bytes;
    for (int i = 0; i < spans.length; i += 2) {
      collect(1, 0, leafCount - 1, spans[i], spans[i + 1]);
    }
    long address = taken.size == 0 ? 0 : taken.bounds[taken.size - 1];
    long tightest = Long.MAX_VALUE;
    for (int i = 0; i < taken.size; i += 2) {
      long start = i == 0 ? 0 : taken.bounds[i - 1];
      long room = taken.bounds[i] - start;
      if (room >= bytes && room < tightest) {
        tightest = room;
        address = start;
      }
    }
    heightBytes = Math.max(heightBytes, address + bytes);
    for (int i = 0; i < spans.length; i += 2) {
      occupy(1, 0, leafCount - 1, spans[i], spans[i + 1], address, address + aligned(bytes));
    }
  }

  static long aligned(long bytes) {
    return Math.ceilDiv(bytes, ALIGNMENT_BYTES) * ALIGNMENT_BYTES;
  }

  private void collect(int node, int low, int high, int first, int last) {
    if (last < low || first > high || somewhere[node] == null) {
      return;
    }
    boolean covered = first <= low && high <= last;
    Ranges ranges = covered ? somewhere[node] : throughout[node];
    if (ranges != null) {
      Ranges union = spare;
      union.setToUnion(taken, ranges, wantedBytes);
      spare = taken;
      taken = union;
    }
    if (!covered) {
      int middle = (low + high) >>> 1;
      collect(2 * node, low, middle, first, last);
      collect(2 * node + 1, middle + 1, high, first, last);
    }
  }

  private void occupy(int node, int low, int high, int first, int last, long start, long end) {
    if (last < low || first > high) {
      return;
    }
    at(somewhere, node).add(start, end);
    if (first <= low && high <= last && high - low < leafCount / TOP_SPANS + 1) {
      at(throughout, node).add(start, end);
    } else {
      int middle = (low + high) >>> 1;
      occupy(2 * node, low, middle, first, last, start, end);
      occupy(2 * node + 1, middle + 1, high, first, last, start, end);
    }
  }

  private static Ranges at(@Nullable Ranges[] tree, int node) {
    Ranges ranges = tree[node];
    if (ranges == null) {
      ranges = new Ranges();
      tree[node] = ranges;
    }
    return ranges;
  }
}
