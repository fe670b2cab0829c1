package dev.dovetail.cost;

import com.google.protobuf.TextFormat;
import dev.dovetail.collective.Collectives;
import dev.dovetail.cost.proto.CollectiveTableProto;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import java.util.List;
import java.util.Map;

/** Puts a table in XLA's text format. */
final class TableWriter {
  private TableWriter() {}

  static String text(Map<String, List<TableEntry>> entriesByGpu) {
    CollectiveTableProto.Builder table = CollectiveTableProto.newBuilder();
    entriesByGpu.forEach((gpu, entries) -> {
      CollectiveTableProto.Rows.Builder rows =
          table.addEntriesBuilder().setKey(gpu).getValueBuilder();
      entries.forEach(entry ->
          rows.addEntriesBuilder()
              .setInstruction(operation(entry))
              .setNetworkThroughputBytesPerSec(entry.bytesPerSecond()));
    });
    return "# proto-message: xla.gpu.DeviceHloInstructionProfiles\n"
        + TextFormat.printer().printToString(table);
  }

  private static CollectiveTableProto.Operation operation(TableEntry entry) {
    Instruction collective = entry.toModule().entry().root();
    CollectiveTableProto.Operation.Builder operation =
        CollectiveTableProto.Operation.newBuilder()
            .setName(collective.name())
            .setOpcode(entry.opcode().text())
            .setShape(array(entry.result()))
            .addAllDimensions(Keys.DIMENSIONS.of(collective))
            .setChannelId(Collectives.channelId(collective).orElseThrow())
            .setUseGlobalDeviceIds(Keys.USE_GLOBAL_DEVICE_IDS.of(collective));
    entry
        .pairs()
        .forEach(pair ->
            operation
                .addSourceTargetPairsBuilder()
                .setSource(pair.source())
                .setTarget(pair.target()));
    for (List<Integer> group : entry.groups().toLists()) {
      operation
          .getCollectiveDeviceListBuilder()
          .addReplicaGroupsBuilder()
          .addAllReplicaIds(group.stream().map(Integer::longValue).toList());
    }
    return operation.build();
  }

  private static CollectiveTableProto.Array array(Shape shape) {
    CollectiveTableProto.Array.Builder array = CollectiveTableProto.Array.newBuilder();
    return (switch (shape) {
          case TupleShape(List<Shape> elements) ->
              array
                  .setElementType(CollectiveTableProto.Type.TUPLE)
                  .addAllTupleShapes(elements.stream().map(TableWriter::array).toList());
          case ArrayShape leaf ->
              array
                  .setElementType(CollectiveTableProto.Type.valueOf(leaf.type().name()))
                  .addAllDimensions(leaf.dimensions());
        })
        .build();
  }
}
