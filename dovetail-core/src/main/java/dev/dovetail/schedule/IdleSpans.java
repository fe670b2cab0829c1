package dev.dovetail.schedule;

import java.util.Arrays;

/** When one machine is still free. The last span never ends. */
final class IdleSpans {
  private long[] begins = new long[16];
  private long[] ends = new long[16];
  private int size;
  private int found;

  void clear() {
    begins[0] = 0;
    ends[0] = Long.MAX_VALUE;
    size = 1;
  }

  /** The earliest start from a time on at which an activity of this length fits. */
  long earliest(long from, long length) {
    int low = size - 1;
    if (from < begins[low]) {
      low = 0;
      for (int high = size - 1; low < high; ) {
        int middle = (low + high) >>> 1;
        if (ends[middle] < from + length) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      while (ends[low] - begins[low] < length) {
        low++;
      }
    }
    found = low;
    return Math.max(from, begins[low]);
  }

  /** Takes the time that {@link #earliest} last returned. */
  void take(long start, long length) {
    long end = start + length;
    boolean keepsBefore = start > begins[found];
    boolean keepsAfter = end < ends[found];
    if (keepsBefore && keepsAfter) {
      if (size == begins.length) {
        begins = Arrays.copyOf(begins, 2 * size);
        ends = Arrays.copyOf(ends, 2 * size);
      }
      shift(found, found + 1);
      ends[found] = start;
      begins[found + 1] = end;
    } else if (keepsBefore) {
      ends[found] = start;
    } else if (keepsAfter) {
      begins[found] = end;
    } else {
      shift(found + 1, found);
    }
  }

  private void shift(int from, int to) {
    System.arraycopy(begins, from, begins, to, size - from);
    System.arraycopy(ends, from, ends, to, size - from);
    size += to - from;
  }
}
