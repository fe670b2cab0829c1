package dev.dovetail.memory;

import dev.dovetail.util.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * The allocations of results and donated arguments, which hold temporaries while they are idle.
 *
 * <p>There can be tens of thousands of both, so the allocations stand on shelves, and each shelf
 * knows the idle spans on it. A search looks only at the shelves that have a span to fit.
 */
final class IdleAllocations {
  private static final int SHELF_SIZE = 64;

  private final LiveRanges ranges;
  private final OperandReuse reuse;
  private final List<Shelf> shelves = new ArrayList<>();

  /** The values in one allocation, in time order. */
  private final class Allocation {
    int[] values;
    int size;

    Allocation(int[] values) {
      this.values = values.clone();
      size = values.length;
    }

    boolean admitsAll(int[] guests) {
      for (int guest : guests) {
        int place = placeOf(guest);
        if ((place > 0 && !precedes(values[place - 1], guest))
            || (place < size && !precedes(guest, values[place]))) {
          return false;
        }
      }
      return true;
    }

    void take(int guest) {
      int place = placeOf(guest);
      values = size < values.length ? values : Arrays.copyOf(values, 2 * size);
      System.arraycopy(values, place, values, place + 1, size++ - place);
      values[place] = guest;
    }

    /** When the idle span before a value begins. */
    int idleFrom(int place) {
      return place == 0 ? 0 : ranges.end(values[place - 1]);
    }

    int idleUntil(int place) {
      return place == size ? ranges.horizon() : ranges.begin(values[place]);
    }

    private int placeOf(int value) {
      int low = 0;
      for (int high = size; low < high; ) {
        int middle = (low + high) >>> 1;
        if (ranges.begin(values[middle]) < ranges.begin(value)) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      return low;
    }
  }

  /**
   * Spans only shrink, so a stale list of them costs a search in vain, and never misses a place.
   */
  private final class Shelf {
    final List<Allocation> allocations = new ArrayList<>();

    // The spans that lie in no other, in ascending order of both ends.
    int[] idleFrom = {0};
    int[] idleUntil = {Integer.MAX_VALUE};
    int valueCount;
    int lookedInVain;

    boolean lend(int[] guests) {
      int found = Arrays.binarySearch(idleFrom, ranges.begin(guests[0]));
      int span = found >= 0 ? found : -found - 2;
      if (span < 0 || idleUntil[span] < ranges.end(guests[0])) {
        return false;
      }
      for (Allocation allocation : allocations.reversed()) {
        if (allocation.admitsAll(guests)) {
          Arrays.stream(guests).forEach(allocation::take);
          valueCount += guests.length;
          return true;
        }
      }
      // Listing the spans pays once as much time has been lost without them.
      lookedInVain += allocations.size();
      if (allocations.size() == SHELF_SIZE && lookedInVain > 2 * valueCount) {
        listSpans();
      }
      return false;
    }

    private void listSpans() {
      var latestByBegin = new TreeMap<Integer, Integer>();
      for (Allocation allocation : allocations) {
        for (int place = 0; place <= allocation.size; place++) {
          latestByBegin.merge(allocation.idleFrom(place), allocation.idleUntil(place), Math::max);
        }
      }
      var from = new IntList();
      var until = new IntList();
      latestByBegin.forEach((begin, end) -> {
        if (until.isEmpty() || end > until.last()) {
          from.add(begin);
          until.add(end);
        }
      });
      idleFrom = from.toArray();
      idleUntil = until.toArray();
      lookedInVain = 0;
    }
  }

  IdleAllocations(LiveRanges ranges, OperandReuse reuse) {
    this.ranges = ranges;
    this.reuse = reuse;
  }

  /** Offers a buffer's allocation to all that follow, which must be no larger. */
  void add(int[] values) {
    var allocation = new Allocation(ranges.byBegin(values));
    if (IntStream.range(0, values.length)
        .anyMatch(place -> allocation.idleFrom(place) < allocation.idleUntil(place))) {
      if (shelves.isEmpty() || shelves.getLast().allocations.size() == SHELF_SIZE) {
        shelves.add(new Shelf());
      }
      shelves.getLast().allocations.add(allocation);
      shelves.getLast().valueCount += values.length;
    }
  }

  /** Puts a buffer in the smallest allocation that is idle whenever it is live, if there is one. */
  boolean lend(int[] values) {
    for (int i = shelves.size() - 1; i >= 0; i--) {
      if (shelves.get(i).lend(values)) {
        return true;
      }
    }
    return false;
  }

  private boolean precedes(int earlier, int later) {
    return ranges.end(earlier) < ranges.begin(later)
        || (ranges.end(earlier) == ranges.begin(later)
            && ranges.allowsReuse(reuse, earlier, later));
  }
}
