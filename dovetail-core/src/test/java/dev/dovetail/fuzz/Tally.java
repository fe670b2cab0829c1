package dev.dovetail.fuzz;

import dev.dovetail.result.Verdict;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The counts over many trials. */
final class Tally {
  private final Map<String, Integer> counts = new TreeMap<>();
  private int trials;

  void add(Trial trial) {
    trials++;
    trial.verdict().ifPresent(verdict -> count(verdict.toString()));
    if (trial.verdict().equals(Optional.of(Verdict.UNKNOWN)) && trial.finishes()) {
      count("UNKNOWN, and finishes on its inputs");
    }
    trial.changedBy().forEach(stage -> count("changed by " + stage));
    trial.breaches().stream()
        .map(Breach::label)
        .distinct()
        .forEach(label -> count("failed: " + label));
  }

  double share(Verdict verdict) {
    return share(verdict.toString());
  }

  double shareChangedBy(Breach.Stage stage) {
    return share("changed by " + stage);
  }

  @Override
  public String toString() {
    return counts.entrySet().stream()
        .map(entry ->
            String.format(
                Locale.ROOT,
                "%7d %5.1f%%  %s%n",
                entry.getValue(),
                100 * share(entry.getKey()),
                entry.getKey().toLowerCase(Locale.ROOT)))
        .collect(Collectors.joining("", trials + " programs" + System.lineSeparator(), ""));
  }

  private double share(String what) {
    return counts.getOrDefault(what, 0) / (double) trials;
  }

  private void count(String what) {
    counts.merge(what, 1, Integer::sum);
  }
}
