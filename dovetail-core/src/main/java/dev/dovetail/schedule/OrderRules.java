package dev.dovetail.schedule;

import dev.dovetail.gate.Flights;
import dev.dovetail.memory.Dataflow;
import dev.dovetail.memory.Orders;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.Adjacency;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What the search holds its orders to. The gate judges the result afresh. */
public final class OrderRules {
  private final Plan plan;
  private final int maxInFlight;
  private final List<Adjacency> dependencies;
  private final List<Set<Flights.Breach>> inherited;

  /**
   * The rules for a plan.
   *
   * @param inLockstep whether collectives are known to meet only their own like. If not, all
   *     communication keeps its sequence
   */
  public OrderRules(Plan plan, Dataflow flow, boolean inLockstep, int maxInFlight) {
    this.plan = plan;
    this.maxInFlight = maxInFlight;
    List<FixedOrder.Role[]> roles = FixedOrder.roles(plan, inLockstep);
    dependencies = Dependencies.of(plan, flow, roles);
    inherited =
        plan.blocks().stream().map(block -> heldBreaches(block, roles.get(block.index()))).toList();
  }

  Plan plan() {
    return plan;
  }

  int maxInFlight() {
    return maxInFlight;
  }

  /** Each thunk's predecessors. */
  public Adjacency dependencies(Block block) {
    return dependencies.get(block.index());
  }

  /** The first rule for work in flight that these orders break. */
  Optional<String> fault(Orders orders) {
    return plan.blocks().stream()
        .flatMap(block -> faultIn(block, orders.of(block.computation())).stream())
        .findFirst();
  }

  Optional<String> faultIn(Block block, int[] order) {
    Set<Flights.Breach> allowed = inherited.get(block.index());
    return Flights.find(
            block, order, plan.streams(), maxInFlight, breach -> !allowed.contains(breach))
        .map(breach -> breach.describe(block));
  }

  /** Where control edges or side effects hold a done in place, a breach that it has may stay. */
  private Set<Flights.Breach> heldBreaches(Block block, FixedOrder.Role[] roles) {
    IntPredicate isHeld =
        id ->
            block.thunk(id) instanceof Thunk.Done
                && (roles[id] != FixedOrder.Role.UNTIED
                    || block.computation().predecessorIds(id).length > 1);
    return IntStream.range(0, block.size()).noneMatch(isHeld)
        ? Set.of()
        : Flights.all(block, plan.streams(), maxInFlight).stream()
            .filter(breach -> isHeld.test(breach.doneId()))
            .collect(Collectors.toSet());
  }
}
