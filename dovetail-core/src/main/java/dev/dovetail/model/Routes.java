package dev.dovetail.model;

import dev.dovetail.cost.Cluster;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.model.network.Route;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Plan;
import java.util.HashMap;
import java.util.Map;

/** The route of each communication of a plan, worked out once for each set of peers. */
final class Routes {
  private final int domainSize;
  private final Map<Key, Route> known = new HashMap<>();

  private record Key(Opcode opcode, Peers peers) {}

  Routes(Plan plan, Cluster cluster) {
    domainSize = Route.domainSize(cluster, plan.grid().deviceCount());
  }

  int domainSize() {
    return domainSize;
  }

  Route of(Communication communication) {
    return known.computeIfAbsent(
        new Key(communication.opcode(), communication.peers()),
        key -> Route.of(key.opcode, key.peers.groups(), key.peers.pairs(), domainSize));
  }
}
