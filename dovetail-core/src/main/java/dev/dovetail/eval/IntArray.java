package dev.dovetail.eval;

import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.eval.scalar.Codec;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.view.Literals;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A small array of integers or predicates, in row-major order; or a single float. */
public final class IntArray {
  private static final long MAX_ELEMENTS = DeviceGrid.MAX_DEVICES;

  final ArrayShape shape;
  final long[] elements;

  IntArray(ArrayShape shape, long[] elements) {
    this.shape = shape;
    this.elements = elements;
  }

  /** Whether arrays of a shape can be represented. */
  public static boolean holds(Shape shape) {
    return shape instanceof ArrayShape array
        && array.elementCount() <= MAX_ELEMENTS
        && array.dynamicDimensions().isEmpty()
        && (array.type() == ElementType.PRED
            || array.type().isSignedInteger()
            || array.type().isUnsignedInteger()
            || (array.elementCount() == 1 && Codec.supports(array.type())));
  }

  public static IntArray scalar(ElementType type, long value) {
    return new IntArray(ArrayShape.of(type), new long[] {value});
  }

  /** A constant's value; null if it is elided or cannot be represented. */
  public static @Nullable IntArray of(Instruction constant) {
    if (!holds(constant.shape()) || Literals.isElided(constant)) {
      return null;
    }
    var shape = (ArrayShape) constant.shape();
    LongStream.Builder values = LongStream.builder();
    try {
      Literals.forEachScalar(constant, text -> values.add(Codec.of(shape.type()).parse(text)));
    } catch (IllegalArgumentException e) {
      throw new InvalidInputException(
          constant.position(), "the value of " + constant + " does not suit its type");
    }
    long[] elements = values.build().toArray();
    return elements.length == shape.elementCount() ? new IntArray(shape, elements) : null;
  }

  /** An array of this one's shape, which has one element. */
  public IntArray withOnly(long value) {
    return new IntArray(shape, new long[] {value});
  }

  /** The same elements in another shape of that size. */
  public IntArray withShape(ArrayShape other) {
    return new IntArray(other, elements);
  }

  public boolean isFinite() {
    return !shape.type().isFloatingPoint() || Double.isFinite(Double.longBitsToDouble(first()));
  }

  public boolean isZero() {
    return Arrays.stream(elements).allMatch(element -> element == 0);
  }

  public ArrayShape shape() {
    return shape;
  }

  public long first() {
    return elements[0];
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof IntArray array && Arrays.equals(elements, array.elements);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(elements);
  }
}
