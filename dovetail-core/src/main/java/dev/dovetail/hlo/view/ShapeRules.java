package dev.dovetail.hlo.view;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.io.TextCursor;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The shape that an operation gives: for text that omits it, and to check text that has it. */
public final class ShapeRules {
  private final Instruction instruction;
  private final List<Shape> operands;

  private ShapeRules(Instruction instruction, List<Shape> operands) {
    this.instruction = instruction;
    this.operands = operands;
  }

  /**
   * The result's shape; empty where only the text can tell. Operands that do not suit the operation
   * are a fault. The instruction's own shape is not consulted.
   */
  public static Optional<Shape> infer(
      Instruction instruction, List<Shape> operands, List<Computation> callees) {
    return Optional.ofNullable(new ShapeRules(instruction, operands).infer(callees));
  }

  /** The bounds of a slice: start, limit and stride for each dimension. */
  public static List<long[]> sliceBounds(Instruction slice) {
    Attribute text = Keys.SLICE.required(slice);
    var cursor = new TextCursor(text.value(), text.position(), text.name());
    return cursor.list(
        "{",
        "}",
        () -> {
          cursor.expect("[");
          long start = cursor.integer();
          cursor.expect(":");
          long[] bounds = {start, cursor.integer(), cursor.accept(":") ? cursor.integer() : 1};
          cursor.expect("]");
          if (start < 0 || bounds[1] < start || bounds[2] < 1) {
            throw cursor.fault("expected 0 <= start <= limit and a stride of 1 or more");
          }
          return bounds;
        });
  }

  private @Nullable Shape infer(List<Computation> callees) {
    Opcode opcode = instruction.opcode();
    if (opcode.isElementwise()) {
      return elementwise();
    }
    return switch (opcode) {
      case TUPLE -> new TupleShape(operands);
      case GET_TUPLE_ELEMENT -> element();
      case AFTER_ALL, SEND_DONE -> ArrayShape.of(ElementType.TOKEN);
      case PARTITION_ID, REPLICA_ID -> ArrayShape.of(ElementType.U32);
      case WHILE,
          OPT_BARRIER,
          ADD_DEPENDENCY,
          DOMAIN,
          REVERSE,
          DYNAMIC_UPDATE_SLICE,
          ALL_REDUCE_DONE ->
          operand(0);
      case ALL_REDUCE, ALL_REDUCE_START, SORT ->
          operands.size() == 1 ? operand(0) : new TupleShape(operands);
      case CALL, FUSION, CONDITIONAL ->
          callees.isEmpty() ? null : callees.getFirst().root().shape();
      case TRANSPOSE -> sized(array(0), sizes(array(0), "dimensions"));
      case DYNAMIC_SLICE -> sized(array(0), Keys.DYNAMIC_SLICE_SIZES.of(instruction));
      case SLICE ->
          sized(
              array(0),
              sliceBounds(instruction).stream().map(b -> Math.ceilDiv(b[1] - b[0], b[2])).toList());
      case CONCATENATE -> concatenated();
      case REDUCE -> reduced();
      case DOT -> product();
      default -> null;
    };
  }

  private Shape elementwise() {
    Opcode opcode = instruction.opcode();
    if (operands.size() != opcode.elementwiseOperandCount()) {
      throw fault(
          "takes "
              + Units.count(opcode.elementwiseOperandCount(), "operand")
              + ", not "
              + operands.size());
    }
    boolean ternary = operands.size() == 3;
    Shape data = operand(ternary ? 1 : 0);
    for (int i = 0; i < operands.size(); i++) {
      boolean broadcasts = ternary && operand(i) instanceof ArrayShape array && array.rank() == 0;
      if (!broadcasts && !operand(i).hasSameDimensions(data)) {
        throw fault(
            "expected an operand of shape "
                + data.withoutLayout()
                + ", but %"
                + instruction.operands().get(i)
                + " is "
                + operand(i).withoutLayout());
      }
    }
    return switch (opcode) {
      case COMPARE, IS_FINITE -> array(0).withType(ElementType.PRED);
      case COMPLEX ->
          array(0)
              .withType(array(0).type() == ElementType.F64 ? ElementType.C128 : ElementType.C64);
      case ABS, REAL, IMAG ->
          array(0).type().isComplex()
              ? array(0)
                  .withType(array(0).type() == ElementType.C128 ? ElementType.F64 : ElementType.F32)
              : data;
      default -> data;
    };
  }

  private Shape element() {
    long index = Keys.INDEX.of(instruction);
    if (operand(0) instanceof TupleShape(List<Shape> elements)
        && index >= 0
        && index < elements.size()) {
      return elements.get((int) index);
    }
    throw fault("asks for element " + index + " of " + operand(0).withoutLayout());
  }

  private Shape concatenated() {
    if (sizes(array(0), "dimensions").size() != 1) {
      throw fault("needs exactly one dimension");
    }
    var sizes = new ArrayList<>(array(0).dimensions());
    long total =
        IntStream.range(0, operands.size())
            .mapToLong(i -> sizes(array(i), "dimensions").getFirst())
            .reduce((a, b) -> a < 0 || b < 0 ? ArrayShape.UNBOUNDED : a + b)
            .orElseThrow();
    sizes.set(Keys.DIMENSIONS.of(instruction).getFirst().intValue(), total);
    return sized(array(0), sizes);
  }

  private Shape reduced() {
    List<Long> kept = otherSizes(array(0), "dimensions");
    List<Shape> results =
        IntStream.range(operands.size() / 2, operands.size())
            .<Shape>mapToObj(i -> sized(array(i), kept))
            .toList();
    return results.size() == 1 ? results.getFirst() : new TupleShape(results);
  }

  private Shape product() {
    var sizes = new ArrayList<>(sizes(array(0), "lhs_batch_dims"));
    sizes.addAll(otherSizes(array(0), "lhs_batch_dims", "lhs_contracting_dims"));
    sizes.addAll(otherSizes(array(1), "rhs_batch_dims", "rhs_contracting_dims"));
    return sized(array(0), sizes);
  }

  /** The sizes of the dimensions that an attribute lists. */
  private List<Long> sizes(ArrayShape shape, String attribute) {
    var sizes = new ArrayList<Long>();
    for (long dimension : instruction.longs(attribute)) {
      if (dimension < 0 || dimension >= shape.rank()) {
        throw fault(
            "names dimension " + dimension + " of " + shape.withoutLayout() + " in " + attribute);
      }
      sizes.add(shape.dimensions().get((int) dimension));
    }
    return sizes;
  }

  /** The sizes of the dimensions that none of the attributes lists. */
  private List<Long> otherSizes(ArrayShape shape, String... attributes) {
    var listed = new HashSet<Long>();
    for (String attribute : attributes) {
      if (!sizes(shape, attribute).isEmpty()) {
        listed.addAll(instruction.longs(attribute));
      }
    }
    return IntStream.range(0, shape.rank())
        .filter(i -> !listed.contains((long) i))
        .mapToObj(shape.dimensions()::get)
        .toList();
  }

  private ArrayShape sized(ArrayShape like, List<Long> sizes) {
    try {
      return ArrayShape.of(like.type(), sizes);
    } catch (IllegalArgumentException e) {
      throw fault("has no valid shape: " + e.getMessage());
    }
  }

  private Shape operand(int index) {
    if (index >= operands.size()) {
      throw fault("needs at least " + Units.count(index + 1, "operand"));
    }
    return operands.get(index);
  }

  private ArrayShape array(int index) {
    if (operand(index) instanceof ArrayShape array) {
      return array;
    }
    throw fault("expected an array, but %" + instruction.operands().get(index) + " is a tuple");
  }

  private InvalidInputException fault(String reason) {
    return new InvalidInputException(
        instruction.position(), instruction + " (" + instruction.opcodeText() + ") " + reason);
  }
}
