package dev.dovetail.plan.follow;

import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.collective.ReplicaGroups;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.util.Permutations;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Which devices are given the same argument, by its sharding and its replication. */
public final class ParameterAgreement {
  private static final Pattern LEAF = Pattern.compile("\\{[^{}]*(\\{[^{}]*}[^{}]*)?}");
  private static final Pattern PARTLY_REPLICATED =
      Pattern.compile("devices=\\[(?:[\\d,]*,)?(\\d{1,7})](\\S+) last_tile_dim_replicate");

  private ParameterAgreement() {}

  public static Agreement of(Instruction parameter, int leaf, DeviceGrid grid) {
    String sharding = Keys.SHARDING.find(parameter).orElse("");
    if (sharding.matches("\\{\\s*\\{.*")) {
      sharding =
          LEAF.matcher(sharding.substring(1))
              .results()
              .skip(leaf)
              .findFirst()
              .map(java.util.regex.MatchResult::group)
              .orElse("");
    }
    List<String> flags =
        List.of(
            Keys.PARAMETER_REPLICATION
                .find(parameter)
                .orElse("")
                .replaceAll("[{} ]", "")
                .split(",", -1));
    boolean sameInReplicas = leaf < flags.size() && flags.get(leaf).equals("true");
    int[] shards = shards(sharding, grid.partitions());
    return Agreement.by(
        grid.deviceCount(),
        device ->
            List.of(shards[grid.partitionOf(device)], sameInReplicas ? 0 : grid.replicaOf(device)));
  }

  /** The shard that each partition holds. */
  private static int[] shards(String sharding, int partitions) {
    if (sharding.matches("\\{\\s*replicated\\b.*")) {
      return new int[partitions];
    }
    int[] shards = Permutations.identity(partitions);
    Matcher tiled = PARTLY_REPLICATED.matcher(sharding);
    if (tiled.find()) {
      ReplicaGroups listed =
          ReplicaGroups.parse(
              tiled.group(2).startsWith("<=")
                  ? "[1," + partitions + "]" + tiled.group(2)
                  : "{{" + tiled.group(2) + "}}");
      int copies = Math.max(1, Integer.parseInt(tiled.group(1)));
      int[] order = listed.orAll(partitions).group(0);
      for (int i = 0; i < order.length && listed.largestId() < partitions; i++) {
        shards[order[i]] = order[i - i % copies];
      }
    }
    return shards;
  }
}
