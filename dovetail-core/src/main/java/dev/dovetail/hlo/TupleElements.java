package dev.dovetail.hlo;

import java.util.AbstractList;
import java.util.List;
import java.util.Objects;
import java.util.RandomAccess;

/** A tuple's shapes, with running totals: a loop's state can have tens of thousands of them. */
final class TupleElements extends AbstractList<Shape> implements RandomAccess {
  private final Shape[] shapes;
  private final int[] firstLeaves;

  TupleElements(List<Shape> elements) {
    shapes = elements.toArray(Shape[]::new);
    firstLeaves = new int[shapes.length + 1];
    for (int i = 0; i < shapes.length; i++) {
      firstLeaves[i + 1] = firstLeaves[i] + shapes[i].leafCount();
    }
  }

  @Override
  public Shape get(int index) {
    return shapes[index];
  }

  @Override
  public int size() {
    return shapes.length;
  }

  int firstLeaf(int index) {
    return firstLeaves[index];
  }

  int indexOfLeaf(int leaf) {
    Objects.checkIndex(leaf, firstLeaves[shapes.length]);
    int low = 0;
    for (int high = shapes.length - 1; low < high; ) {
      int middle = (low + high) >>> 1;
      if (firstLeaves[middle + 1] <= leaf) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
}
