package dev.dovetail.plan;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import java.util.OptionalLong;

/** A loop's trip count. */
final class TripCounts {
  private TripCounts() {}

  static OptionalLong of(HloModule module, Computation computation, int id) {
    return dev.dovetail.analysis.Loop.of(module, computation, id).tripCount();
  }
}
