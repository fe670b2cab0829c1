package dev.dovetail.hlo.proto;

import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Layout;
import dev.dovetail.hlo.proto.schema.ShapeProto;
import dev.dovetail.io.TextCursor;
import java.util.List;
import java.util.stream.IntStream;

/** Layouts to and from protos, with their details: {@code T(8,128)L(4)E(4)S(5)SC(0:2)M(8)}. */
final class Layouts {
  private static final long COMBINED = Long.MIN_VALUE;
  private static final int LARGEST_DETAIL = 1 << 16;

  private static final Syntax<List<Long>> TILE =
      new Syntax<Long>(
              size -> size == COMBINED ? "*" : String.valueOf(size),
              text -> text.accept("*") ? COMBINED : text.integer())
          .list("(", ",", ")");
  private static final Syntax<List<Long>> INDICES = Syntax.LONG.joined(",");

  private Layouts() {}

  /** An array's layout, or else the row-major one. */
  static Layout of(ArrayShape array) {
    return array
        .layout()
        .orElseGet(
            () -> new Layout(IntStream.range(0, array.rank()).boxed().toList().reversed(), ""));
  }

  static Layout read(ShapeProto.Layout layout) {
    var details = new StringBuilder(layout.getTilesCount() > 0 ? "T" : "");
    layout.getTilesList().forEach(tile -> details.append(TILE.print(tile.getValuesList())));
    details
        .append(detail("L", layout.getTailAlignment() == 1 ? 0 : layout.getTailAlignment()))
        .append(detail("E", bounded(layout.getElementBits())))
        .append(detail("S", bounded(layout.getMemorySpace())))
        .append(layout.getSplitsCount() > 0 ? "SC" : "");
    layout
        .getSplitsList()
        .forEach(split ->
            details.append(
                "(" + split.getDimension() + ":" + INDICES.print(split.getIndicesList()) + ")"));
    details.append(detail("M", layout.getMetadataPrefixBytes()));
    return new Layout(
        layout.getMinorToMajorList().stream().map(Layouts::bounded).toList(), details.toString());
  }

  static ShapeProto.Layout write(Layout layout) {
    var proto = ShapeProto.Layout.newBuilder().setTailAlignment(1);
    layout.minorToMajor().forEach(proto::addMinorToMajor);
    var text = new TextCursor(layout.details(), Position.NONE, "the layout " + layout);
    while (text.peek() != 0) {
      String key = text.word();
      do {
        parseDetail(key, text, proto);
      } while (text.peek() == '(');
    }
    return proto.build();
  }

  private static void parseDetail(String key, TextCursor text, ShapeProto.Layout.Builder layout) {
    if (key.equals("T")) {
      layout.addTilesBuilder().addAllValues(TILE.parse(text));
      return;
    }
    text.expect("(");
    switch (key) {
      case "L" -> layout.setTailAlignment(text.integer());
      case "E" -> layout.setElementBits(text.integer());
      case "S" -> layout.setMemorySpace(text.integer());
      case "M" -> layout.setMetadataPrefixBytes(text.integer());
      case "SC" -> {
        long dimension = text.integer();
        text.expect(":");
        layout.addSplitsBuilder().setDimension(dimension).addAllIndices(INDICES.parse(text));
      }
      default -> throw text.fault("Dovetail knows no field of a proto for " + key);
    }
    text.expect(")");
  }

  private static String detail(String key, long value) {
    return value == 0 ? "" : key + "(" + value + ")";
  }

  private static int bounded(long value) {
    if (value < 0 || value > LARGEST_DETAIL) {
      throw new IllegalArgumentException("a layout holds the number " + value);
    }
    return (int) value;
  }
}
