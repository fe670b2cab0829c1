package dev.dovetail.report;

import dev.dovetail.explain.Ledger;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.Analysis;
import dev.dovetail.result.Breakdown;
import dev.dovetail.simulate.Lanes;
import java.util.List;
import java.util.Optional;

/**
 * All that a page or a trace shows of one module.
 *
 * @param liveArrays those at the peak of memory, largest first
 */
public record Subject(
    Plan plan,
    Prices prices,
    Analysis analysis,
    Breakdown breakdown,
    Lanes lanes,
    List<Ledger.LiveArray> liveArrays) {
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
