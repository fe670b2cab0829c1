package dev.dovetail.hlo.attribute;

import dev.dovetail.io.TextCursor;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Devices along named axes: {@code mesh['x'=2,'y'=4], device_ids=([4,2]T(1,0))}. With neither an
 * iota nor a list, the devices are in their own order.
 */
public record Mesh(List<Axis> axes, Optional<Iota> iota, List<Long> devices) {
  public record Axis(String name, long size) {}

  /** A run of an axis: it has so many positions, after that many slower-varying ones. */
  public record Run(long before, long size) {}

  /**
   * An axis or a run of it: {@code 'y'} or {@code 'y':(1)2}.
   *
   * @param axis its index in the mesh
   */
  public record Selection(int axis, Optional<Run> run) {}

  public Mesh {
    axes = List.copyOf(axes);
    devices = List.copyOf(devices);
  }

  /** The devices that some axes span, as a double since the product may be any size. */
  public static double size(List<Axis> axes) {
    return axes.stream().mapToDouble(Axis::size).reduce(1, (a, b) -> a * b);
  }

  /** Also takes any comma after the axes. */
  public static Mesh parse(TextCursor text) {
    text.expect("mesh");
    List<Axis> axes =
        text.list(
            "[",
            "]",
            () -> {
              String name = text.value();
              text.expect("=");
              return new Axis(name, text.integer());
            });
    if (!text.accept(",") || !text.accept("device_ids")) {
      return new Mesh(axes, Optional.empty(), List.of());
    }
    text.expect("=");
    text.expect("(");
    Optional<Iota> iota = text.peek() == '[' ? Optional.of(Iota.parse(text)) : Optional.empty();
    var devices = new ArrayList<Long>();
    while (iota.isEmpty() && (devices.isEmpty() || text.accept(","))) {
      devices.add(text.integer());
    }
    text.expect(")");
    return new Mesh(axes, iota, devices);
  }

  /** Reads a selection from a mesh whose axes have these names. */
  public static Selection parseSelection(List<String> axisNames, TextCursor text) {
    String name = text.value();
    int axis = axisNames.indexOf(name);
    if (axis < 0) {
      throw text.fault("the mesh has no axis '" + name + "'");
    }
    if (!text.accept(":")) {
      return new Selection(axis, Optional.empty());
    }
    text.expect("(");
    long before = text.integer();
    text.expect(")");
    return new Selection(axis, Optional.of(new Run(before, text.integer())));
  }
}
