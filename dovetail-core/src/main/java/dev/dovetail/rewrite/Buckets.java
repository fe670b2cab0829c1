package dev.dovetail.rewrite;

import static java.util.Objects.requireNonNull;

import dev.dovetail.collective.ReplicaGroups;
import dev.dovetail.model.Links;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * How long a collective should be. A long one pays its latency once, but the first or last of a
 * series cannot hide. Of a total T in buckets of length B, with latency L, that costs about {@code
 * B + share * L * T / B}, which is least where B is the root of {@code share * L * T}.
 */
final class Buckets {
  /** NCCL handles the arrays of one call one by one. Measured: 96 of them took 2 ms more. */
  private static final double OPERAND_MICROS = 20;

  private final Links links;
  private final Map<ReplicaGroups, Double> totalMicros = new HashMap<>();

  Buckets(Links links, List<CollectiveSite> sites) {
    this.links = links;
    sites.forEach(site ->
        totalMicros.merge(site.communication().peers().groups(), micros(site), Double::sum));
  }

  double micros(CollectiveSite site) {
    return micros(site, site.communication().bytes());
  }

  double micros(CollectiveSite like, long bytes) {
    return links.micros(like.communication(), bytes);
  }

  /** The best length for a bucket that holds this collective; 0 if its latency does not matter. */
  double bestMicros(CollectiveSite site) {
    return Math.sqrt(
        Worth.HIDDEN_SHARE
            * Math.max(0, micros(site, 1) - OPERAND_MICROS)
            * requireNonNull(totalMicros.get(site.communication().peers().groups())));
  }
}
