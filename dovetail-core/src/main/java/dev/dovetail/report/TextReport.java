package dev.dovetail.report;

import dev.dovetail.cost.CostSource;
import dev.dovetail.hlo.view.OpNames;
import dev.dovetail.result.Analysis;
import dev.dovetail.result.CollectiveTime;
import dev.dovetail.result.CostShare;
import dev.dovetail.result.Optimization;
import dev.dovetail.result.Prediction;
import dev.dovetail.result.ProfileCoverage;
import dev.dovetail.result.Rewrite;
import dev.dovetail.result.Schedule;
import dev.dovetail.simulate.Causes;
import dev.dovetail.util.PlainText;
import dev.dovetail.util.TextTable;
import dev.dovetail.util.Units;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Results for a terminal. */
public final class TextReport {
  private static final int ROWS = 10;

  private TextReport() {}

  public static String of(Analysis analysis) {
    Prediction step = analysis.prediction();
    var text = new StringBuilder();
    text.append("Predicted step: ")
        .append(Units.time(step.stepMicros()))
        .append(" for ")
        .append(analysis.module())
        .append(" on ")
        .append(analysis.devices())
        .append(" x ")
        .append(PlainText.oneLine(analysis.cluster()))
        .append("\n\n");
    text.append(
        new TextTable("lrl")
            .row(
                "compute",
                Units.time(step.computeMicros()),
                Units.percent(step.computeMicros(), step.stepMicros()) + " of the step")
            .row(
                "exposed",
                Units.time(step.exposedMicros()),
                Units.percent(step.exposedMicros(), step.stepMicros())
                    + " of the step, out of "
                    + Units.time(step.communicationMicros())
                    + " of communication")
            .row("lower bound", Units.time(step.boundMicros()), "")
            .row(
                "peak memory",
                Units.bytes(step.peakBytes()),
                analysis.hostPeakBytes() > 0
                    ? "and " + Units.bytes(analysis.hostPeakBytes()) + " on the host"
                    : ""));
    text.append('\n').append(outlook(step)).append('\n');
    List<CollectiveTime> exposed =
        analysis.collectives().stream()
            .filter(collective -> collective.exposedMicros() > 0)
            .toList();
    if (!exposed.isEmpty()) {
      text.append("\nMost exposed (")
          .append(exposed.size())
          .append(" of ")
          .append(Units.count(analysis.collectives().size(), "collective"))
          .append(" are):\n");
      var table =
          new TextTable("rlrrrrll")
              .row("exposed", "collective", "size", "group", "runs", "each", "cause", "source");
      exposed.stream()
          .collect(
              Collectors.groupingBy(
                  c -> List.of(c.computation(), OpNames.withoutCopySuffix(c.name()), c.cause()),
                  LinkedHashMap::new,
                  Collectors.toList()))
          .values()
          .stream()
          .sorted(Comparator.comparingDouble(copies -> -exposedMicros(copies)))
          .limit(ROWS)
          .forEach(copies -> addRow(table, copies));
      text.append(table).append("\nWhat would help:\n");
      exposed.stream()
          .collect(
              Collectors.groupingBy(
                  CollectiveTime::cause,
                  TreeMap::new,
                  Collectors.summingDouble(CollectiveTime::exposedMicros)))
          .entrySet()
          .stream()
          .sorted(Comparator.comparingDouble(entry -> -entry.getValue()))
          .forEach(entry ->
              text.append("  ")
                  .append(entry.getKey().description())
                  .append(" (")
                  .append(Units.time(entry.getValue()))
                  .append(")\n    ")
                  .append(entry.getKey().remedy())
                  .append('\n'));
    }
    return text.append(costs(analysis.costs(), analysis.coverage())).toString();
  }

  /** The unrolled copies of a collective share a row, which the most exposed of them names. */
  private static void addRow(TextTable table, List<CollectiveTime> copies) {
    CollectiveTime first = copies.getFirst();
    table.row(
        Units.time(exposedMicros(copies)),
        first.name() + (copies.size() > 1 ? " and " + (copies.size() - 1) + " more" : ""),
        Units.bytes(first.bytes()),
        first.groupSize(),
        copies.stream().mapToLong(CollectiveTime::executions).sum(),
        Units.time(first.timeMicros()),
        first.cause().description(),
        first.source());
  }

  private static double exposedMicros(List<CollectiveTime> collectives) {
    return collectives.stream().mapToDouble(CollectiveTime::exposedMicros).sum();
  }

  public static String of(Schedule schedule) {
    return change(schedule) + limits(schedule, "No order");
  }

  public static String of(Optimization optimization) {
    Schedule schedule = optimization.schedule();
    return change(schedule)
        + parts(optimization)
        + limits(
            schedule,
            optimization.rewrites().isEmpty() ? "No order" : "No order of the new module");
  }

  private static String parts(Optimization optimization) {
    var table =
        new TextTable("rll")
            .row(
                saving(optimization.savedByOrderMicros()),
                "order",
                "Reordered the module as given.");
    optimization
        .rewrites()
        .forEach(each ->
            table.row(
                saving(each.savedMicros()), each.kind(), PlainText.oneLine(each.description())));
    String reassociating =
        optimization.rewrites().stream()
            .filter(Rewrite::reassociates)
            .map(Rewrite::kind)
            .distinct()
            .collect(Collectors.joining(", "));
    int refused = optimization.refusedCandidates();
    return "\nWhat was done, and the predicted saving of each part after those above it:\n"
        + table
        + (reassociating.isEmpty()
            ? "\nNo sum is re-associated.\n"
            : "\nSums are re-associated by "
                + reassociating
                + ", so the last bits of a result may"
                + " change; --exact leaves that out.\n")
        + (refused == 0 ? "" : "The gate refused " + Units.count(refused, "candidate") + ".\n");
  }

  private static String saving(double micros) {
    return (micros < 0 ? "-" : "") + Units.time(Math.abs(micros));
  }

  private static String change(Schedule schedule) {
    Prediction before = schedule.before();
    Prediction after = schedule.after();
    double saved = before.stepMicros() - after.stepMicros();
    String change =
        Units.percent(Math.abs(saved), before.stepMicros()) + (saved >= 0 ? " less" : " more");
    TextTable table =
        new TextTable("lrr")
            .row("", "before", "after")
            .row("step", Units.time(before.stepMicros()), Units.time(after.stepMicros()))
            .row("exposed", Units.time(before.exposedMicros()), Units.time(after.exposedMicros()))
            .row("peak memory", Units.bytes(before.peakBytes()), Units.bytes(after.peakBytes()));
    return "Predicted step: "
        + Units.time(before.stepMicros())
        + " -> "
        + Units.time(after.stepMicros())
        + " ("
        + change
        + ")\n\n"
        + table;
  }

  private static String limits(Schedule schedule, String orders) {
    return "\n"
        + orders
        + " can beat "
        + Units.time(schedule.after().boundMicros())
        + ". The memory limit is "
        + Units.bytes(schedule.memoryLimitBytes())
        + ".\n"
        + costs(schedule.costs(), schedule.coverage());
  }

  private static String outlook(Prediction step) {
    double possible = step.stepMicros() - step.boundMicros();
    return step.stepMicros() <= Causes.AT_BOUND * step.boundMicros()
        ? "No order can help: the step is at its lower bound."
        : "A better order could save up to "
            + Units.time(possible)
            + " ("
            + Units.percent(possible, step.stepMicros())
            + ").";
  }

  private static String costs(List<CostShare> shares, Optional<ProfileCoverage> coverage) {
    double total = shares.stream().mapToDouble(CostShare::totalMicros).sum();
    var table = new TextTable("lrrl");
    shares.forEach(share ->
        table.row(
            share.source().text(),
            Units.percent(share.totalMicros(), total),
            Units.count(share.instructions().size(), "operation"),
            share.source() == CostSource.GUESS ? Units.some(share.instructions()) : ""));
    String covered =
        coverage
            .map(c ->
                "The profile covers "
                    + c.found()
                    + " of "
                    + Units.count(c.found() + c.missing().size(), "instruction")
                    + (c.missing().isEmpty() ? "" : "; missing: " + Units.some(c.missing()))
                    + ".\n")
            .orElse("");
    return shares.isEmpty() ? "" : "\nCosts came from:\n" + table + covered;
  }
}
