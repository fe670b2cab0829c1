package dev.dovetail.advise;

import dev.dovetail.explain.Ledger;
import dev.dovetail.optimize.Estimate;
import dev.dovetail.result.Advice;
import dev.dovetail.result.Prediction;
import dev.dovetail.util.Units;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Says what Dovetail's own rewrites and order would gain, which a rehearsal of the search shows.
 */
final class OptimizeAdviser implements Adviser {
  private static final String ACTION =
      "Call dovetail_jax.enable() before the step compiles, or run dovetail optimize.";

  private final Estimate estimate;

  OptimizeAdviser(Estimate estimate) {
    this.estimate = estimate;
  }

  @Override
  public Stream<Advice> advise(Ledger ledger) {
    Prediction step = ledger.simulation().prediction(ledger.memory().peakBytes());
    return Stream.of(advice(estimate, step, mostRelieved(ledger, estimate)));
  }

  private static Advice advice(Estimate gain, Prediction step, String source) {
    double slackMicros = step.stepMicros() - step.boundMicros();
    // The bound holds for the same instructions, so only rewrites can pass it.
    double savedMicros =
        gain.rewrites().isEmpty() ? Math.min(gain.savedMicros(), slackMicros) : gain.savedMicros();
    List<String> parts =
        Stream.concat(
                gain.reorders() ? Stream.of("a new order") : Stream.empty(),
                gain.rewrites().stream())
            .toList();
    String finding =
        "The step would gain from "
            + (gain.reorders() ? "" : "rewrites: ")
            + listed(parts)
            + "."
            + (savedMicros > slackMicros && gain.reorders()
                ? " An order alone saves at most "
                    + Units.time(slackMicros)
                    + "; the rest comes from the rewrites."
                : "")
            + (source.isEmpty() ? "" : " This line's collectives gain the most.");
    return new Advice(Advice.Kind.OPTIMIZE, finding, ACTION, source, savedMicros, 0);
  }

  /**
   * The line whose collectives the step would wait for less by the most; empty if there is none.
   */
  private static String mostRelieved(Ledger ledger, Estimate gain) {
    var reliefMicros = new TreeMap<String, Double>();
    ledger
        .collectives()
        .forEach(site ->
            reliefMicros.merge(
                ledger.places().source(site),
                ledger.simulation().exposedMicros(site),
                Double::sum));
    reliefMicros.remove("");
    if (reliefMicros.isEmpty()) {
      return "";
    }
    Map<String, Double> later = gain.exposedMicros().get();
    reliefMicros.replaceAll((line, micros) -> micros - later.getOrDefault(line, 0.0));
    return reliefMicros.entrySet().stream()
        .filter(line -> line.getValue() > 0)
        .max(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey)
        .orElse("");
  }

  private static String listed(List<String> parts) {
    return parts.size() == 1
        ? parts.getFirst()
        : String.join(", ", parts.subList(0, parts.size() - 1)) + " and " + parts.getLast();
  }
}
