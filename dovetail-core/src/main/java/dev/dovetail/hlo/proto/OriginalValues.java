package dev.dovetail.hlo.proto;

import dev.dovetail.hlo.proto.schema.OriginalValueProto;
import dev.dovetail.io.TextCursor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Where each array of a result was before optimization: <code>{({"a"}, {"b" {1}}),["f/g"]}</code>.
 */
final class OriginalValues {
  static final Syntax<OriginalValueProto> SYNTAX =
      new Syntax<>(OriginalValues::print, OriginalValues::parse);

  private static final String SYNTHETIC = "[synthetic_call]";

  private OriginalValues() {}

  private static String print(OriginalValueProto value) {
    if (value.getIsSyntheticCall()) {
      return "{" + SYNTHETIC + "}";
    }
    return "{"
        + tree(value.getLeavesList(), 0)
        + (value.hasCallHierarchy()
            ? ",[" + Strings.QUOTED.print(value.getCallHierarchy()) + "]}"
            : "}");
  }

  /** The leaves come depth first. An index that they skip is an empty tuple. */
  private static String tree(List<OriginalValueProto.Leaf> leaves, int depth) {
    if (leaves.size() == 1 && leaves.getFirst().getIndexCount() == depth) {
      return leaf(leaves.getFirst());
    }
    var elements = new ArrayList<String>();
    for (int begin = 0, end = 0; begin < leaves.size(); begin = end) {
      long index = indexAt(leaves.get(begin), depth);
      if (index < elements.size()
          || index > leaves.size() + Limits.NESTING
          || depth > Limits.NESTING) {
        throw new IllegalArgumentException("its origin is not a tuple's leaves in order");
      }
      while (end < leaves.size() && indexAt(leaves.get(end), depth) == index) {
        end++;
      }
      elements.addAll(Collections.nCopies((int) index - elements.size(), "()"));
      elements.add(tree(leaves.subList(begin, end), depth + 1));
    }
    return "(" + String.join(", ", elements) + ")";
  }

  private static long indexAt(OriginalValueProto.Leaf leaf, int depth) {
    return depth < leaf.getIndexCount() ? leaf.getIndex(depth) : -1;
  }

  private static String leaf(OriginalValueProto.Leaf leaf) {
    List<Long> index = leaf.getArray().getIndexList();
    return leaf.hasArray()
        ? "{"
            + Strings.QUOTED.print(leaf.getArray().getInstruction())
            + (index.isEmpty() ? "" : " " + Syntax.LONGS.print(index))
            + "}"
        : "{}";
  }

  private static OriginalValueProto parse(TextCursor text) {
    var value = OriginalValueProto.newBuilder();
    text.expect("{");
    if (text.accept(SYNTHETIC)) {
      value.setIsSyntheticCall(true);
    } else {
      parseTree(text, new ArrayList<>(), value);
    }
    if (text.accept(",")) {
      text.expect("[");
      value.setCallHierarchy(text.value());
      text.expect("]");
    }
    text.expect("}");
    return value.build();
  }

  private static void parseTree(
      TextCursor text, List<Long> index, OriginalValueProto.Builder value) {
    if (index.size() <= Limits.NESTING && text.accept("(")) {
      for (long next = 0; !text.accept(")"); text.accept(",")) {
        index.add(next++);
        parseTree(text, index, value);
        index.removeLast();
      }
      return;
    }
    OriginalValueProto.Leaf.Builder leaf = value.addLeavesBuilder().addAllIndex(index);
    text.expect("{");
    if (text.peek() != '}') {
      leaf.getArrayBuilder()
          .setInstruction(text.value())
          .addAllIndex(text.peek() == '{' ? Syntax.LONGS.parse(text) : List.of());
    }
    text.expect("}");
  }
}
