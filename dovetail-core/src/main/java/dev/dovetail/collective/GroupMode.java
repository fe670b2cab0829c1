package dev.dovetail.collective;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Keys;
import java.util.Optional;
import java.util.OptionalLong;

/** What the ids in a collective's groups or pairs count, and so which devices they join. */
public enum GroupMode {
  /** Replica ids; a group joins those replicas, separately in each partition. */
  CROSS_REPLICA,
  /** Partition ids; a group joins those partitions, separately in each replica. */
  CROSS_PARTITION,
  /** Replica ids; a group joins all partitions of those replicas. */
  CROSS_REPLICA_AND_PARTITION,
  /** Flattened ids; a group joins exactly those. */
  FLATTENED_ID;

  /**
   * The mode that two attributes select.
   *
   * @param useGlobalDeviceIds empty for an opcode that has no such attribute
   * @throws IllegalArgumentException for global ids without a channel
   */
  public static GroupMode of(boolean hasChannelId, Optional<Boolean> useGlobalDeviceIds) {
    if (hasChannelId) {
      return useGlobalDeviceIds
          .map(global -> global ? FLATTENED_ID : CROSS_REPLICA_AND_PARTITION)
          .orElse(CROSS_PARTITION);
    }
    if (useGlobalDeviceIds.orElse(false)) {
      throw new IllegalArgumentException("use_global_device_ids=true needs a channel_id");
    }
    return CROSS_REPLICA;
  }

  /**
   * The mode of a collective, a send or a receive. For a start, see {@link Collectives#operation}.
   */
  public static GroupMode of(Instruction collective) {
    OptionalLong channel = Collectives.channelId(collective);
    try {
      return switch (collective.opcode()) {
        case SEND, SEND_DONE, RECV, RECV_DONE ->
            channel.orElse(0) > 0 ? CROSS_PARTITION : CROSS_REPLICA;
        case ALL_REDUCE, ALL_GATHER, REDUCE_SCATTER ->
            of(channel.isPresent(), Optional.of(Keys.USE_GLOBAL_DEVICE_IDS.of(collective)));
        case ALL_TO_ALL, RAGGED_ALL_TO_ALL, COLLECTIVE_BROADCAST, COLLECTIVE_PERMUTE ->
            of(channel.isPresent(), Optional.empty());
        default -> throw new IllegalArgumentException("is not a collective");
      };
    } catch (IllegalArgumentException e) {
      throw new InvalidInputException(collective.position(), collective + ": " + e.getMessage());
    }
  }

  /** How many ids there are in a job. */
  public int idCount(DeviceGrid grid) {
    return switch (this) {
      case CROSS_REPLICA, CROSS_REPLICA_AND_PARTITION -> grid.replicas();
      case CROSS_PARTITION -> grid.partitions();
      case FLATTENED_ID -> grid.deviceCount();
    };
  }

  /** The id by which groups and pairs name a device. */
  public int idOf(int flattenedId, DeviceGrid grid) {
    return switch (this) {
      case CROSS_REPLICA, CROSS_REPLICA_AND_PARTITION -> grid.replicaOf(flattenedId);
      case CROSS_PARTITION -> grid.partitionOf(flattenedId);
      case FLATTENED_ID -> flattenedId;
    };
  }
}
