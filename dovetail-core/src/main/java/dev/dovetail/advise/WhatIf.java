package dev.dovetail.advise;

import dev.dovetail.explain.Ledger;
import dev.dovetail.simulate.Simulation;
import dev.dovetail.simulate.ThunkRef;
import java.util.HashMap;
import java.util.Map;

/** A change to the time of some of a step's operations, and what the simulator makes of it. */
final class WhatIf {
  private final Ledger ledger;
  private final Map<ThunkRef, Double> micros = new HashMap<>();

  WhatIf(Ledger ledger) {
    this.ledger = ledger;
  }

  /** One execution of a kernel, a collective or an async copy takes so long when it runs alone. */
  WhatIf takes(ThunkRef site, double aloneMicros) {
    micros.put(site, aloneMicros);
    return this;
  }

  /** An operation is gone, and so is the gap before it. */
  WhatIf without(ThunkRef site) {
    return takes(site, 0);
  }

  /** By how much the step gets shorter, in the order that it has; negative if it gets longer. */
  double savedMicros() {
    return micros.isEmpty()
        ? 0
        : ledger.stepMicros() - ledger.simulation().repriced(micros).stepMicros();
  }

  /** What the operations themselves lose, whether or not the step waits for them. */
  double grossMicros() {
    Simulation now = ledger.simulation();
    return micros.entrySet().stream()
        .mapToDouble(each ->
            now.executions(each.getKey()) * (now.costMicros(each.getKey()) - each.getValue()))
        .sum();
  }
}
