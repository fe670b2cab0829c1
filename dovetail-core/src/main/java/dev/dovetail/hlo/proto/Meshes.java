package dev.dovetail.hlo.proto;

import static java.util.stream.Collectors.joining;

import dev.dovetail.hlo.attribute.Iota;
import dev.dovetail.hlo.attribute.Mesh;
import dev.dovetail.hlo.proto.schema.AxisProto;
import dev.dovetail.hlo.proto.schema.MeshProto;
import dev.dovetail.io.TextCursor;
import java.util.List;

/** A mesh, {@code mesh['x'=2,'y'=4], device_ids=([4,2]T(1,0))}, and its axes, {@code 'y':(1)2}. */
final class Meshes {
  private static final Syntax<List<Long>> DEVICES = Syntax.LONG.list("(", ",", ")");

  private Meshes() {}

  static String print(MeshProto mesh) {
    String axes =
        mesh.getAxesList().stream()
            .map(axis -> Strings.quote(axis.getName(), '\'') + "=" + axis.getSize())
            .collect(joining(",", "mesh[", "]"));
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

  static MeshProto parse(TextCursor text) {
    return encode(Mesh.parse(text));
  }

  static MeshProto encode(Mesh mesh) {
    var proto = MeshProto.newBuilder().addAllDeviceIds(mesh.devices());
    mesh.axes().forEach(axis -> proto.addAxesBuilder().setName(axis.name()).setSize(axis.size()));
    mesh.iota()
        .ifPresent(ids ->
            proto.getIotaBuilder().addAllReshape(ids.reshape()).addAllTranspose(ids.transpose()));
    return proto.build();
  }

  static Syntax<AxisProto> axis(MeshProto mesh) {
    List<String> names = mesh.getAxesList().stream().map(MeshProto.Axis::getName).toList();
    return new Syntax<>(
        axis -> print(mesh, axis), text -> encode(Mesh.parseSelection(names, text)));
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

  static AxisProto encode(Mesh.Selection selection) {
    var axis = AxisProto.newBuilder().setIndex(selection.axis());
    selection
        .run()
        .ifPresent(run -> axis.getPartBuilder().setBefore(run.before()).setSize(run.size()));
    return axis.build();
  }
}
