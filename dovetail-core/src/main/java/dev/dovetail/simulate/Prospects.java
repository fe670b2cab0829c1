package dev.dovetail.simulate;

import dev.dovetail.plan.Block;
import java.util.Optional;

/** What a search for a better order finds. A cause says that the order matters only on its word. */
@FunctionalInterface
public interface Prospects {
  /**
   * A block in another order.
   *
   * @param exposedMicros for each step, how long the compute stream would be idle while it runs
   */
  @SuppressWarnings("ArrayRecordComponent") // Handed over once, and never compared.
  record Prospect(double micros, double[] exposedMicros) {}

  /**
   * The best orders found that keep the rules.
   *
   * @param withinMemory empty if none was found that fits
   */
  record Found(Prospect withAnyMemory, Optional<Prospect> withinMemory) {}

  Found find(Block block);
}
