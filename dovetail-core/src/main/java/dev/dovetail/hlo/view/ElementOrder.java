package dev.dovetail.hlo.view;

import dev.dovetail.hlo.ArrayShape;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The order in which an array's elements lie in memory. */
public final class ElementOrder {
  private ElementOrder() {}

  /** The dimensions, fastest-varying first. One of size 1 makes no difference, and is left out. */
  public static List<Integer> of(ArrayShape array) {
    List<Integer> written = array.layout().isPresent() ? array.layout().get().minorToMajor() : null;
    var order = new ArrayList<Integer>(array.rank());
    for (int i = 0; i < array.rank(); i++) {
      int dimension = written == null ? array.rank() - 1 - i : written.get(i);
      if (array.dimensions().get(dimension) != 1) {
        order.add(dimension);
      }
    }
    return Collections.unmodifiableList(order);
  }

  /** Whether the elements lie as they would with no layout. */
  public static boolean isRowMajor(ArrayShape array) {
    return of(array).equals(of(array.withoutLayout()));
  }
}
