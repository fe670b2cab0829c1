package dev.dovetail.hlo.attribute;

import dev.dovetail.io.TextCursor;
import java.util.List;

/**
 * The three spellings of {@code replica_groups}, as written. {@code ReplicaGroups} has their
 * meaning.
 */
public sealed interface GroupSpelling {
  /** <code>{{0,1},{2,3}}</code>. */
  record Listed(List<List<Long>> groups) implements GroupSpelling {}

  /** {@code [2,4]<=[4,2]T(1,0)}. */
  record Counted(long count, long size, Iota ids) implements GroupSpelling {}

  /** <code>mesh['a'=2,'b'=4] {'a'}</code>. */
  record AlongAxes(Mesh mesh, List<Mesh.Selection> grouped) implements GroupSpelling {}

  static GroupSpelling parse(TextCursor text) {
    return switch (text.peek()) {
      case '[' -> {
        List<Long> shape = text.list("[", "]", text::integer);
        if (shape.size() != 2) {
          throw text.fault("expected [groups,size]");
        }
        text.expect("<=");
        yield new Counted(shape.getFirst(), shape.getLast(), Iota.parse(text));
      }
      case 'm' -> {
        Mesh mesh = Mesh.parse(text);
        List<String> names = mesh.axes().stream().map(Mesh.Axis::name).toList();
        yield new AlongAxes(mesh, text.list("{", "}", () -> Mesh.parseSelection(names, text)));
      }
      default -> new Listed(text.list("{", "}", () -> text.list("{", "}", text::integer)));
    };
  }
}
