package dev.dovetail.simulate;

import static java.util.Objects.requireNonNull;

import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A time for the whole step that no order of a plan's instructions can beat. */
final class StepBound {
  private StepBound() {}

  /** Adjusts the time of a thunk, given the bounds of the blocks that it may run. */
  private interface Discount {
    double micros(ThunkRef site, double fullMicros, ToDoubleFunction<Block> blockMicros);
  }

  static double micros(Plan plan, Prices prices, Timeline timeline) {
    return Math.min(
        timeline.stepMicros(),
        timeline
            .fleet()
            .map(fleet -> ofDevices(plan, prices, timeline, fleet))
            .orElseGet(
                () -> ofBlocks(plan, prices, onTheWayTaken(timeline))[plan.entry().index()]));
  }

  private static double[] ofBlocks(Plan plan, Prices prices, Discount discount) {
    double[] bounds = new double[plan.allBlocks().size()];
    ToDoubleFunction<Block> known = callee -> bounds[callee.index()];
    for (Block block : plan.allBlocks()) {
      double[] micros = prices.thunkMicros(block, known);
      Arrays.setAll(micros, id -> discount.micros(new ThunkRef(block, id), micros[id], known));
      bounds[block.index()] = LowerBound.withContention(plan, block, micros, prices);
    }
    return bounds;
  }

  private static double ofDevices(Plan plan, Prices prices, Timeline timeline, Fleet fleet) {
    Discount taken = onTheWayTaken(timeline);
    double[] bounds =
        ofBlocks(
            plan,
            prices,
            (site, micros, known) ->
                mayPassBy(site.thunk()) ? 0 : taken.micros(site, micros, known));
    double everyDevice =
        (allRunEverything(plan, timeline)
                ? bounds
                : ofBlocks(plan, prices, StepBound::onShortestWay))
            [plan.entry().index()];
    Map<Block, double[]> least =
        plan.allBlocks().stream()
            .collect(
                Collectors.toMap(
                    block -> block,
                    block -> prices.thunkMicros(block, callee -> bounds[callee.index()])));
    var compute = new IdentityHashMap<List<Command>, Double>();
    fleet
        .cohorts()
        .forEach(cohort ->
            compute.computeIfAbsent(cohort.program(), program -> computeMicros(program, least)));
    return Math.max(
        Math.max(Collections.max(compute.values()), everyDevice),
        TransferBound.micros(plan, fleet, least));
  }

  /** A branch that a constant picks stays picked, even if another order makes it the quicker. */
  private static Discount onTheWayTaken(Timeline timeline) {
    return (site, micros, known) ->
        site.thunk() instanceof Thunk.Branch
            ? timeline.blocks().callees(site).stream()
                .map(BlockTimes.Callee::block)
                .mapToDouble(known)
                .sum()
            : micros;
  }

  /** Whether some device may have no part in a thunk's communication. */
  private static boolean mayPassBy(Thunk thunk) {
    return thunk.communications().stream()
        .anyMatch(one ->
            one.isSendOrReceive()
                || (one.isPairwise()
                    && IntStream.range(0, one.peers().deviceCount())
                        .anyMatch(device -> one.peers().groupOf(device) < 0)));
  }

  /** What a thunk takes on any device, whichever way ids and counters steer that. */
  private static double onShortestWay(
      ThunkRef site, double micros, ToDoubleFunction<Block> blockMicros) {
    return switch (site.thunk()) {
      case Thunk.Branch branch -> branch.blocks().stream().mapToDouble(blockMicros).min().orElse(0);
      case Thunk.Loop loop -> loop.tripCount().isPresent() ? micros : 0;
      default -> mayPassBy(site.thunk()) ? 0 : micros;
    };
  }

  /** The way that an async call takes is not counted, so a plan with one does not qualify. */
  private static boolean allRunEverything(Plan plan, Timeline timeline) {
    double[] alike = timeline.blocks().executions();
    return ThunkRef.all(plan)
        .filter(site -> Prices.takesTime(site.thunk()) && timeline.blocks().micros(site) > 0)
        .allMatch(site ->
            site.thunk().callees().isEmpty()
                && timeline.executions(site) >= alike[site.block().index()] * (1 - 1e-9));
  }

  private static double computeMicros(List<Command> program, Map<Block, double[]> thunkMicros) {
    double micros = 0;
    for (Command command : program) {
      if (command instanceof Command.Run(ThunkRef site, _, _)) {
        micros += requireNonNull(thunkMicros.get(site.block()))[site.id()];
      } else if (command instanceof Command.Repeat loop) {
        micros += (double) loop.count() * computeMicros(loop.body(), thunkMicros);
      }
    }
    return micros;
  }
}
