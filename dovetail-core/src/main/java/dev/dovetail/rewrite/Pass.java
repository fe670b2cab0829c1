package dev.dovetail.rewrite;

import dev.dovetail.plan.Plan;
import java.util.stream.Stream;

/**
 * Proposes modules in the place of one. A pass is a pure function, and need not be careful about
 * hangs or buffers, as nothing is used that the gate has not accepted.
 */
@FunctionalInterface
public interface Pass {
  /** The candidates, the most promising first. Each is made only when it is asked for. */
  Stream<Candidate> propose(Plan plan);

  /** This pass and then another, whose candidates carry the remarks of both. */
  default Pass then(Pass next) {
    return plan ->
        propose(plan)
            .flatMap(first ->
                next.propose(plan.withModule(first.module()))
                    .map(second ->
                        new Candidate(
                            second.module(),
                            Stream.concat(first.remarks().stream(), second.remarks().stream())
                                .toList())));
  }
}
