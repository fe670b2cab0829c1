package dev.dovetail.hlo.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LeafRangeTest {
  @Test
  void leavesAreCountedThroughNestedAndEmptyTuples() {
    Shape array = ArrayShape.of(ElementType.F32);
    Shape shape =
        TupleShape.of(
            TupleShape.of(),
            array,
            TupleShape.of(array, TupleShape.of(), array),
            TupleShape.of(),
            array);
    assertThat(IntStream.range(0, shape.leafCount()).map(leaf -> LeafRange.elementOf(shape, leaf)))
        .containsExactly(1, 2, 2, 4);
    assertThat(LeafRange.of(shape, List.of(2L), Position.NONE)).isEqualTo(new LeafRange(1, 2));
    assertThat(LeafRange.of(shape, List.of(2L, 2L), Position.NONE)).isEqualTo(new LeafRange(2, 1));
  }
}
