package dev.dovetail.optimize;

import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * What {@code optimize} is predicted to gain on a module.
 *
 * @param reorders whether a new order alone brings a part of that
 * @param rewrites those that bring the most, each in a few words
 * @param exposedMicros how long the new step waits for the collectives of each source line
 */
public record Estimate(
    double savedMicros,
    boolean reorders,
    List<String> rewrites,
    Supplier<Map<String, Double>> exposedMicros) {
  public Estimate {
    rewrites = List.copyOf(rewrites);
  }
}
