package dev.dovetail.report;

import static dev.dovetail.io.JsonWriter.object;

import dev.dovetail.io.JsonWriter;
import dev.dovetail.result.Finding;
import dev.dovetail.result.RunResult;
import dev.dovetail.util.TextTable;
import dev.dovetail.util.Units;
import java.util.LinkedHashMap;
import java.util.Locale;

/** The result of {@code run}. */
public final class RunReport {
  private RunReport() {}

  public static String text(RunResult run) {
    if (!run.finished()) {
      return status(run)
          + ": the run "
          + (timedOut(run) ? "was stopped" : "cannot finish")
          + ".\n"
          + CheckReport.text(run.findings());
    }
    var table = new TextTable("llrrrl");
    table.row("array", "shape", "min", "mean", "max", "");
    run.outputs()
        .forEach(output ->
            table.row(
                output.name(),
                output.shape().toString(),
                number(output.min()),
                number(output.mean()),
                number(output.max()),
                output.nonFinite() == 0 ? "" : output.nonFinite() + " not finite"));
    return "Ran on "
        + Units.count(run.devices(), "device")
        + " in "
        + Units.time(1e6 * medianSeconds(run))
        + (run.seconds().size() > 1 ? ", the median of " + run.seconds().size() + " runs" : "")
        + ".\n"
        + (run.outputs().isEmpty() ? "" : "\n" + table);
  }

  public static String json(RunResult run) {
    return JsonWriter.write(
        object(
            "status", status(run),
            "devices", run.devices(),
            "run_us", run.seconds().stream().map(seconds -> 1e6 * seconds).toList(),
            "outputs", run.outputs().stream().map(RunReport::json).toList(),
            "findings", CheckReport.json(run.findings()),
            "notes", run.notes()));
  }

  /** An array with no finite element has no range. */
  private static Object json(RunResult.Output output) {
    var fields =
        new LinkedHashMap<String, Object>(
            object(
                "name",
                output.name(),
                "type",
                output.shape().type().text(),
                "shape",
                output.shape().dimensions(),
                "non_finite",
                output.nonFinite()));
    if (Double.isFinite(output.mean())) {
      fields.putAll(object("min", output.min(), "mean", output.mean(), "max", output.max()));
    }
    return fields;
  }

  private static String status(RunResult run) {
    return run.finished() ? "finished" : timedOut(run) ? "timeout" : "deadlock";
  }

  private static boolean timedOut(RunResult run) {
    return run.findings().getFirst().kind() == Finding.Kind.TIMEOUT;
  }

  private static double medianSeconds(RunResult run) {
    return run.seconds().stream().sorted().toList().get(run.seconds().size() / 2);
  }

  private static String number(double value) {
    return Double.isNaN(value)
        ? "-"
        : value == Math.rint(value) && Math.abs(value) < 1e15
            ? String.valueOf((long) value)
            : String.format(Locale.ROOT, "%.5g", value);
  }
}
