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
    for (long element : index) {
      if (!(part instanceof TupleShape tuple)
          || element < 0
          || element >= tuple.elements().size()) {
        throw new InvalidInputException(
            position, "the index " + index + " is not part of the shape " + shape);
      }
      first += tuple.firstLeaf((int) element);
      part = tuple.elements().get((int) element);
    }
    return new LeafRange(first, part.leafCount());
  }

  public static LeafRange ofElement(Instruction tuple, long index) {
    return of(tuple.shape(), List.of(index), tuple.position());
  }

  /** The index of the element of a tuple that holds one of its leaves. */
  public static int elementOf(Shape tuple, int leaf) {
    return ((TupleShape) tuple).indexOfLeaf(leaf);
  }
}
