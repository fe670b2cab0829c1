package dev.dovetail.explain;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.attribute.Mesh;
import dev.dovetail.hlo.view.HeaderNotes;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What {@code dovetail_jax} notes of a job's mesh in a module's header, since XLA's text drops it.
 */
final class MeshNotes {
  private static final Pattern AXIS = Pattern.compile("([\\w.-]+)=([1-9]\\d{0,6})");

  private MeshNotes() {}

  /** The slowest first; empty unless they are noted. */
  static List<Mesh.Axis> axes(HloModule module) {
    List<Matcher> axes = items(module, "mesh").stream().map(AXIS::matcher).toList();
    return axes.stream().allMatch(Matcher::matches)
        ? axes.stream()
            .map(axis -> new Mesh.Axis(axis.group(1), Long.parseLong(axis.group(2))))
            .toList()
        : List.of();
  }

  /** For each parameter, which of those split it: bit i is axis i. Empty unless all are noted. */
  static List<Long> argumentAxes(HloModule module) {
    List<String> masks = items(module, "argument_axes");
    return masks.size() == module.entry().parameterCount()
            && masks.stream().allMatch(mask -> mask.matches("\\d{1,18}"))
        ? masks.stream().map(Long::valueOf).toList()
        : List.of();
  }

  private static List<String> items(HloModule module, String key) {
    return HeaderNotes.get(module, key)
        .map(note -> List.of(note.asString().split(",", -1)))
        .orElse(List.of());
  }
}
