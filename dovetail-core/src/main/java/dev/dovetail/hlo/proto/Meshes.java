package dev.dovetail.hlo.proto;

import dev.dovetail.hlo.proto.schema.AxisProto;
import dev.dovetail.hlo.proto.schema.MeshProto;
import dev.dovetail.io.TextCursor;
import java.util.List;

/** A mesh, {@code mesh['x'=2,'y'=4], device_ids=([4,2]T(1,0))}, and its axes, {@code 'y':(1)2}. */
final class Meshes {
  private static final Syntax<List<Long>> DEVICES = Syntax.LONG.list("(", ",", ")");
  private static final Syntax<List<MeshProto.Axis>> AXES =
      new Syntax<MeshProto.Axis>(
              axis -> Strings.quote(axis.getName(), '\'') + "=" + axis.getSize(),
              text -> {
                var axis = MeshProto.Axis.newBuilder().setName(text.value());
                text.expect("=");
                return axis.setSize(text.integer()).build();
              })
          .list("[", ",", "]");

  private Meshes() {}

  static String print(MeshProto mesh) {
    String axes = "mesh" + AXES.print(mesh.getAxesList());
    if (mesh.getIota().getReshapeCount() > 1) {
      return axes
          + ", device_ids=("
          + new Iota(mesh.getIota().getReshapeList(), mesh.getIota().getTransposeList())
          + ")";
    }
    return mesh.getDeviceIdsCount() == 0
        ? axes
        : axes + ", device_ids=" + DEVICES.print(mesh.getDeviceIdsList());
  }

  /** Also takes any comma after the axes. */
  static MeshProto parse(TextCursor text) {
    text.expect("mesh");
    var mesh = MeshProto.newBuilder().addAllAxes(AXES.parse(text));
    if (text.accept(",") && text.accept("device_ids")) {
      text.expect("=");
      text.expect("(");
      if (text.peek() == '[') {
        Iota iota = Iota.parse(text);
        mesh.setIota(
            MeshProto.Iota.newBuilder()
                .addAllReshape(iota.reshape())
                .addAllTranspose(iota.transpose()));
      } else {
        mesh.addAllDeviceIds(Syntax.LONG.joined(",").parse(text));
      }
      text.expect(")");
    }
    return mesh.build();
  }

  static Syntax<AxisProto> axis(MeshProto mesh) {
    return new Syntax<>(axis -> print(mesh, axis), text -> parseAxis(mesh, text));
  }

  private static String print(MeshProto mesh, AxisProto axis) {
    if (axis.getIndex() < 0 || axis.getIndex() >= mesh.getAxesCount()) {
      throw new IllegalArgumentException("its mesh has no axis " + axis.getIndex());
    }
    String name = Strings.quote(mesh.getAxes((int) axis.getIndex()).getName(), '\'');
    return axis.hasPart()
        ? name + ":(" + axis.getPart().getBefore() + ")" + axis.getPart().getSize()
        : name;
  }

  private static AxisProto parseAxis(MeshProto mesh, TextCursor text) {
    String name = text.value();
    int index = mesh.getAxesList().stream().map(MeshProto.Axis::getName).toList().indexOf(name);
    if (index < 0) {
      throw text.fault("the mesh has no axis '" + name + "'");
    }
    var axis = AxisProto.newBuilder().setIndex(index);
    if (text.accept(":")) {
      text.expect("(");
      axis.getPartBuilder().setBefore(text.integer());
      text.expect(")");
      axis.getPartBuilder().setSize(text.integer());
    }
    return axis.build();
  }
}
