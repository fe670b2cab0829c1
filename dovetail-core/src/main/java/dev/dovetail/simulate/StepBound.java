package dev.dovetail.simulate;

import static java.util.Objects.requireNonNull;

import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Plan;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A time for the whole step that no order of a plan's instructions can beat. */
final class StepBound {
  private StepBound() {}

  static double micros(Plan plan, Prices prices, Timeline timeline) {
    return Math.min(
        timeline.stepMicros(),
        timeline
            .fleet()
            .map(fleet -> ofDevices(plan, prices, timeline, fleet))
            .orElseGet(() -> ofBlocks(plan, prices, true)[plan.entry().index()]));
  }

  private static double[] ofBlocks(Plan plan, Prices prices, boolean withTransfers) {
    double[] bounds = new double[plan.allBlocks().size()];
    for (Block block : plan.allBlocks()) {
      double[] micros = prices.thunkMicros(block, callee -> bounds[callee.index()]);
      for (int id = 0; !withTransfers && id < micros.length; id++) {
        micros[id] =
            block.step(id).communications().stream().anyMatch(Communication::isPairwise)
                ? 0
                : micros[id];
      }
      bounds[block.index()] = LowerBound.withContention(plan, block, micros, prices);
    }
    return bounds;
  }

  private static double ofDevices(Plan plan, Prices prices, Timeline timeline, Fleet fleet) {
    // Not every device takes part in a transfer between pairs, so a block's bound leaves those out.
    double[] bounds = ofBlocks(plan, prices, false);
    double[] alike = timeline.blocks().executions();
    boolean allRunEverything =
        Site.all(plan)
            .filter(site -> Prices.takesTime(site.step()) && timeline.blocks().micros(site) > 0)
            .allMatch(
                site -> timeline.executions(site) >= alike[site.block().index()] * (1 - 1e-9));
    Map<Block, double[]> least =
        plan.allBlocks().stream()
            .collect(
                Collectors.toMap(
                    block -> block,
                    block -> prices.thunkMicros(block, callee -> bounds[callee.index()])));
    double compute =
        fleet.cohorts().stream()
            .mapToDouble(cohort -> computeMicros(cohort.program(), least))
            .max()
            .orElseThrow();
    return Math.max(
        Math.max(compute, allRunEverything ? bounds[plan.entry().index()] : 0),
        TransferBound.micros(plan, fleet, least));
  }

  private static double computeMicros(List<Command> program, Map<Block, double[]> thunkMicros) {
    double micros = 0;
    for (Command command : program) {
      if (command instanceof Command.Run(Site site, _, _)) {
        micros += requireNonNull(thunkMicros.get(site.block()))[site.id()];
      } else if (command instanceof Command.Repeat loop) {
        micros += (double) loop.count() * computeMicros(loop.body(), thunkMicros);
      }
    }
    return micros;
  }
}
