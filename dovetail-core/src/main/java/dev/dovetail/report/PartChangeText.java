package dev.dovetail.report;

import dev.dovetail.result.Difference;
import dev.dovetail.result.Prediction;
import dev.dovetail.util.TextTable;
import dev.dovetail.util.Units;
import java.util.List;
import java.util.function.DoubleFunction;

/** The parts of compute and memory that {@code diff} lists as changed. */
final class PartChangeText {
  private static final int ROWS = 8;

  /** A smaller share of the step, or of the peak, is only in the JSON. */
  private static final double NOTABLE_SHARE = 0.001;

  private PartChangeText() {}

  static String of(Difference difference) {
    Prediction before = difference.before().prediction();
    Prediction after = difference.after().prediction();
    double leastMicros = NOTABLE_SHARE * Math.max(before.stepMicros(), after.stepMicros());
    boolean hasSources = difference.lines().stream().anyMatch(line -> !line.name().isEmpty());
    return times("Kinds of kernel that changed", "kind", difference.kinds(), leastMicros)
        + (hasSources
            ? times(
                "Lines that changed, in compute and exposed time",
                "line",
                difference.lines(),
                leastMicros)
            : "")
        + memory(
            difference.memory(),
            NOTABLE_SHARE * (double) Math.max(before.peakBytes(), after.peakBytes()));
  }

  private static String times(
      String title, String heading, List<Difference.TimeChange> changes, double leastMicros) {
    return table(
        title,
        heading,
        changes.stream()
            .filter(change -> Math.abs(change.addedMicros()) > leastMicros)
            .map(change ->
                cells(
                    change.beforeMicros(),
                    change.afterMicros(),
                    Units::time,
                    change.name().isEmpty() ? Answer.NO_SOURCE : change.name()))
            .toList());
  }

  private static String memory(List<Difference.MemoryChange> changes, double leastBytes) {
    return table(
        "Memory that changed at the peak",
        "arrays",
        changes.stream()
            .filter(change -> (double) Math.abs(change.addedBytes()) > leastBytes)
            .map(change ->
                cells(
                    (double) change.beforeBytes(),
                    (double) change.afterBytes(),
                    bytes -> Units.bytes((long) bytes),
                    change.kind().description()
                        + (change.source().isEmpty() ? "" : " of " + change.source())))
            .toList());
  }

  private static List<String> cells(
      double before, double after, DoubleFunction<String> unit, String name) {
    return List.of(
        DiffReport.signed(after - before, unit), unit.apply(before), unit.apply(after), name);
  }

  private static String table(String title, String heading, List<List<String>> rows) {
    var table = new TextTable("rrrl").row("change", "before", "after", heading);
    rows.stream().limit(ROWS).forEach(row -> table.row(row.toArray()));
    return rows.isEmpty() ? "" : title + ":\n" + table + TextTable.more(rows.size(), ROWS) + "\n";
  }
}
