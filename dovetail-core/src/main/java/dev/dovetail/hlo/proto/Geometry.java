package dev.dovetail.hlo.proto;

import dev.dovetail.hlo.attribute.Edges;
import dev.dovetail.hlo.attribute.SliceAxis;
import dev.dovetail.hlo.attribute.WindowAxis;
import dev.dovetail.hlo.proto.schema.InstructionProto;
import dev.dovetail.hlo.proto.schema.WindowProto;
import dev.dovetail.io.TextCursor;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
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
      new Syntax<>(padding -> BY_DIMENSION.print(parts(padding)), Geometry::parsePadding);

  /** <code>{size=3x3 stride=2x2 pad=1_1x1_1}</code>. */
  static final Syntax<WindowProto> WINDOW =
      new Syntax<>(Geometry::printWindow, Geometry::parseWindow);

  /** One key of a window, which has some numbers for each dimension. */
  private record WindowKey(
      String name, List<Long> fallback, Function<WindowProto.Dimension, List<Long>> getter) {}

  private static final List<WindowKey> WINDOW_KEYS =
      List.of(
          new WindowKey("size", List.of(-1L), d -> List.of(d.getSize())),
          new WindowKey("stride", List.of(1L), d -> List.of(d.getStride())),
          new WindowKey("pad", List.of(0L, 0L), d -> List.of(d.getLow(), d.getHigh())),
          new WindowKey("lhs_dilate", List.of(1L), d -> List.of(d.getLhsDilate())),
          new WindowKey("rhs_dilate", List.of(1L), d -> List.of(d.getRhsDilate())),
          new WindowKey("rhs_reversal", List.of(0L), d -> List.of(d.getRhsReversal() ? 1L : 0L)));

  private Geometry() {}

  private static String printSlice(InstructionProto.Slice slice) {
    return "["
        + slice.getStart()
        + ":"
        + slice.getLimit()
        + (slice.getStride() == 1 ? "]" : ":" + slice.getStride() + "]");
  }

  private static InstructionProto.Slice parseSlice(TextCursor text) {
    SliceAxis axis = SliceAxis.parse(text);
    return InstructionProto.Slice.newBuilder()
        .setStart(axis.start())
        .setLimit(axis.limit())
        .setStride(axis.stride())
        .build();
  }

  private static List<List<Long>> parts(InstructionProto.Padding padding) {
    int count =
        padding.getDimensionsList().stream().allMatch(each -> each.getInterior() == 0) ? 2 : 3;
    return padding.getDimensionsList().stream()
        .map(each -> List.of(each.getLow(), each.getHigh(), each.getInterior()).subList(0, count))
        .toList();
  }

  private static InstructionProto.Padding parsePadding(TextCursor text) {
    var padding = InstructionProto.Padding.newBuilder();
    for (Edges edges : Edges.parse(text.word(), text::fault)) {
      padding
          .addDimensionsBuilder()
          .setLow(edges.low())
          .setHigh(edges.high())
          .setInterior(edges.interior());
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
    Map<String, String> fields = text.fields();
    for (String name : fields.keySet()) {
      if (WINDOW_KEYS.stream().noneMatch(key -> key.name.equals(name))) {
        throw text.fault("a proto has no field for " + name);
      }
    }
    var window = WindowProto.newBuilder();
    for (WindowAxis axis : WindowAxis.parse(fields, text::fault)) {
      window
          .addDimensionsBuilder()
          .setSize(axis.size())
          .setStride(axis.stride())
          .setLow(axis.edges().low())
          .setHigh(axis.edges().high())
          .setLhsDilate(axis.edges().interior() + 1)
          .setRhsDilate(axis.tapDilation())
          .setRhsReversal(axis.isReversed());
    }
    return window.build();
  }
}
