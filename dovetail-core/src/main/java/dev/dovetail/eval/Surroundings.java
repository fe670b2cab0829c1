package dev.dovetail.eval;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Where an instruction is evaluated: on which device, and in which iteration of each loop.
 *
 * @param replica what {@code replica-id} gives
 * @param partition what {@code partition-id} gives
 * @param iterations of the loops around it, innermost first
 * @param stale learns of the annotations that turn out not to be true
 */
public record Surroundings(
    int replica, int partition, List<Long> iterations, StaleAnnotations stale) {
  /** A device, outside all loops. */
  public Surroundings(int replica, int partition, StaleAnnotations stale) {
    this(replica, partition, List.of(), stale);
  }

  /** The same, for a caller that does not ask about annotations. */
  public Surroundings(int replica, int partition) {
    this(replica, partition, new StaleAnnotations());
  }

  /** These surroundings in an iteration of one more loop. */
  public Surroundings within(long iteration) {
    var deeper = new ArrayList<Long>(iterations.size() + 1);
    deeper.add(iteration);
    deeper.addAll(iterations);
    return new Surroundings(replica, partition, Collections.unmodifiableList(deeper), stale);
  }

  /** The iteration of the innermost loop; -1 outside loops. */
  public long iteration() {
    return iterations.isEmpty() ? -1 : iterations.getFirst();
  }
}
