package dev.dovetail.hlo.shape;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** The shapes of operations that apply a computation to scalars. */
final class ReductionShapes {
  private static final Shape PREDICATE = ArrayShape.of(ElementType.PRED);

  private ReductionShapes() {}

  static Shape reduced(Application use) {
    var _ = use.sizes(use.array(0), Keys.DIMENSIONS);
    return combined(use, Application.otherSizes(use.array(0), use.get(Keys.DIMENSIONS), List.of()));
  }

  static Shape reducedInWindows(Application use) {
    return combined(use, ProductShapes.windowed(use, use.array(0).dimensions()));
  }

  /** The arrays come first, and then an initial value for each. */
  private static Shape combined(Application use, List<Long> sizes) {
    int arrays = Math.ceilDiv(use.count(), 2);
    use.requireCount(2 * arrays);
    requireSameSizes(use, arrays);
    for (int i = 0; i < arrays; i++) {
      use.requireOperand(arrays + i, use.array(arrays + i).withType(use.array(i).type()));
    }
    IntFunction<Shape> accumulator = i -> use.operand(arrays + i % arrays);
    requireApplied(use, 2 * arrays, accumulator, Application.each(arrays, accumulator));
    return Application.each(arrays, i -> Application.sized(use.array(arrays + i), sizes));
  }

  static Shape sorted(Application use) {
    if (use.sizes(use.array(0), Keys.DIMENSIONS).size() != 1) {
      throw use.fault("needs exactly one dimension");
    }
    requireSameSizes(use, use.count());
    requireApplied(use, 2 * use.count(), i -> scalar(use, i / 2), PREDICATE);
    return Application.each(use.count(), use::operand);
  }

  static Shape mapped(Application use) {
    requireSameSizes(use, use.count());
    List<ArrayShape> results = applied(use).root().shape().leaves();
    if (results.size() != 1) {
      throw use.fault("needs to_apply, a computation that gives a scalar");
    }
    ArrayShape result = results.getFirst();
    requireApplied(use, use.count(), i -> scalar(use, i), ArrayShape.of(result.type()));
    return Application.sized(result, use.array(0).dimensions());
  }

  private static void requireSameSizes(Application use, int arrays) {
    for (int i = 1; i < arrays; i++) {
      use.requireOperand(i, use.array(0).withType(use.array(i).type()));
    }
  }

  private static Shape scalar(Application use, int operand) {
    return ArrayShape.of(use.array(operand).type());
  }

  private static Computation applied(Application use) {
    if (use.callees().size() != 1) {
      throw use.fault("needs to_apply, one computation");
    }
    return use.callees().getFirst();
  }

  private static void requireApplied(
      Application use, int parameterCount, IntFunction<Shape> parameter, Shape result) {
    Computation applied = applied(use);
    Signatures.requireArguments(
        use.instruction(),
        applied,
        IntStream.range(0, parameterCount).mapToObj(parameter).toList());
    // A lone result may stand in a tuple.
    if (!ShapeMatch.holds(TupleShape.of(result), applied.root().shape())) {
      Signatures.requireResult(use.instruction(), applied, result);
    }
  }
}
