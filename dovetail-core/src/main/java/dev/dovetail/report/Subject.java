package dev.dovetail.report;

import dev.dovetail.memory.Peak;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.Analysis;
import dev.dovetail.simulate.Lanes;
import dev.dovetail.util.Units;
import java.util.Optional;

/**
 * All that a page or a trace shows of one module.
 *
 * @param deviceBytes the memory that a device has
 */
public record Subject(
    Plan plan, Prices prices, Analysis analysis, Lanes lanes, Peak peak, long deviceBytes) {
  /** What a reader must know if the prediction follows each device, which the lanes do not. */
  Optional<String> caveat() {
    double predicted = analysis.prediction().stepMicros();
    double drawn = lanes.step().micros();
    return Math.abs(predicted - drawn) <= 1e-9 * predicted
        ? Optional.empty()
        : Optional.of(
            "The devices differ. The predicted step of "
                + Units.time(predicted)
                + " follows each on its own clock, but the lanes take them as alike, and end at "
                + Units.time(drawn)
                + ": they leave out waiting for other devices.");
  }
}
