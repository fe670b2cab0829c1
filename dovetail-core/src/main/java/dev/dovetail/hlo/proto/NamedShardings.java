package dev.dovetail.hlo.proto;

import static java.util.stream.Collectors.joining;

import dev.dovetail.hlo.proto.schema.AxisProto;
import dev.dovetail.hlo.proto.schema.MeshProto;
import dev.dovetail.hlo.proto.schema.MetadataProto;
import dev.dovetail.hlo.proto.schema.ShardingProto;
import dev.dovetail.io.TextCursor;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The inside of a sharding by axes: <code>mesh['x'=2,'y'=4], [{'x'}, {?}], manual={'y'}</code>. */
final class NamedShardings {
  private static final String SINGLE_DEVICE = "single_device";
  private static final String EARLIER_SINGLE_DEVICE = "maximal_mesh";
  private static final Syntax<Integer> REDUCTION = Syntax.choice("sum", "max", "min");
  private static final Syntax<List<MetadataProto>> METADATA =
      Annotations.METADATA.list("{", ", ", "}");

  private NamedShardings() {}

  static boolean isNext(TextCursor text) {
    return text.isAt("mesh") || text.isAt(SINGLE_DEVICE) || text.isAt(EARLIER_SINGLE_DEVICE);
  }

  static String print(ShardingProto.Named sharding) {
    MeshProto mesh = sharding.getMesh();
    var parts = new StringJoiner(", ");
    if (mesh.getAxesCount() == 0 && mesh.getDeviceIdsCount() == 1) {
      parts.add(SINGLE_DEVICE + "[device_id=" + mesh.getDeviceIds(0) + "]");
    } else {
      parts.add(Meshes.print(mesh));
      printPlacement(sharding, parts);
    }
    if (sharding.getMetadataCount() > 0) {
      parts.add("metadata=" + METADATA.print(sharding.getMetadataList()));
    }
    return parts.toString();
  }

  private static void printPlacement(ShardingProto.Named sharding, StringJoiner parts) {
    MeshProto mesh = sharding.getMesh();
    if (sharding.getDimensionsCount()
            + sharding.getReplicatedCount()
            + sharding.getUnreducedCount()
            + sharding.getManualCount()
        == 0) {
      parts.add("replicated");
      return;
    }
    Syntax<List<AxisProto>> axes = axes(mesh);
    parts.add(dimensions(mesh).print(sharding.getDimensionsList()));
    if (sharding.getReplicatedCount() > 0) {
      parts.add("replicated=" + axes.print(sharding.getReplicatedList()));
    }
    if (sharding.getUnreducedCount() > 0) {
      parts.add(
          "unreduced="
              + (sharding.getReduction() == 0 ? "" : REDUCTION.print(sharding.getReduction()))
              + axes.print(sharding.getUnreducedList()));
    }
    if (sharding.getManualCount() > 0) {
      parts.add("manual=" + axes.print(sharding.getManualList()));
    }
  }

  static ShardingProto.Named parse(TextCursor text) {
    var sharding = ShardingProto.Named.newBuilder();
    if (text.accept(SINGLE_DEVICE) || text.accept(EARLIER_SINGLE_DEVICE)) {
      text.expect("[device_id=");
      sharding.getMeshBuilder().addDeviceIds(text.integer());
      text.expect("]");
    } else {
      sharding.setMesh(Meshes.parse(text));
    }
    MeshProto mesh = sharding.getMesh();
    for (text.accept(","); text.peek() != '}'; text.accept(",")) {
      if (text.peek() == '[') {
        sharding.addAllDimensions(dimensions(mesh).parse(text));
      } else if (text.accept("replicated")) {
        sharding.addAllReplicated(text.accept("=") ? axes(mesh).parse(text) : List.of());
      } else if (text.accept("unreduced")) {
        if (text.accept("=") && text.peek() != '{') {
          sharding.setReduction(REDUCTION.parse(text));
        }
        sharding.addAllUnreduced(listedOrAll(mesh, text));
      } else if (text.accept("manual")) {
        text.accept("=");
        sharding.addAllManual(listedOrAll(mesh, text));
      } else {
        text.expect("metadata=");
        sharding.addAllMetadata(Annotations.ONE_OR_MORE_METADATA.parse(text));
      }
    }
    return sharding.build();
  }

  private static List<AxisProto> listedOrAll(MeshProto mesh, TextCursor text) {
    return text.peek() == '{'
        ? axes(mesh).parse(text)
        : IntStream.range(0, mesh.getAxesCount())
            .mapToObj(index -> AxisProto.newBuilder().setIndex(index).build())
            .toList();
  }

  private static Syntax<List<AxisProto>> axes(MeshProto mesh) {
    return Meshes.axis(mesh).list("{", ", ", "}");
  }

  /** A question mark leaves a dimension open to more axes. */
  private static Syntax<List<ShardingProto.Named.Dimension>> dimensions(MeshProto mesh) {
    Syntax<AxisProto> axis = Meshes.axis(mesh);
    return new Syntax<ShardingProto.Named.Dimension>(
            dimension ->
                Stream.concat(
                        dimension.getAxesList().stream().map(axis::print),
                        dimension.getIsClosed() ? Stream.empty() : Stream.of("?"))
                    .collect(joining(", ", "{", "}")),
            text -> {
              var dimension = ShardingProto.Named.Dimension.newBuilder().setIsClosed(true);
              for (text.expect("{"); !text.accept("}"); text.accept(",")) {
                if (text.accept("?")) {
                  dimension.setIsClosed(false);
                } else {
                  dimension.addAxes(axis.parse(text));
                }
              }
              return dimension.build();
            })
        .list("[", ", ", "]");
  }
}
