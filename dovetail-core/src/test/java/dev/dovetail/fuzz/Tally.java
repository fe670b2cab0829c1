package dev.dovetail.fuzz;

import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The counts over many trials. */
final class Tally {
  private final Map<String, Integer> counts = new TreeMap<>();
  private int trials;

  void add(Trial trial) {
    trials++;
    Stream.concat(
            trial.events().stream(),
            trial.breaches().stream().map(breach -> "failed: " + breach.label()).distinct())
        .forEach(event -> counts.merge(event.toLowerCase(Locale.ROOT), 1, Integer::sum));
  }

  /** How often something happened for each program. */
  double share(String event) {
    return counts.getOrDefault(event, 0) / (double) trials;
  }

  @Override
  public String toString() {
    return counts.keySet().stream()
        .map(event ->
            String.format(
                Locale.ROOT, "%7d %5.1f%%  %s%n", counts.get(event), 100 * share(event), event))
        .collect(Collectors.joining("", trials + " programs" + System.lineSeparator(), ""));
  }
}
