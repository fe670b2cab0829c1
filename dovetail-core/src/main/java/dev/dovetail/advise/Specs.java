package dev.dovetail.advise;

import dev.dovetail.explain.MeshAxes;
import java.util.List;
import java.util.stream.Collectors;

/** Mesh axes as a user would type them. */
final class Specs {
  private Specs() {}

  /** The {@code PartitionSpec} that splits an array's first dimension along some axes. */
  static String rows(MeshAxes mesh, long axes) {
    return "P(" + axis(mesh, axes) + ")";
  }

  /** Where the module has lost the names, a placeholder says which axis is meant. */
  static String axis(MeshAxes mesh, long axes) {
    List<String> names = mesh.names(axes);
    String quoted = names.stream().map(name -> '"' + name + '"').collect(Collectors.joining(", "));
    return switch (names.size()) {
      case 0 -> "<the axis of " + mesh.size(axes) + " devices>";
      case 1 -> quoted;
      default -> "(" + quoted + ")";
    };
  }
}
