package dev.dovetail.model.network;

import dev.dovetail.collective.ReplicaGroups;
import dev.dovetail.collective.SourceTargetPair;
import dev.dovetail.cost.Cluster;
import dev.dovetail.hlo.Opcode;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What the time of some traffic depends on, besides its bytes. Of unequal groups, the slowest
 * counts.
 *
 * @param members the devices in a group; 2 for a permute, and 1 where nothing leaves its device
 * @param domains the NVLink domains that a group spans
 * @param membersPerDomain the fewest of its devices in any of them, each with a network link
 */
public record Route(Traffic traffic, int members, int domains, int membersPerDomain) {
  /** The route of a group that is spread evenly over so many domains. */
  public static Route spread(Traffic traffic, int devices, int domains) {
    return traffic.isPermute()
        ? new Route(traffic, 2, Math.min(2, domains), domains > 1 ? 1 : 2)
        : new Route(traffic, devices, domains, Math.max(1, devices / domains));
  }

  public static Route of(
      Opcode opcode, ReplicaGroups groups, List<SourceTargetPair> pairs, int domainSize) {
    Traffic traffic =
        switch (opcode) {
          case ALL_GATHER -> Traffic.ALL_GATHER;
          case ALL_REDUCE -> Traffic.ALL_REDUCE;
          case REDUCE_SCATTER -> Traffic.REDUCE_SCATTER;
          case ALL_TO_ALL, RAGGED_ALL_TO_ALL -> Traffic.ALL_TO_ALL;
          case COLLECTIVE_BROADCAST -> Traffic.COLLECTIVE_BROADCAST;
          case COLLECTIVE_PERMUTE -> pattern(pairs);
          // A send or a receive has its stream to itself, so nothing comes the other way.
          default -> Traffic.PERMUTE_ONE_WAY;
        };
    if (traffic.isPermute()) {
      boolean moves = pairs.stream().anyMatch(pair -> pair.source() != pair.target());
      return moves
          ? spread(
              traffic,
              2,
              pairs.stream()
                      .anyMatch(pair -> pair.source() / domainSize != pair.target() / domainSize)
                  ? 2
                  : 1)
          : new Route(traffic, 1, 1, 1);
    }
    return IntStream.range(0, groups.count())
        .mapToObj(index -> of(traffic, groups.group(index), domainSize))
        .max(
            Comparator.comparingInt((Route route) -> Math.min(route.domains, 2))
                .thenComparingInt(route -> route.domains > 1 ? -route.membersPerDomain : 0)
                .thenComparingInt(Route::members))
        .orElseThrow();
  }

  private static Route of(Traffic traffic, int[] group, int domainSize) {
    var counts = new HashMap<Integer, Integer>();
    Arrays.stream(group).forEach(device -> counts.merge(device / domainSize, 1, Integer::sum));
    return new Route(traffic, group.length, counts.size(), Collections.min(counts.values()));
  }

  private static Traffic pattern(List<SourceTargetPair> pairs) {
    Map<Integer, Integer> targets =
        pairs.stream()
            .filter(pair -> pair.source() != pair.target())
            .collect(Collectors.toMap(SourceTargetPair::source, SourceTargetPair::target));
    if (targets.values().stream().noneMatch(targets::containsKey)) {
      return Traffic.PERMUTE_ONE_WAY;
    }
    return targets.entrySet().stream()
            .allMatch(pair -> pair.getKey().equals(targets.get(pair.getValue())))
        ? Traffic.PERMUTE_MUTUAL
        : Traffic.PERMUTE_TWO_WAY;
  }

  /** The devices in each domain when a job is spread evenly over as few as hold it. */
  public static int domainSize(Cluster cluster, int deviceCount) {
    int most = (int) cluster.number("devices_per_domain");
    int host = (int) cluster.number("devices_per_host");
    return Math.min(
        most,
        Math.ceilDiv(Math.ceilDiv(deviceCount, Math.ceilDiv(deviceCount, most)), host) * host);
  }
}
