package dev.dovetail.hlo;

import dev.dovetail.util.Units;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/**
 * An array, a scalar or a token.
 *
 * @param type the type of the elements
 * @param dimensions the sizes; a bound where dynamic, or {@link #UNBOUNDED}
 * @param dynamicDimensions the indices of the dimensions whose size is known only at run time
 * @param layout the layout, where one is given
 * @param isBuffer whether this is XLA's mutable buffer type, written {@code b(f32[8])}
 */
public record ArrayShape(
    ElementType type,
    List<Long> dimensions,
    Set<Integer> dynamicDimensions,
    Optional<Layout> layout,
    boolean isBuffer)
    implements Shape {
  /** The size of a dimension written {@code ?}. It counts as 1 in sizes. */
  public static final long UNBOUNDED = -1;

  /** The most elements that an array may have. */
  public static final long MAX_ELEMENTS = 1L << 48;

  /** Checks the sizes, and that the layout orders exactly these dimensions. */
  public ArrayShape {
    dimensions = List.copyOf(dimensions);
    dynamicDimensions = Set.copyOf(dynamicDimensions);
    double elements = 1;
    for (long size : dimensions) {
      elements *= Math.max(1, size);
      if (size < UNBOUNDED || elements > (double) MAX_ELEMENTS) {
        throw new IllegalArgumentException(
            "expected sizes of 0 or more and at most 2^48 elements, not " + dimensions);
      }
    }
    if (layout.isPresent()
        && !layout.get().minorToMajor().stream()
            .sorted()
            .toList()
            .equals(IntStream.range(0, dimensions.size()).boxed().toList())) {
      throw new IllegalArgumentException(
          "the layout "
              + layout.get()
              + " does not order "
              + Units.count(dimensions.size(), "dimension"));
    }
  }

  /** A static array with no layout. */
  public static ArrayShape of(ElementType type, long... dimensions) {
    return of(type, Arrays.stream(dimensions).boxed().toList());
  }

  /** A static array with no layout. */
  public static ArrayShape of(ElementType type, List<Long> dimensions) {
    return new ArrayShape(type, dimensions, Set.of(), Optional.empty(), false);
  }

  /** The same array with elements of another type. */
  public ArrayShape withType(ElementType other) {
    return new ArrayShape(other, dimensions, dynamicDimensions, layout, isBuffer);
  }

  /** The number of dimensions. */
  public int rank() {
    return dimensions.size();
  }

  /** The product of the dimensions. */
  public long elementCount() {
    long count = 1;
    for (int i = 0; i < dimensions.size(); i++) {
      count *= Math.abs(dimensions.get(i));
    }
    return count;
  }

  /** Whether the array is of static size, in device memory, and neither tiled nor packed. */
  public boolean isOrdinary() {
    return dynamicDimensions.isEmpty()
        && !isBuffer
        && (layout.isEmpty() || layout.get().details().isEmpty());
  }

  /** Whether the array lives in the host's memory and not the device's. */
  public boolean isOnHost() {
    return layout.isPresent() && layout.get().memorySpace() == Layout.HOST_MEMORY_SPACE;
  }

  @Override
  public List<ArrayShape> leaves() {
    return List.of(this);
  }

  @Override
  public int leafCount() {
    return 1;
  }

  @Override
  public long byteSize() {
    int packedBits = layout.isPresent() ? layout.get().elementBits() : 0;
    long data =
        packedBits > 0
            ? Math.ceilDiv(elementCount() * Math.min(packedBits, 1024), 8)
            : elementCount() * Math.ceilDiv(type.bits(), 8);
    // A dynamic array carries its actual sizes after its data.
    return data + (dynamicDimensions.isEmpty() ? 0 : (long) Integer.BYTES * rank());
  }

  @Override
  public ArrayShape withoutLayout() {
    return layout.isEmpty()
        ? this
        : new ArrayShape(type, dimensions, dynamicDimensions, Optional.empty(), isBuffer);
  }

  @Override
  public boolean hasSameDimensions(Shape other) {
    if (!(other instanceof ArrayShape array) || array.rank() != rank()) {
      return false;
    }
    if (dimensions.equals(array.dimensions)) {
      return true;
    }
    for (int i = 0; i < rank(); i++) {
      long mine = dimensions.get(i);
      long theirs = array.dimensions.get(i);
      if (mine != theirs && mine != UNBOUNDED && theirs != UNBOUNDED) {
        return false;
      }
    }
    return true;
  }

  @Override
  public String toString() {
    var sizes = new StringJoiner(",", type.text() + "[", "]");
    for (int i = 0; i < rank(); i++) {
      long size = dimensions.get(i);
      sizes.add(size == UNBOUNDED ? "?" : (dynamicDimensions.contains(i) ? "<=" : "") + size);
    }
    String array = sizes + layout.map(Layout::toString).orElse("");
    return isBuffer ? "b(" + array + ")" : array;
  }
}
