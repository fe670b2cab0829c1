package dev.dovetail.report;

import dev.dovetail.memory.Peak;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.Analysis;
import dev.dovetail.simulate.Lanes;
import java.util.Optional;

/**
 * All that a page or a trace shows of one module.
 *
 * @param deviceBytes the memory that a device has
 */
public record Subject(
    Plan plan, Prices prices, Analysis analysis, Lanes lanes, Peak peak, long deviceBytes) {
  /** What a reader must know if the devices differ, since the lanes show only one. */
  Optional<String> caveat() {
    return lanes.device().stream()
        .mapToObj(device ->
            "The devices differ. The lanes show device "
                + device
                + ", which computes the longest; the exposed time of each collective is a mean over"
                + " all.")
        .findFirst();
  }
}
