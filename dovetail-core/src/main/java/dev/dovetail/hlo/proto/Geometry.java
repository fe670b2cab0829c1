package dev.dovetail.hlo.proto;

import dev.dovetail.hlo.proto.schema.InstructionProto;
import dev.dovetail.hlo.proto.schema.WindowProto;
import dev.dovetail.io.TextCursor;
import dev.dovetail.util.Units;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** Slices, paddings and windows. */
final class Geometry {
  private static final Syntax<List<Long>> PARTS = Syntax.LONG.joined("_");
  private static final Syntax<List<List<Long>>> BY_DIMENSION = PARTS.joined("x");

  /** A list in the proto, a bare number in text. */
  static final Syntax<List<Long>> ONE_DIMENSION = Syntax.LONG.map(List::of, List::getFirst);

  /** <code>{[0:8], [0:8:2]}</code>. */
  static final Syntax<List<InstructionProto.Slice>> SLICE =
      new Syntax<>(Geometry::printSlice, Geometry::parseSlice).list("{", ", ", "}");

  /** {@code 0_1x2_2}, or with interior padding {@code 0_1_0x2_2_1}. */
  static final Syntax<InstructionProto.Padding> PADDING =
      BY_DIMENSION.map(Geometry::padding, Geometry::parts);

  /** <code>{size=3x3 stride=2x2 pad=1_1x1_1}</code>. */
  static final Syntax<WindowProto> WINDOW =
      new Syntax<>(Geometry::printWindow, Geometry::parseWindow);

  /** One key of a window, which has some numbers for each dimension. */
  private record WindowKey(
      String name,
      List<Long> fallback,
      Function<WindowProto.Dimension, List<Long>> getter,
      BiConsumer<WindowProto.Dimension.Builder, List<Long>> setter) {}

  private static final List<WindowKey> WINDOW_KEYS =
      List.of(
          new WindowKey(
              "size", List.of(-1L), d -> List.of(d.getSize()), (d, v) -> d.setSize(v.getFirst())),
          new WindowKey(
              "stride",
              List.of(1L),
              d -> List.of(d.getStride()),
              (d, v) -> d.setStride(v.getFirst())),
          new WindowKey(
              "pad",
              List.of(0L, 0L),
              d -> List.of(d.getLow(), d.getHigh()),
              (d, v) -> d.setLow(v.getFirst()).setHigh(v.getLast())),
          new WindowKey(
              "lhs_dilate",
              List.of(1L),
              d -> List.of(d.getLhsDilate()),
              (d, v) -> d.setLhsDilate(v.getFirst())),
          new WindowKey(
              "rhs_dilate",
              List.of(1L),
              d -> List.of(d.getRhsDilate()),
              (d, v) -> d.setRhsDilate(v.getFirst())),
          new WindowKey(
              "rhs_reversal",
              List.of(0L),
              d -> List.of(d.getRhsReversal() ? 1L : 0L),
              (d, v) -> d.setRhsReversal(v.getFirst() != 0)));

  private Geometry() {}

  private static String printSlice(InstructionProto.Slice slice) {
    return "["
        + slice.getStart()
        + ":"
        + slice.getLimit()
        + (slice.getStride() == 1 ? "]" : ":" + slice.getStride() + "]");
  }

  private static InstructionProto.Slice parseSlice(TextCursor text) {
    text.expect("[");
    var slice = InstructionProto.Slice.newBuilder().setStart(text.integer());
    text.expect(":");
    slice.setLimit(text.integer()).setStride(text.accept(":") ? text.integer() : 1);
    text.expect("]");
    return slice.build();
  }

  private static List<List<Long>> parts(InstructionProto.Padding padding) {
    int count =
        padding.getDimensionsList().stream().allMatch(each -> each.getInterior() == 0) ? 2 : 3;
    return padding.getDimensionsList().stream()
        .map(each -> List.of(each.getLow(), each.getHigh(), each.getInterior()).subList(0, count))
        .toList();
  }

  private static InstructionProto.Padding padding(List<List<Long>> dimensions) {
    var padding = InstructionProto.Padding.newBuilder();
    for (List<Long> parts : dimensions) {
      if (parts.size() != 2 && parts.size() != 3) {
        throw new IllegalArgumentException("expected low_high or low_high_interior");
      }
      padding
          .addDimensionsBuilder()
          .setLow(parts.get(0))
          .setHigh(parts.get(1))
          .setInterior(parts.size() == 3 ? parts.get(2) : 0);
    }
    return padding.build();
  }

  private static String printWindow(WindowProto window) {
    var text = new StringJoiner(" ", "{", "}");
    for (WindowKey key : WINDOW_KEYS) {
      List<List<Long>> values = window.getDimensionsList().stream().map(key.getter).toList();
      if (!values.stream().allMatch(key.fallback::equals)) {
        text.add(key.name + "=" + BY_DIMENSION.print(values));
      }
    }
    return text.toString();
  }

  private static WindowProto parseWindow(TextCursor text) {
    var given = new HashMap<String, List<List<Long>>>();
    for (text.expect("{"); !text.accept("}"); ) {
      String name = text.word();
      text.expect("=");
      if (WINDOW_KEYS.stream().noneMatch(key -> key.name.equals(name))) {
        throw text.fault("a proto has no field for " + name);
      }
      given.put(name, BY_DIMENSION.parse(text));
    }
    var window = WindowProto.newBuilder();
    int rank = given.getOrDefault("size", List.of()).size();
    for (int i = 0; i < rank; i++) {
      window.addDimensionsBuilder();
    }
    for (WindowKey key : WINDOW_KEYS) {
      List<List<Long>> values =
          given.getOrDefault(key.name, Collections.nCopies(rank, key.fallback));
      if (values.size() != rank
          || values.stream().anyMatch(each -> each.size() != key.fallback.size())) {
        throw text.fault(key.name + " does not fit a window of " + Units.count(rank, "dimension"));
      }
      for (int i = 0; i < rank; i++) {
        key.setter.accept(window.getDimensionsBuilder(i), values.get(i));
      }
    }
    return window.build();
  }
}
