package dev.dovetail.hlo.proto;

import dev.dovetail.hlo.attribute.GroupSpelling;
import dev.dovetail.hlo.attribute.Iota;
import dev.dovetail.hlo.attribute.Mesh;
import dev.dovetail.hlo.proto.schema.InstructionProto;
import dev.dovetail.hlo.proto.schema.IntegersProto;
import dev.dovetail.hlo.proto.schema.MeshProto;
import dev.dovetail.io.TextCursor;
import java.util.List;

/** Who meets whom: channels, pairs, and replica groups in their three spellings. */
final class Communication {
  static final Syntax<Long> CHANNEL = Syntax.LONG.map(Communication::requirePositive, id -> id);

  static final Syntax<List<InstructionProto.Pair>> PAIRS =
      Syntax.LONGS
          .map(Communication::pair, pair -> List.of(pair.getSource(), pair.getTarget()))
          .list("{", ",", "}");

  private static final Syntax<List<IntegersProto>> LISTS =
      Syntax.LONGS.map(Communication::group, IntegersProto::getValuesList).list("{", ",", "}");

  private Communication() {}

  static String groups(InstructionProto collective) {
    return switch (collective.getGroupsCase()) {
      case GROUPS_NOT_SET -> LISTS.print(collective.getEarlyGroupsList());
      case LISTED_GROUPS -> LISTS.print(collective.getListedGroups().getGroupsList());
      case IOTA_GROUPS -> {
        InstructionProto.IotaGroups iota = collective.getIotaGroups();
        yield "["
            + iota.getCount()
            + ","
            + iota.getSize()
            + "]<="
            + new Iota(iota.getReshapeList(), iota.getTransposeList());
      }
      case MESH_GROUPS -> {
        MeshProto mesh = collective.getMeshGroups().getMesh();
        yield Meshes.print(mesh)
            + " "
            + Meshes.axis(mesh).list("{", ",", "}").print(collective.getMeshGroups().getAxesList());
      }
    };
  }

  static void setGroups(TextCursor text, InstructionProto.Builder collective) {
    switch (GroupSpelling.parse(text)) {
      case GroupSpelling.Counted(long count, long size, Iota ids) ->
          collective.setIotaGroups(
              InstructionProto.IotaGroups.newBuilder()
                  .setCount(count)
                  .setSize(size)
                  .addAllReshape(ids.reshape())
                  .addAllTranspose(ids.transpose()));
      case GroupSpelling.AlongAxes(Mesh mesh, List<Mesh.Selection> grouped) ->
          collective.setMeshGroups(
              InstructionProto.MeshGroups.newBuilder()
                  .setMesh(Meshes.encode(mesh))
                  .addAllAxes(grouped.stream().map(Meshes::encode).toList()));
      case GroupSpelling.Listed(List<List<Long>> groups) ->
          collective.setListedGroups(
              InstructionProto.ListedGroups.newBuilder()
                  .addAllGroups(groups.stream().map(Communication::group).toList()));
    }
  }

  private static IntegersProto group(List<Long> ids) {
    return IntegersProto.newBuilder().addAllValues(ids).build();
  }

  private static long requirePositive(long channel) {
    if (channel <= 0) {
      throw new IllegalArgumentException(
          "XLA reads channel "
              + channel
              + " in a proto as no channel, which changes who meets whom;"
              + " number channels from 1, or write text");
    }
    return channel;
  }

  private static InstructionProto.Pair pair(List<Long> ids) {
    if (ids.size() != 2) {
      throw new IllegalArgumentException("expected {source,target}");
    }
    return InstructionProto.Pair.newBuilder()
        .setSource(ids.getFirst())
        .setTarget(ids.getLast())
        .build();
  }
}
