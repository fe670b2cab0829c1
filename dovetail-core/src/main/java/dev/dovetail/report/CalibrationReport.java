package dev.dovetail.report;

import dev.dovetail.calibrate.Calibration;
import dev.dovetail.io.JsonWriter;
import dev.dovetail.util.TextTable;
import dev.dovetail.util.Units;

/** How well a fitted cluster matches its measurements. */
public final class CalibrationReport {
  private CalibrationReport() {}

  public static String text(Calibration calibration) {
    var table =
        new TextTable("lrrrr")
            .row("measurements", "points", "base median", "fitted median", "fitted worst");
    calibration
        .errors()
        .forEach(error ->
            table.row(
                error.what(),
                error.samples(),
                Units.percent(error.baseMedian(), 1),
                Units.percent(error.median(), 1),
                Units.percent(error.worst(), 1)));
    return "Error of the fit:\n" + table;
  }

  public static String json(Calibration calibration) {
    return JsonWriter.write(
        JsonWriter.object(
            "cluster",
            calibration.cluster().name(),
            "fits",
            calibration.errors().stream()
                .map(error ->
                    JsonWriter.object(
                        "what",
                        error.what(),
                        "points",
                        error.samples(),
                        "base_median_error",
                        error.baseMedian(),
                        "median_error",
                        error.median(),
                        "worst_error",
                        error.worst()))
                .toList(),
            "notes",
            calibration.notes()));
  }
}
