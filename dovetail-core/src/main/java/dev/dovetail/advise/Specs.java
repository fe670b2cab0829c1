package dev.dovetail.advise;

import dev.dovetail.explain.MeshAxes;
import java.util.List;
import java.util.stream.Collectors;

/** Mesh axes as a user would type them. */
final class Specs {
  private Specs() {}

  /** The {@code PartitionSpec} that splits an array's first dimension along some axes. */
  static String rows(MeshAxes mesh, long axes) {
    return "P(" + (mesh.names(axes).isEmpty() ? "axis" : quoted(mesh.names(axes))) + ")";
  }

  /** Words that say what {@link #rows} has no name for; else empty. */
  static String legend(MeshAxes mesh, long axes) {
    return mesh.names(axes).isEmpty() ? ", where axis names " + axis(mesh, axes) : "";
  }

  /** Some axes within a sentence. */
  static String axis(MeshAxes mesh, long axes) {
    return mesh.names(axes).isEmpty()
        ? "the mesh axis of " + mesh.size(axes) + " devices"
        : quoted(mesh.names(axes));
  }

  private static String quoted(List<String> names) {
    String quoted = names.stream().map(name -> '"' + name + '"').collect(Collectors.joining(", "));
    return names.size() == 1 ? quoted : "(" + quoted + ")";
  }
}
