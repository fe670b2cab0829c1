package dev.dovetail.hlo.proto;

import dev.dovetail.hlo.attribute.Iota;
import dev.dovetail.hlo.proto.schema.ShardingProto;
import dev.dovetail.io.TextCursor;
import java.util.List;

/** A sharding by tiles, such as <code>{devices=[2,4]<=[8] last_tile_dim_replicate}</code>. */
final class Shardings {
  static final Syntax<ShardingProto> SYNTAX =
      new Syntax<>(Shardings::print, text -> parse(text, false));

  private static final int MAXIMAL = 1;
  private static final int TUPLE = 2;
  private static final int TILED = 3;
  private static final Syntax<Integer> TYPE =
      Syntax.choice("replicated", "maximal", "tuple", "devices", "manual", "unknown", "unreduced");
  private static final Syntax<List<Integer>> LAST_TILES = TYPE.list("{", ", ", "}");
  private static final Syntax<Integer> GROUP = Syntax.choice("shard_as", "shard_like");
  private static final Syntax<List<Long>> DEVICES = Syntax.LONG.joined(",");

  private static final Syntax<List<Long>> TILES = Syntax.LONG.list("[", ",", "]");

  private Shardings() {}

  private static String print(ShardingProto sharding) {
    if (sharding.hasNamed()) {
      return "{" + NamedShardings.print(sharding.getNamed()) + "}";
    }
    if (sharding.getType() == TUPLE) {
      // An empty tuple has a sharding of its own, unlike a missing one.
      return SYNTAX
          .list("{", ", ", sharding.getElementsCount() == 0 ? " }" : "}")
          .print(sharding.getElementsList());
    }
    var text = new StringBuilder("{").append(TYPE.print(sharding.getType()));
    if (sharding.getType() == MAXIMAL) {
      text.append(" device=").append(DEVICES.print(sharding.getDevicesList()));
    } else if (sharding.getType() == TILED) {
      text.append('=').append(TILES.print(sharding.getTilesList()));
      text.append(
          sharding.getReshapeCount() > 0
              ? "<=" + new Iota(sharding.getReshapeList(), sharding.getTransposeList())
              : DEVICES.print(sharding.getDevicesList()));
    }
    if (sharding.getReplicatesLastTile()) {
      text.append(" last_tile_dim_replicate");
    }
    if (sharding.getLastTilesCount() > 0) {
      text.append(" last_tile_dims=").append(LAST_TILES.print(sharding.getLastTilesList()));
    }
    if (sharding.getIsInGroup()) {
      text.append(' ')
          .append(GROUP.print(sharding.getGroupType()))
          .append(' ')
          .append(sharding.getGroupId());
    }
    if (sharding.getMetadataCount() > 0) {
      text.append(" metadata=")
          .append(Annotations.ONE_OR_MORE_METADATA.print(sharding.getMetadataList()));
    }
    return text.append('}').toString();
  }

  private static ShardingProto parse(TextCursor text, boolean isElement) {
    var sharding = ShardingProto.newBuilder();
    text.expect("{");
    if (!isElement && (text.peek() == '{' || text.peek() == '}')) {
      sharding.setType(TUPLE);
      while (text.peek() == '{') {
        sharding.addElements(parse(text, true));
        text.accept(",");
      }
    } else if (NamedShardings.isNext(text)) {
      sharding.setNamed(NamedShardings.parse(text));
    } else {
      while (text.peek() != '}') {
        parsePart(text, sharding);
      }
    }
    text.expect("}");
    return sharding.build();
  }

  private static void parsePart(TextCursor text, ShardingProto.Builder sharding) {
    if (text.accept("devices=")) {
      sharding.setType(TILED).addAllTiles(TILES.parse(text));
      if (text.accept("<=")) {
        Iota iota = Iota.parse(text);
        sharding.addAllReshape(iota.reshape()).addAllTranspose(iota.transpose());
      } else {
        sharding.addAllDevices(DEVICES.parse(text));
      }
    } else if (text.accept("device=")) {
      sharding.addDevices(text.integer());
    } else if (text.accept("last_tile_dim_replicate")) {
      sharding.setReplicatesLastTile(true);
    } else if (text.accept("last_tile_dims=")) {
      sharding.addAllLastTiles(LAST_TILES.parse(text));
    } else if (text.accept("metadata=")) {
      sharding.addAllMetadata(Annotations.ONE_OR_MORE_METADATA.parse(text));
    } else if (text.isAt("shard_")) {
      sharding.setIsInGroup(true).setGroupType(GROUP.parse(text)).setGroupId(text.integer());
    } else {
      sharding.setType(TYPE.parse(text));
    }
  }
}
