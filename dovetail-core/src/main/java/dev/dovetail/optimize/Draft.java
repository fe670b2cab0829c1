package dev.dovetail.optimize;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.view.Stage;
import dev.dovetail.memory.Dataflow;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.memory.Orders;
import dev.dovetail.model.CostSettings;
import dev.dovetail.model.Links;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Plan;
import dev.dovetail.schedule.MemoryLimit;
import dev.dovetail.schedule.OrderRules;
import dev.dovetail.schedule.Pace;
import dev.dovetail.schedule.Pacing;
import dev.dovetail.util.Background;
import dev.dovetail.util.Lazy;
import java.util.function.Supplier;

/** A module on its way through the passes, which nothing has judged. Its analyses are made once. */
final class Draft {
  private final Plan plan;
  private final Setting setting;
  private final Supplier<Prices> prices;
  private final Supplier<Dataflow> flow;
  private final Supplier<MemoryModel> memory;
  private final Supplier<OrderRules> rules;
  private final Supplier<Pacing> pacing;
  private final Supplier<Forecaster> forecaster;
  private final Supplier<Forecast> usual;

  /** What holds for all drafts of a job. */
  record Setting(CostSettings costs, MemoryLimit limit, int maxInFlight) {
    /** XLA's packing leaves gaps, so less than the limit may be live. */
    long capBytes() {
      return limit.newOrderBytes() - limit.newOrderBytes() / 32;
    }
  }

  Draft(Plan plan, Setting setting) {
    this.plan = plan;
    this.setting = setting;
    prices = new Lazy<>(() -> Prices.of(plan, setting.costs));
    flow = new Lazy<>(() -> new Dataflow(plan.module()));
    memory = new Lazy<>(() -> new MemoryModel(flow.get()));
    rules = new Lazy<>(() -> new OrderRules(plan, flow.get(), true, setting.maxInFlight));
    pacing =
        new Lazy<>(() -> new Pacing(rules.get(), prices.get(), flow.get(), setting.capBytes()));
    forecaster = new Lazy<>(() -> new Forecaster(plan, prices.get()));
    usual = new Lazy<>(() -> forecast(Pace.USUAL, setting.capBytes()));
  }

  Draft with(HloModule other) {
    return new Draft(plan.withModule(other), setting);
  }

  /** The same draft, whose forecast another core has begun on. */
  Draft begun() {
    var _ = Background.start(usual);
    return this;
  }

  Plan plan() {
    return plan;
  }

  Setting setting() {
    return setting;
  }

  Prices prices() {
    return prices.get();
  }

  MemoryModel memory() {
    return memory.get();
  }

  OrderRules rules() {
    return rules.get();
  }

  Links links() {
    return new Links(plan, setting.costs.cluster());
  }

  /** Its step at the usual pace. */
  Forecast forecast() {
    return usual.get();
  }

  Forecast forecast(Pace pace, long capBytes) {
    Pacing.Sketch sketch = pacing.get().at(pace, capBytes);
    return forecast(sketch.orders(), sketch.liveBytes());
  }

  Forecast forecast(Orders orders, long peakBytes) {
    return forecaster.get().of(orders, peakBytes);
  }

  /** The module in some orders. */
  HloModule ordered(Orders orders) {
    return Stage.markScheduled(orders.applyTo(plan.module()));
  }
}
