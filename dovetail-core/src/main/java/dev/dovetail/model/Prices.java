package dev.dovetail.model;

import dev.dovetail.cost.Cost;
import dev.dovetail.cost.CostSource;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Step;
import java.util.Optional;
import java.util.stream.IntStream;

/** The cost of every step of a plan. Loops, branches and dones have none of their own. */
public final class Prices {
  private final Cost[][] costs;
  private final double overlapSlowdown;

  /** While a collective runs, a modelled kernel takes longer by the given share. */
  public Prices(Plan plan, Pricer pricer, double overlapSlowdown) {
    this.overlapSlowdown = overlapSlowdown;
    costs = new Cost[plan.blocks().size()][];
    for (Block block : plan.blocks()) {
      costs[block.index()] =
          IntStream.range(0, block.size())
              .mapToObj(id ->
                  takesTime(block.step(id)) ? pricer.price(block, id).orElse(Cost.FREE) : Cost.FREE)
              .toArray(Cost[]::new);
    }
  }

  public static boolean takesTime(Step step) {
    return switch (step) {
      case Step.Compute compute -> !compute.isFree();
      case Step.Start _, Step.Collective _ -> true;
      case Step.Done _, Step.Loop _, Step.Branch _ -> false;
    };
  }

  public Cost of(Block block, int id) {
    return costs[block.index()][id];
  }

  /** The share by which a kernel slows beside a collective. A measured time already holds it. */
  public double slowdown(Block block, int id) {
    CostSource source = of(block, id).source();
    return source == CostSource.MODEL || source == CostSource.GUESS ? overlapSlowdown : 0;
  }

  /** The same costs, for a plan of the same instructions in another order. */
  public Prices movedTo(Plan original, Plan reordered) {
    return new Prices(
        reordered,
        (block, id) -> {
          Block old = original.blocks().get(block.index());
          return Optional.of(of(old, old.computation().idOf(block.step(id).instruction().name())));
        },
        overlapSlowdown);
  }
}
