package dev.dovetail.hlo.text;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Layout;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.ShapeRules;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The shape that XLA gives an instruction written without one. To {@link ShapeRules} it adds the
 * layouts and types that XLA picks, and the operations whose written shapes go unchecked.
 */
final class OmittedShapes {
  private static final Pattern NUMBERS = Pattern.compile("-?\\d{1,9}(_-?\\d{1,9}){0,2}");
  private static final Pattern LABELS = Pattern.compile("(\\w+)_(\\w+)->(\\w+)");

  private final Instruction instruction;
  private final List<Shape> operands;
  private final List<Computation> callees;

  private OmittedShapes(Instruction instruction, List<Shape> operands, List<Computation> callees) {
    this.instruction = instruction;
    this.operands = operands;
    this.callees = callees;
  }

  static Shape infer(Instruction instruction, List<Shape> operands, List<Computation> callees) {
    var shapes = new OmittedShapes(instruction, operands, callees);
    try {
      return shapes.infer();
    } catch (IllegalArgumentException | ArithmeticException e) {
      throw shapes.fault("has no valid shape: " + e.getMessage());
    }
  }

  private Shape infer() {
    return switch (instruction.opcode()) {
      case TRANSPOSE -> transposed();
      case PAD -> padded();
      case CONVOLUTION -> convolved();
      case DOT -> ((ArrayShape) byRule()).withType(widerType());
      case REDUCE_WINDOW ->
          each(
              operands.size() / 2,
              i ->
                  ArrayShape.of(
                      array(operands.size() / 2 + i).type(), windowed(array(0).dimensions())));
      case GATHER -> gathered();
      case SCATTER -> each(operands.size() / 2, this::array);
      case SELECT_AND_SCATTER, CHOLESKY -> array(0);
      case TRIANGULAR_SOLVE -> array(1);
      case MAP -> mapped();
      case TOPK -> {
        List<Long> sizes = withLast(Keys.K.of(instruction));
        yield TupleShape.of(
            ArrayShape.of(array(0).type(), sizes), ArrayShape.of(ElementType.S32, sizes));
      }
      case FFT -> transformed();
      case GET_DIMENSION_SIZE -> ArrayShape.of(ElementType.S32);
      case SET_DIMENSION_SIZE -> {
        var dynamic = new HashSet<>(array(0).dynamicDimensions());
        Keys.DIMENSIONS
            .of(instruction)
            .forEach(dimension -> dynamic.add(index(dimension, array(0).rank())));
        yield new ArrayShape(
            array(0).type(), array(0).dimensions(), dynamic, array(0).layout(), false);
      }
      case CONVERT -> throw needsShape();
      default -> byRule();
    };
  }

  private Shape byRule() {
    return ShapeRules.infer(instruction, operands, callees).orElseThrow(this::needsShape);
  }

  /** The data stays where it is, so the layout is permuted with the dimensions. */
  private Shape transposed() {
    ArrayShape operand = array(0);
    List<Integer> order =
        Keys.DIMENSIONS.of(instruction).stream()
            .map(dimension -> index(dimension, operand.rank()))
            .toList();
    if (order.size() != operand.rank() || Set.copyOf(order).size() != order.size()) {
      throw fault("must name each of its operand's " + operand.rank() + " dimensions once");
    }
    Layout layout =
        operand
            .layout()
            .orElseGet(() ->
                new Layout(IntStream.range(0, operand.rank()).boxed().toList().reversed(), ""));
    return new ArrayShape(
        operand.type(),
        order.stream().map(operand.dimensions()::get).toList(),
        operand.dynamicDimensions().stream().map(order::indexOf).collect(Collectors.toSet()),
        Optional.of(
                new Layout(
                    layout.minorToMajor().stream().map(order::indexOf).toList(), layout.details()))
            .filter(_ -> operand.rank() > 0),
        false);
  }

  private Shape padded() {
    ArrayShape operand = array(0);
    List<long[]> padding = perDimension("padding", Keys.PADDING.of(instruction), operand.rank());
    List<Long> sizes =
        IntStream.range(0, operand.rank())
            .mapToObj(i -> {
              long size = operand.dimensions().get(i);
              long[] edges = padding.get(i);
              return size == ArrayShape.UNBOUNDED
                  ? size
                  : notNegative(dilated(size, edges[2] + 1) + edges[0] + edges[1]);
            })
            .toList();
    return new ArrayShape(
        operand.type(), sizes, operand.dynamicDimensions(), Optional.empty(), false);
  }

  private Shape convolved() {
    Matcher labels = LABELS.matcher(Keys.DIM_LABELS.of(instruction));
    if (!labels.matches()
        || labels.group(1).length() != array(0).rank()
        || labels.group(2).length() != array(1).rank()) {
      throw fault("needs dim_labels such as b01f_01io->b01f, with a label for each dimension");
    }
    List<Long> spatial =
        windowed(
            IntStream.range(0, array(0).rank() - 2)
                .mapToObj(i -> labelled(0, labels.group(1), '0' + i))
                .toList());
    long batchGroups = Keys.BATCH_GROUP_COUNT.find(instruction).orElse(1L);
    return ArrayShape.of(
        widerType(),
        labels
            .group(3)
            .chars()
            .mapToObj(label ->
                switch (label) {
                  case 'b' -> labelled(0, labels.group(1), 'b') / batchGroups;
                  case 'f' -> labelled(1, labels.group(2), 'o');
                  default -> spatial.get(index(label - (long) '0', spatial.size()));
                })
            .toList());
  }

  private long labelled(int operand, String labels, int label) {
    if (labels.indexOf(label) < 0) {
      throw fault("lacks the label " + (char) label + " in " + labels);
    }
    return array(operand).dimensions().get(labels.indexOf(label));
  }

  /** How many places the instruction's window takes along each of these sizes. */
  private List<Long> windowed(List<Long> sizes) {
    List<long[]> window = windowField("size", "1", sizes.size());
    List<long[]> strides = windowField("stride", "1", sizes.size());
    List<long[]> padding = windowField("pad", "0_0", sizes.size());
    List<long[]> baseDilation = windowField("lhs_dilate", "1", sizes.size());
    List<long[]> windowDilation = windowField("rhs_dilate", "1", sizes.size());
    return IntStream.range(0, sizes.size())
        .mapToObj(i -> {
          long room =
              dilated(sizes.get(i), baseDilation.get(i)[0])
                  + padding.get(i)[0]
                  + padding.get(i)[1]
                  - dilated(window.get(i)[0], windowDilation.get(i)[0]);
          return sizes.get(i) == ArrayShape.UNBOUNDED
              ? ArrayShape.UNBOUNDED
              : room < 0 ? 0 : notNegative(room / strides.get(i)[0] + 1);
        })
        .toList();
  }

  private List<long[]> windowField(String name, String absent, int rank) {
    Matcher field =
        Pattern.compile("\\b" + name + "\\s*=\\s*([^\\s}]+)")
            .matcher(Keys.WINDOW.find(instruction).orElse(""));
    return perDimension(name, field.find() ? field.group(1) : (absent + "x").repeat(rank), rank);
  }

  /** Reads text such as {@code 1_2x0_0_1}: up to three numbers for each dimension, else 0. */
  private List<long[]> perDimension(String name, String text, int rank) {
    List<String> parts =
        Arrays.stream(text.split("x", -1)).filter(part -> !part.isEmpty()).toList();
    if (parts.size() != rank || !parts.stream().allMatch(NUMBERS.asMatchPredicate())) {
      throw fault("needs a " + name + " for each of " + rank + " dimensions, not " + text);
    }
    return parts.stream()
        .map(part ->
            Arrays.copyOf(
                Arrays.stream(part.split("_", -1)).mapToLong(Long::parseLong).toArray(), 3))
        .toList();
  }

  private Shape gathered() {
    var sizes = new ArrayList<>(array(1).dimensions());
    long vector = Keys.INDEX_VECTOR_DIM.of(instruction);
    if (vector != sizes.size()) {
      sizes.remove(index(vector, sizes.size()));
    }
    List<Long> slice = Keys.SLICE_SIZES.of(instruction);
    List<Long> offsets = Keys.OFFSET_DIMS.of(instruction);
    int[] kept =
        IntStream.range(0, slice.size())
            .filter(i ->
                !Keys.COLLAPSED_SLICE_DIMS.of(instruction).contains((long) i)
                    && !Keys.OPERAND_BATCHING_DIMS.of(instruction).contains((long) i))
            .toArray();
    if (kept.length != offsets.size()) {
      throw fault("needs one of offset_dims for each dimension that its slices keep");
    }
    for (int i = 0; i < kept.length; i++) {
      sizes.add(index(offsets.get(i), sizes.size() + 1), slice.get(kept[i]));
    }
    return ArrayShape.of(array(0).type(), sizes);
  }

  private Shape mapped() {
    if (callees.size() == 1 && callees.getFirst().root().shape() instanceof ArrayShape result) {
      return ArrayShape.of(result.type(), array(0).dimensions());
    }
    throw needsShape();
  }

  private Shape transformed() {
    List<Long> lengths = Keys.FFT_LENGTH.of(instruction);
    if (lengths.isEmpty()) {
      throw needsShape();
    }
    boolean wide = array(0).type() == ElementType.F64 || array(0).type() == ElementType.C128;
    return switch (Keys.FFT_TYPE.of(instruction)) {
      case "RFFT" ->
          ArrayShape.of(
              wide ? ElementType.C128 : ElementType.C64, withLast(lengths.getLast() / 2 + 1));
      case "IRFFT" ->
          ArrayShape.of(wide ? ElementType.F64 : ElementType.F32, withLast(lengths.getLast()));
      default -> array(0);
    };
  }

  private List<Long> withLast(long size) {
    var sizes = new ArrayList<>(array(0).dimensions());
    sizes.set(index(sizes.size() - 1L, sizes.size()), size);
    return sizes;
  }

  private ElementType widerType() {
    return Stream.of(array(0).type(), array(1).type())
        .max(
            Comparator.comparing(ElementType::isComplex)
                .thenComparing(ElementType::isFloatingPoint)
                .thenComparingInt(ElementType::bits))
        .orElseThrow();
  }

  private static Shape each(int count, IntFunction<Shape> result) {
    return count <= 1
        ? result.apply(0)
        : new TupleShape(IntStream.range(0, count).mapToObj(result).toList());
  }

  private static long dilated(long size, long factor) {
    return size <= 0 ? 0 : Math.multiplyExact(size - 1, factor) + 1;
  }

  private long notNegative(long size) {
    if (size < 0) {
      throw fault("would have a dimension of size " + size);
    }
    return size;
  }

  private int index(long dimension, int rank) {
    if (dimension < 0 || dimension >= rank) {
      throw fault("names dimension " + dimension + " where there are " + rank);
    }
    return (int) dimension;
  }

  private ArrayShape array(int index) {
    if (index < operands.size() && operands.get(index) instanceof ArrayShape array) {
      return array;
    }
    throw fault("needs an array as operand " + index);
  }

  private InvalidInputException needsShape() {
    return new InvalidInputException(
        instruction.position(),
        instruction + " needs a shape before '" + instruction.opcodeText() + "'");
  }

  private InvalidInputException fault(String reason) {
    return new InvalidInputException(
        instruction.position(), instruction + " (" + instruction.opcodeText() + ") " + reason);
  }
}
