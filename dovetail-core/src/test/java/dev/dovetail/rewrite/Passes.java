package dev.dovetail.rewrite;

import dev.dovetail.cost.Cluster;
import dev.dovetail.cost.Estimator;
import dev.dovetail.gate.Judging;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.model.CostSettings;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Plan;
import java.util.Optional;

/** The passes that need prices and memory, on H100s. */
final class Passes {
  private static final Cluster CLUSTER = Cluster.named("h100");

  private Passes() {}

  private static Prices prices(Plan plan) {
    return Prices.of(
        plan,
        new CostSettings(
            CLUSTER, Optional.empty(), Optional.empty(), Optional.empty(), Estimator.MODEL, true));
  }

  static Optional<Candidate> hoist(HloModule module) {
    return hoist(module, 1L << 40);
  }

  static Optional<Candidate> hoist(HloModule module, long capBytes) {
    Plan plan = Judging.plan(module);
    return new HoistInvariants(prices(plan), new Headroom(() -> MemoryModel.of(module), capBytes))
        .propose(plan)
        .findFirst();
  }
}
