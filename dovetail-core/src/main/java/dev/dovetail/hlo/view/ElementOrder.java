package dev.dovetail.hlo.view;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Layout;
import java.util.List;
import java.util.stream.IntStream;

/** The order in which an array's elements lie in memory. */
public final class ElementOrder {
  private ElementOrder() {}

  /** The dimensions, fastest-varying first. One of size 1 makes no difference, and is left out. */
  public static List<Integer> of(ArrayShape array) {
    return array
        .layout()
        .map(Layout::minorToMajor)
        .orElseGet(() -> IntStream.range(0, array.rank()).boxed().toList().reversed())
        .stream()
        .filter(dimension -> array.dimensions().get(dimension) != 1)
        .toList();
  }
}
