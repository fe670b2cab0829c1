package dev.dovetail.schedule;

import dev.dovetail.model.Load;
import dev.dovetail.model.Prices;
import dev.dovetail.model.Resource;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Streams;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.UnionFind;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The machines of the search, each of which runs one activity at a time: the compute stream, and
 * then the other streams. Streams that cannot gain from running side by side share one.
 */
final class Machines {
  /** Two streams that together ask this much of a link do little better than taking turns. */
  private static final double CROWDED = 1.5;

  private final Streams streams;
  private final Set<Peers> hazardous;
  private final UnionFind sharing;

  Machines(Streams streams, Block block, Prices prices) {
    this.streams = streams;
    hazardous = streams.collectiveStreams() > 1 ? hazardousPeers(block) : Set.of();
    sharing = new UnionFind(streams.count());
    List<Load> loads =
        streams.isOneQueue()
            ? List.of()
            : IntStream.range(0, streams.communicationCount())
                .mapToObj(stream -> meanLoad(block, prices, stream))
                .toList();
    for (int second = 0; second < loads.size(); second++) {
      for (int first = 0; first < second; first++) {
        for (Resource resource : Resource.values()) {
          if (loads.get(first).share(resource) + loads.get(second).share(resource) > CROWDED) {
            sharing.union(first, second);
          }
        }
      }
    }
  }

  int count() {
    return 1 + streams.count();
  }

  /** One past the last machine that communicates. */
  int communicatingLimit() {
    return 1 + streams.communicationCount();
  }

  int of(Thunk.Start start) {
    boolean runsAlone =
        streams.isTakenInTurn(start.stream())
            && start.communications().stream().anyMatch(one -> hazardous.contains(one.peers()));
    return ofStream(runsAlone ? 0 : start.stream());
  }

  int ofStream(int stream) {
    return 1 + sharing.find(stream);
  }

  private static Load meanLoad(Block block, Prices prices, int stream) {
    var mean = new Load.Mean();
    double total = 0;
    for (int id = 0; id < block.size(); id++) {
      if (block.thunk(id) instanceof Thunk.Start start && start.stream() == stream) {
        mean.add(prices.load(block, id), prices.of(block, id).micros());
        total += prices.of(block, id).micros();
      }
    }
    return mean.over(total);
  }

  /** The groups that may not run beside some other of the block. */
  private static Set<Peers> hazardousPeers(Block block) {
    List<Peers> all =
        block.thunks().stream()
            .flatMap(thunk -> thunk.communications().stream())
            .map(Communication::peers)
            .distinct()
            .toList();
    return all.stream()
        .filter(peers -> !all.stream().allMatch(peers::isSafeBeside))
        .collect(Collectors.toSet());
  }
}
