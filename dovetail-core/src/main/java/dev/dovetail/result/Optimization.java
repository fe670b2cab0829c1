package dev.dovetail.result;

import dev.dovetail.hlo.HloModule;
import java.util.List;

/**
 * A module that has been rewritten and reordered.
 *
 * @param schedule the new module and its figures
 * @param rewrites what was done besides reordering, in the order in which it was done
 * @param refusedCandidates how many candidates were dropped because the gate refused them
 */
public record Optimization(Schedule schedule, List<Rewrite> rewrites, int refusedCandidates) {
  /** Copies the list. */
  public Optimization {
    rewrites = List.copyOf(rewrites);
  }

  /** The new module. */
  public HloModule module() {
    return schedule.module();
  }

  /** The part of the predicted gain that needs no rewrite. */
  public double savedByOrderMicros() {
    return schedule.before().stepMicros()
        - schedule.after().stepMicros()
        - rewrites.stream().mapToDouble(Rewrite::savedMicros).sum();
  }
}
