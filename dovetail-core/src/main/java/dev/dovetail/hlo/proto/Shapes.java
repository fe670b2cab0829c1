package dev.dovetail.hlo.proto;

import static java.util.stream.Collectors.toUnmodifiableMap;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Layout;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.proto.schema.ShapeProto;
import dev.dovetail.hlo.text.HloParser;
import dev.dovetail.io.TextCursor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Shapes to and from protos. A module repeats a few hundred, so an instance converts each once. */
final class Shapes {
  static final Syntax<ShapeProto> SYNTAX =
      new Syntax<>(
          shape -> new Shapes().read(shape).toString(),
          text -> new Shapes().write(parse(text, text.written())));

  private static final int TUPLE = 13;
  private static final int BUFFER = 34;
  private static final long UNBOUNDED = Long.MIN_VALUE;

  private static final Map<Integer, ElementType> TYPES =
      Arrays.stream(ElementType.values()).collect(toUnmodifiableMap(Shapes::number, type -> type));

  private final Map<ShapeProto, ArrayShape> read = new HashMap<>();
  private final Map<ArrayShape, ShapeProto> written = new HashMap<>();

  /** A shape that was cut out of an attribute, to which any fault points. */
  static Shape parse(TextCursor attribute, String shape) {
    try {
      return HloParser.shape(shape);
    } catch (InvalidInputException fault) {
      throw attribute.fault(fault.reason());
    }
  }

  Shape read(ShapeProto shape) {
    if (shape.getElementType() == TUPLE) {
      return new TupleShape(shape.getElementsList().stream().map(this::read).toList());
    }
    return read.computeIfAbsent(
        shape,
        _ ->
            shape.getElementType() == BUFFER && shape.getElementsCount() == 1
                ? readArray(shape.getElements(0), true)
                : readArray(shape, false));
  }

  /** As in XLA's parser, an array without a layout gets the row-major one. */
  ShapeProto write(Shape shape) {
    return switch (shape) {
      case ArrayShape array -> written.computeIfAbsent(array, Shapes::writeArray);
      case TupleShape(List<Shape> elements) -> {
        var tuple = ShapeProto.newBuilder().setElementType(TUPLE);
        elements.forEach(element -> tuple.addElements(write(element)));
        yield tuple.build();
      }
    };
  }

  private static ArrayShape readArray(ShapeProto shape, boolean isBuffer) {
    ElementType type = TYPES.get(shape.getElementType());
    if (type == null) {
      throw new IllegalArgumentException(
          shape.getElementType() == 0
              ? "a shape is missing"
              : "its element type, number "
                  + shape.getElementType()
                  + ", is not one that Dovetail knows");
    }
    if (shape.getDimensionsCount() > Limits.NESTING) {
      throw new IllegalArgumentException(
          "an array may have at most " + Limits.NESTING + " dimensions");
    }
    var sizes = new ArrayList<Long>();
    var dynamic = new HashSet<Integer>();
    for (long size : shape.getDimensionsList()) {
      if (size < 0 && size != UNBOUNDED) {
        throw new IllegalArgumentException("an array has a dimension of size " + size);
      }
      if (sizes.size() < shape.getIsDynamicCount() && shape.getIsDynamic(sizes.size())) {
        dynamic.add(sizes.size());
      }
      sizes.add(size == UNBOUNDED ? ArrayShape.UNBOUNDED : size);
    }
    // Text shows no layout for a plain scalar.
    Optional<Layout> layout =
        shape.hasLayout()
            ? Optional.of(Layouts.read(shape.getLayout()))
                .filter(given -> !given.toString().equals("{}"))
            : Optional.empty();
    return new ArrayShape(type, sizes, dynamic, layout, isBuffer);
  }

  private static ShapeProto writeArray(ArrayShape array) {
    var shape = ShapeProto.newBuilder().setElementType(number(array.type()));
    for (int i = 0; i < array.rank(); i++) {
      long size = array.dimensions().get(i);
      shape
          .addDimensions(size == ArrayShape.UNBOUNDED ? UNBOUNDED : size)
          .addIsDynamic(array.dynamicDimensions().contains(i));
    }
    if (array.type() != ElementType.TOKEN && array.type() != ElementType.OPAQUE) {
      shape.setLayout(Layouts.write(Layouts.of(array)));
    }
    return array.isBuffer()
        ? ShapeProto.newBuilder().setElementType(BUFFER).addElements(shape).build()
        : shape.build();
  }

  private static int number(ElementType type) {
    return switch (type) {
      case PRED -> 1;
      case S8 -> 2;
      case S16 -> 3;
      case S32 -> 4;
      case S64 -> 5;
      case U8 -> 6;
      case U16 -> 7;
      case U32 -> 8;
      case U64 -> 9;
      case F16 -> 10;
      case F32 -> 11;
      case F64 -> 12;
      case OPAQUE -> 14;
      case C64 -> 15;
      case BF16 -> 16;
      case TOKEN -> 17;
      case C128 -> 18;
      case F8E5M2 -> 19;
      case F8E4M3FN -> 20;
      case S4 -> 21;
      case U4 -> 22;
      case F8E4M3B11FNUZ -> 23;
      case F8E5M2FNUZ -> 24;
      case F8E4M3FNUZ -> 25;
      case S2 -> 26;
      case U2 -> 27;
      case F8E4M3 -> 28;
      case F8E3M4 -> 29;
      case S1 -> 30;
      case U1 -> 31;
      case F4E2M1FN -> 32;
      case F8E8M0FNU -> 33;
      case F6E3M2FN -> 35;
      case F6E2M3FN -> 36;
    };
  }
}
