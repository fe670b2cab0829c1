package dev.dovetail.eval;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.dovetail.eval.scalar.Codec;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.Literals;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.ToIntFunction;

/** Operations that make a value from no operand. */
final class Sources {
  private Sources() {}

  static Kernel zeros(Signature signature) {
    Shape shape = signature.instruction().shape();
    return (_, _) -> Value.zeros(shape);
  }

  static Kernel integer(Signature signature, ToIntFunction<Surroundings> id) {
    ArrayShape shape = signature.result();
    Codec codec = Codec.of(shape.type());
    signature.require(shape.rank() == 0 && !codec.isFloat(), "must give an integer scalar");
    return (_, surroundings) -> firstOnly(shape, codec.fit(id.applyAsInt(surroundings)));
  }

  private static ArrayValue firstOnly(ArrayShape shape, long lane) {
    ArrayValue result = ArrayValue.allocate(shape);
    Codec.of(shape.type()).set(result.data(), 0, lane);
    return result;
  }

  static Kernel constant(Signature signature) {
    if (Literals.isElided(signature.instruction())) {
      throw new Unsupported(
          "the dump left out the constant's value; dump again with"
              + " --xla_dump_large_constants=true");
    }
    var texts = new ArrayList<String>();
    Literals.forEachScalar(signature.instruction(), texts::add);
    Shape shape = signature.instruction().shape();
    long elements = shape.leaves().stream().mapToLong(ArrayShape::elementCount).sum();
    if (shape instanceof ArrayShape array && texts.size() == 1 && elements > 1) {
      // XLA reads a lone scalar as the first element, and leaves the rest zero.
      Codec codec = Codec.of(array.type());
      long first = lane(signature, codec, texts.getFirst());
      return (_, _) -> firstOnly(array, first);
    }
    if (texts.size() != elements) {
      throw signature.fault(
          "has " + Units.count(texts.size(), "value") + ", but its shape holds " + elements);
    }
    Iterator<String> next = texts.iterator();
    var leaves = new ArrayList<ArrayValue>();
    for (ArrayShape leaf : shape.leaves()) {
      Codec codec = Codec.of(leaf.type());
      ArrayValue rowMajor = ArrayValue.allocate(leaf.withoutLayout());
      for (long i = 0, count = leaf.elementCount(); i < count; i++) {
        codec.set(rowMajor.data(), i, lane(signature, codec, next.next()));
      }
      leaves.add(ArrayValue.of(leaf, rowMajor.withLayoutOf(leaf).data().asReadOnly()));
    }
    Value value = Value.of(shape, leaves);
    return (_, _) -> value;
  }

  private static long lane(Signature signature, Codec codec, String text) {
    try {
      return codec.parse(text);
    } catch (IllegalArgumentException e) {
      throw signature.fault(
          "expected a value of type " + codec.type().text() + ", but found " + text);
    }
  }

  static Kernel.OfArrays iota(Signature signature) {
    ArrayShape shape = signature.result();
    long dimension = Keys.IOTA_DIMENSION.of(signature.instruction());
    int[] along =
        signature.dimensions(Keys.IOTA_DIMENSION.name(), List.of(dimension), shape.rank());
    View result = View.of(shape);
    long length = result.count() == 0 ? 0 : result.size(along[0]);
    var spread =
        new StridedCopy(
            View.rowMajor(length).broadcast(result.sizes(), along), result, shape.type());
    return _ -> spread.toNew(Conversions.convert(counting(length), shape.type()).data(), shape);
  }

  /** The {@code s64} numbers from 0. */
  static ArrayValue counting(long length) {
    ArrayValue numbers = ArrayValue.allocate(ArrayShape.of(ElementType.S64, length));
    for (long i = 0; i < length; i++) {
      numbers.data().setAtIndex(JAVA_LONG_UNALIGNED, i, i);
    }
    return numbers;
  }
}
