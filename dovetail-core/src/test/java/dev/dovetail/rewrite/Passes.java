package dev.dovetail.rewrite;

import dev.dovetail.cost.Cluster;
import dev.dovetail.cost.Estimator;
import dev.dovetail.memory.Dataflow;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.model.CostSettings;
import dev.dovetail.model.Links;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Plan;
import dev.dovetail.schedule.OrderRules;
import java.util.Optional;

/** The passes that need prices or memory, for four H100s in hosts of two. */
public final class Passes {
  public static final Cluster CLUSTER = Cluster.named("h100").with("devices_per_host", 2);
  static final long AMPLE_BYTES = 1L << 40;

  private Passes() {}

  private static Prices prices(Plan plan) {
    return Prices.of(
        plan,
        new CostSettings(
            CLUSTER, Optional.empty(), Optional.empty(), Optional.empty(), Estimator.MODEL, true));
  }

  private static Headroom headroom(Plan plan, long capBytes) {
    return new Headroom(() -> MemoryModel.of(plan.module()), capBytes);
  }

  static Pass hoist(long capBytes) {
    return plan -> new HoistInvariants(prices(plan), headroom(plan, capBytes)).propose(plan);
  }

  static Pass keep(long capBytes) {
    return plan -> new KeepGathers(prices(plan), headroom(plan, capBytes)).propose(plan);
  }

  static Pass streams() {
    return plan -> new StreamsByLink(new Links(plan, CLUSTER)).propose(plan);
  }

  static Pass split(boolean forced) {
    return plan ->
        new SplitCollectives(new Links(plan, CLUSTER), prices(plan), forced).propose(plan);
  }

  static Pass combine(boolean forced) {
    return plan ->
        new CombineCollectives(
                new Links(plan, CLUSTER),
                prices(plan),
                new OrderRules(plan, new Dataflow(plan.module()), true, Integer.MAX_VALUE),
                AMPLE_BYTES,
                forced)
            .propose(plan);
  }
}
