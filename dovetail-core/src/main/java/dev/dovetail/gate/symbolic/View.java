package dev.dovetail.gate.symbolic;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.view.ElementOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntToLongFunction;

/**
 * A walk over an array's memory, which picks its elements in some order. Slices, transposes, copies
 * and a scalar's broadcasts are all such walks, and those that pick the same are equal.
 *
 * @param first the position of the first element, counted in elements
 * @param axes nested loops, outermost first. None has one step, and none continues the next
 */
record View(long first, List<Axis> axes) {
  record Axis(long count, long stride) {}

  View {
    var merged = new ArrayList<Axis>();
    for (Axis axis : axes) {
      if (axis.count != 1) {
        boolean continues =
            !merged.isEmpty() && merged.getLast().stride == axis.count * axis.stride;
        merged.add(
            continues ? new Axis(merged.removeLast().count * axis.count, axis.stride) : axis);
      }
    }
    axes = List.copyOf(merged);
  }

  /** Elements that follow each other. */
  static View run(long first, long count) {
    return new View(first, List.of(new Axis(count, 1)));
  }

  /** The first element, again and again. */
  static View fill(long count) {
    return new View(0, List.of(new Axis(count, 0)));
  }

  /** Fills an array in the order of its memory, moving so far for a step in each dimension. */
  static View into(ArrayShape result, long first, IntToLongFunction strideOfDimension) {
    var axes = new ArrayList<Axis>();
    for (int dimension : ElementOrder.of(result).reversed()) {
      axes.add(
          new Axis(result.dimensions().get(dimension), strideOfDimension.applyAsLong(dimension)));
    }
    return new View(first, axes);
  }

  /** How many elements apart the neighbours along each dimension lie; 0 where there are none. */
  static long[] strides(ArrayShape array) {
    long[] strides = new long[array.rank()];
    long stride = 1;
    for (int dimension : ElementOrder.of(array)) {
      strides[dimension] = stride;
      stride *= array.dimensions().get(dimension);
    }
    return strides;
  }

  /** The same walk from another position. */
  View from(long position) {
    return new View(position, axes);
  }

  /** The same walk several times, each so much further on. */
  View repeated(long times, long stride) {
    var all = new ArrayList<>(axes);
    all.addFirst(new Axis(times, stride));
    return new View(first, all);
  }

  long count() {
    long count = 1;
    for (Axis axis : axes) {
      count *= axis.count;
    }
    return count;
  }

  /** The highest position that it visits. */
  long last() {
    long last = first;
    for (Axis axis : axes) {
      last += (axis.count - 1) * axis.stride;
    }
    return last;
  }

  boolean isRun() {
    return axes.isEmpty() || (axes.size() == 1 && axes.getFirst().stride == 1);
  }

  boolean isFill() {
    return axes.size() == 1 && axes.getFirst().stride == 0;
  }
}
