package dev.dovetail.plan.follow;

import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Peers;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The devices of one group, or one source and its target. Operations on equal links match by their
 * order.
 */
record Link(boolean isPair, List<Integer> members) {
  /** An operation's links, in the order of its groups or pairs. */
  static List<Link> of(Communication communication) {
    Peers peers = communication.peers();
    return communication.isPairwise()
        ? peers.pairs().stream()
            .map(pair -> new Link(true, List.of(pair.source(), pair.target())))
            .toList()
        : IntStream.range(0, peers.groups().count())
            .mapToObj(index ->
                new Link(false, Arrays.stream(peers.groups().group(index)).boxed().toList()))
            .toList();
  }
}
