package dev.dovetail.optimize;

import dev.dovetail.memory.Peak;
import dev.dovetail.util.TextTable;
import dev.dovetail.util.Units;

/** Explains why no order fits. */
final class PeakReport {
  private static final int ROWS = 10;

  private PeakReport() {}

  static String noOrderFits(long limitBytes, long lowestBytes, Peak peak) {
    var table = new TextTable("rll");
    peak.held().stream()
        .limit(ROWS)
        .forEach(held ->
            table.row(
                Units.bytes(held.shape().byteSize()),
                held.definer().name() + (held.isArgument() ? " (argument)" : ""),
                held.shape().withoutLayout()));
    if (peak.held().size() > ROWS) {
      table.row(
          Units.bytes(
              peak.held().stream().skip(ROWS).mapToLong(held -> held.shape().byteSize()).sum()),
          (peak.held().size() - ROWS) + " more",
          "");
    }
    long arguments =
        peak.held().stream()
            .filter(Peak.Held::isArgument)
            .mapToLong(held -> held.shape().byteSize())
            .sum();
    return "No order fits in "
        + Units.bytes(limitBytes)
        + ": the leanest found needs "
        + Units.bytes(lowestBytes)
        + " ("
        + lowestBytes
        + " bytes).\n"
        + "Live at the peak, at "
        + peak.at().name()
        + ": "
        + Units.bytes(peak.liveBytes())
        + ", of which arguments are "
        + Units.bytes(arguments)
        + ".\n"
        + table.toString().stripTrailing();
  }
}
