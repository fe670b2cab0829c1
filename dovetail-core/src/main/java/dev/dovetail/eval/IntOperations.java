package dev.dovetail.eval;

import dev.dovetail.eval.scalar.Codec;
import dev.dovetail.eval.scalar.Elementwise;
import dev.dovetail.eval.scalar.LaneOperation;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Layout;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.SliceAxis;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.IntToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Prepares an instruction for evaluation, reading its attributes once. */
public final class IntOperations {
  /** Gives an instruction's result from its operands. */
  @FunctionalInterface
  public interface Kernel {
    IntArray apply(IntArray[] operands);
  }

  /** A GPU rounds these as Java does, which is not so for division and the like. */
  private static final Set<Opcode> EXACT_ON_FLOATS =
      Set.of(
          Opcode.CONVERT,
          Opcode.COMPARE,
          Opcode.SELECT,
          Opcode.ADD,
          Opcode.SUBTRACT,
          Opcode.MULTIPLY,
          Opcode.NEGATE,
          Opcode.MINIMUM,
          Opcode.MAXIMUM,
          Opcode.RESHAPE);

  private IntOperations() {}

  /** The kernel for an instruction; null for one that is not known here. */
  public static @Nullable Kernel of(Instruction instruction, List<Shape> operands) {
    if (!IntArray.holds(instruction.shape()) || !operands.stream().allMatch(IntArray::holds)) {
      return null;
    }
    var shape = (ArrayShape) instruction.shape();
    if (!EXACT_ON_FLOATS.contains(instruction.opcode())
        && Stream.concat(operands.stream(), Stream.of(shape))
            .anyMatch(each -> ((ArrayShape) each).type().isFloatingPoint())) {
      return null;
    }
    ArrayShape input = operands.isEmpty() ? shape : (ArrayShape) operands.getFirst();
    if (instruction.opcode().isElementwise()) {
      return elementwise(instruction, operands, shape);
    }
    List<Long> dimensions = Keys.DIMENSIONS.of(instruction);
    return switch (instruction.opcode()) {
      case RESHAPE -> in -> new IntArray(shape, in[0].elements);
      case BITCAST, BITCAST_CONVERT ->
          isRowMajor(shape)
                  && isRowMajor(input)
                  && shape.type().bits() == input.type().bits()
                  && shape.elementCount() == input.elementCount()
              ? in -> generate(shape, i -> in[0].elements[i])
              : null;
      case IOTA -> {
        int dimension = Keys.IOTA_DIMENSION.of(instruction);
        yield dimension < 0 || dimension >= shape.rank()
            ? null
            : _ -> generate(shape, i -> index(shape, i)[dimension]);
      }
      case BROADCAST ->
          in ->
              generate(shape, i -> read(in[0], d -> index(shape, i)[dimensions.get(d).intValue()]));
      case TRANSPOSE ->
          in ->
              generate(
                  shape,
                  i ->
                      read(in[0], d -> index(shape, i)[Math.max(0, dimensions.indexOf((long) d))]));
      case SLICE -> {
        List<SliceAxis> bounds = SliceAxis.of(instruction);
        yield bounds.size() != input.rank()
            ? null
            : in ->
                generate(
                    shape,
                    i ->
                        read(
                            in[0],
                            d ->
                                bounds.get(d).start()
                                    + index(shape, i)[d] * bounds.get(d).stride()));
      }
      case DYNAMIC_SLICE ->
          operands.size() != input.rank() + 1 || shape.rank() != input.rank()
              ? null
              : in ->
                  generate(
                      shape,
                      i ->
                          read(
                              in[0],
                              d ->
                                  Math.max(
                                          0,
                                          Math.min(
                                              in[d + 1].first(),
                                              input.dimensions().get(d)
                                                  - shape.dimensions().get(d)))
                                      + index(shape, i)[d]));
      case CONCATENATE ->
          dimensions.equals(List.of(0L))
              ? in ->
                  new IntArray(
                      shape,
                      Arrays.stream(in)
                          .flatMapToLong(part -> Arrays.stream(part.elements))
                          .toArray())
              : null;
      default -> null;
    };
  }

  private static @Nullable Kernel elementwise(
      Instruction instruction, List<Shape> operands, ArrayShape shape) {
    ElementType type = ((ArrayShape) operands.get(operands.size() == 3 ? 1 : 0)).type();
    LaneOperation operation = Elementwise.of(instruction, Codec.of(type), Codec.of(shape.type()));
    if (operation == null) {
      return null;
    }
    int count = (int) shape.elementCount();
    return in -> {
      long[] out = new long[count];
      operation.apply(
          lanes(in[0], count),
          lanes(in[in.length / 2], count),
          lanes(in[in.length - 1], count),
          out,
          count);
      return new IntArray(shape, out);
    };
  }

  /** An operand's elements, with a scalar repeated. */
  private static long[] lanes(IntArray array, int count) {
    if (array.elements.length != 1 || count == 1) {
      return array.elements;
    }
    long[] repeated = new long[count];
    Arrays.fill(repeated, array.first());
    return repeated;
  }

  private static IntArray generate(ArrayShape shape, IntToLongFunction element) {
    long[] elements = new long[(int) shape.elementCount()];
    for (int i = 0; i < elements.length; i++) {
      elements[i] = element.applyAsLong(i);
    }
    Codec.of(shape.type()).fit(elements, elements.length);
    return new IntArray(shape, elements);
  }

  private static long read(IntArray array, IntToLongFunction coordinate) {
    long offset = 0;
    for (int d = 0; d < array.shape.rank(); d++) {
      offset = offset * array.shape.dimensions().get(d) + coordinate.applyAsLong(d);
    }
    return offset < array.elements.length ? array.elements[(int) offset] : 0;
  }

  private static long[] index(ArrayShape shape, long offset) {
    long[] index = new long[shape.rank()];
    long rest = offset;
    for (int d = index.length - 1; d >= 0; d--) {
      index[d] = rest % shape.dimensions().get(d);
      rest /= shape.dimensions().get(d);
    }
    return index;
  }

  private static boolean isRowMajor(ArrayShape shape) {
    List<Integer> spanning =
        shape.layout().map(Layout::minorToMajor).orElse(List.of()).stream()
            .filter(d -> shape.dimensions().get(d) > 1)
            .toList();
    return spanning.equals(spanning.stream().sorted(Comparator.reverseOrder()).toList());
  }
}
