package dev.dovetail.hlo;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A fixed list of shapes.
 *
 * @param elements the shapes, in order
 */
public record TupleShape(List<Shape> elements) implements Shape {
  /** Copies the list. */
  public TupleShape {
    elements = elements instanceof TupleElements ? elements : new TupleElements(elements);
  }

  /** A tuple of these shapes. */
  public static TupleShape of(Shape... elements) {
    return new TupleShape(List.of(elements));
  }

  @Override
  public List<ArrayShape> leaves() {
    var leaves = new ArrayList<ArrayShape>();
    for (Shape element : elements) {
      if (element instanceof ArrayShape array) {
        leaves.add(array);
      } else {
        leaves.addAll(element.leaves());
      }
    }
    return Collections.unmodifiableList(leaves);
  }

  @Override
  public int leafCount() {
    return firstLeaf(elements.size());
  }

  /** How many of the {@link #leaves} lie before an element. */
  public int firstLeaf(int index) {
    return ((TupleElements) elements).firstLeaf(index);
  }

  /** The index of the element that holds one of the {@link #leaves}. */
  public int indexOfLeaf(int leaf) {
    return ((TupleElements) elements).indexOfLeaf(leaf);
  }

  @Override
  public long byteSize() {
    long bytes = 0;
    for (Shape element : elements) {
      bytes += element.byteSize();
    }
    return bytes;
  }

  @Override
  public TupleShape withoutLayout() {
    return new TupleShape(elements.stream().map(Shape::withoutLayout).toList());
  }

  @Override
  public boolean hasSameDimensions(Shape other) {
    return other instanceof TupleShape(List<Shape> theirs)
        && theirs.size() == elements.size()
        && IntStream.range(0, elements.size())
            .allMatch(i -> elements.get(i).hasSameDimensions(theirs.get(i)));
  }

  @Override
  public String toString() {
    return elements.stream().map(Shape::toString).collect(joining(", ", "(", ")"));
  }
}
