package dev.dovetail.hlo.view;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import java.util.List;

/**
 * The arrays under one index of a shape, as positions among all its leaves.
 *
 * @param first the position of the first
 * @param count how many there are
 */
public record LeafRange(int first, int count) {
  /** The leaves under an index such as {@code {1,0}}; a bad index is a fault at the given place. */
  public static LeafRange of(Shape shape, List<Long> index, Position position) {
    Shape part = shape;
    int first = 0;
    for (long step : index) {
      if (!(part instanceof TupleShape(List<Shape> elements))
          || step < 0
          || step >= elements.size()) {
        throw new InvalidInputException(
            position, "the index " + index + " is not part of the shape " + shape);
      }
      for (int i = 0; i < step; i++) {
        first += elements.get(i).leafCount();
      }
      part = elements.get((int) step);
    }
    return new LeafRange(first, part.leafCount());
  }

  public static LeafRange ofElement(Instruction tuple, long index) {
    return of(tuple.shape(), List.of(index), tuple.position());
  }

  /** The index of the element of a tuple that holds one of its leaves. */
  public static int elementOf(Shape tuple, int leaf) {
    List<Shape> elements = ((TupleShape) tuple).elements();
    int index = 0;
    for (int left = leaf; left >= elements.get(index).leafCount(); index++) {
      left -= elements.get(index).leafCount();
    }
    return index;
  }
}
