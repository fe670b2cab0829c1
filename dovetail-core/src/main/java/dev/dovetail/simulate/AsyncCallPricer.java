package dev.dovetail.simulate;

import dev.dovetail.cost.Cost;
import dev.dovetail.cost.CostSource;
import dev.dovetail.memory.Orders;
import dev.dovetail.model.Pricer;
import dev.dovetail.model.Prices;
import dev.dovetail.model.kernel.KernelModel;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.CostShare;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Prices an async call as the step of the program that it runs, loops and branches included. */
public final class AsyncCallPricer implements Pricer {
  private final Plan plan;
  private final Pricer measured;
  private final Pricer estimated;
  private final Map<String, Optional<Cost>> costsByProgram = new HashMap<>();
  private final List<Plan> programs = new ArrayList<>();

  /** A measured cost wins, also for a whole call. An estimate serves only single operations. */
  public AsyncCallPricer(Plan plan, Pricer measured, Pricer estimated) {
    this.plan = plan;
    this.measured = measured;
    this.estimated = estimated;
  }

  @Override
  public Optional<Cost> price(Block block, int id) {
    return measured
        .price(block, id)
        .or(() ->
            plan.program(block, id).map(this::cost).orElseGet(() -> estimated.price(block, id)));
  }

  /** The programs that it has priced. */
  public List<Plan> programs() {
    return List.copyOf(programs);
  }

  private Optional<Cost> cost(Plan program) {
    String name = program.entry().computation().name();
    Optional<Cost> known = costsByProgram.get(name);
    if (known != null) {
      return known;
    }
    programs.add(program);
    var timeline = new Timeline(program, new Prices(program, this, 0), Orders.AS_WRITTEN);
    List<CostSource> sources = timeline.costShares().stream().map(CostShare::source).toList();
    Optional<Cost> cost =
        sources.stream()
            .findFirst()
            .map(largest ->
                KernelModel.bounded(
                    timeline.stepMicros(),
                    sources.contains(CostSource.GUESS) ? CostSource.GUESS : largest));
    costsByProgram.put(name, cost);
    return cost;
  }
}
