package dev.dovetail.simulate;

import dev.dovetail.cost.Cluster;
import dev.dovetail.cost.CostSource;
import dev.dovetail.model.Prices;
import dev.dovetail.model.kernel.KernelModel;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.Optional;

/** What narrow scatters would add to a step if their indices collided, which no module tells. */
final class ScatterRisk {
  /** Between two published cases of heavy collision, at 1.8 and 11.5; see docs/costs.md. */
  private static final int COLLIDING_NANOS = 5;

  private static final double SHARE_WORTH_A_NOTE = 0.1;

  private ScatterRisk() {}

  /** A warning, if the risk is large and the cluster does not say what the data is like. */
  static Optional<String> note(Plan plan, Prices prices, Timeline timeline, Cluster cluster) {
    if (!cluster.numbers(KernelModel.RETRY_KEY).isEmpty()) {
      return Optional.empty();
    }

    var names = new ArrayList<String>();
    double micros = 0;
    for (Block block : plan.blocks()) {
      for (int id = 0; id < block.size(); id++) {
        if (block.thunk(id) instanceof Thunk.Compute thunk
            && prices.of(block, id).source() == CostSource.GUESS) {
          double elements =
              KernelModel.retriedElements(
                  plan.module(), thunk.instruction(), block.computation().operandShapes(id));
          if (elements > 0) {
            names.add(thunk.instruction().name());
            micros +=
                timeline.executions(new ThunkRef(block, id)) * elements * COLLIDING_NANOS / 1e3;
          }
        }
      }
    }
    return micros <= SHARE_WORTH_A_NOTE * timeline.stepMicros()
        ? Optional.empty()
        : Optional.of(
            "The indices of "
                + Units.some(names)
                + " are assumed to differ. If most are equal, as with padding or all-zero test"
                + " data, scattering a narrow type can add about "
                + Units.time(micros)
                + ". Give a profile, or set "
                + KernelModel.RETRY_KEY
                + " to "
                + COLLIDING_NANOS
                + " in a cluster file.");
  }
}
