package dev.dovetail.report;

import static dev.dovetail.io.JsonWriter.object;

import dev.dovetail.cost.CostSource;
import dev.dovetail.io.JsonWriter;
import dev.dovetail.result.Analysis;
import dev.dovetail.result.CollectiveTime;
import dev.dovetail.result.CostShare;
import dev.dovetail.result.NoOrderFitsException;
import dev.dovetail.result.Optimization;
import dev.dovetail.result.Prediction;
import dev.dovetail.result.ProfileCoverage;
import dev.dovetail.result.Rewrite;
import dev.dovetail.result.Schedule;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Results as JSON. Keys are a contract: more may come, none goes. */
public final class JsonReport {
  private JsonReport() {}

  public static String of(Analysis analysis) {
    Map<String, Object> json = figures(analysis.prediction());
    json.putAll(
        object(
            "host_peak_bytes",
            analysis.hostPeakBytes(),
            "module",
            analysis.module(),
            "cluster",
            analysis.cluster(),
            "devices",
            analysis.devices(),
            "collectives",
            analysis.collectives().stream().map(JsonReport::collective).toList()));
    return finish(json, analysis.costs(), analysis.coverage(), analysis.notes());
  }

  public static String of(Schedule schedule) {
    return finish(change(schedule), schedule.costs(), schedule.coverage(), schedule.notes());
  }

  public static String of(Optimization optimization) {
    Schedule schedule = optimization.schedule();
    Map<String, Object> json = change(schedule);
    json.putAll(rewrites(optimization));
    return finish(json, schedule.costs(), schedule.coverage(), schedule.notes());
  }

  /** What was done to a module, and what each part saves. */
  public static Map<String, Object> rewrites(Optimization optimization) {
    return object(
        "order_saved_us", optimization.savedByOrderMicros(),
        "rewrites", optimization.rewrites().stream().map(JsonReport::rewrite).toList(),
        "refused_candidates", optimization.refusedCandidates());
  }

  private static Map<String, Object> rewrite(Rewrite rewrite) {
    return object(
        "kind", rewrite.kind(),
        "description", rewrite.description(),
        "saved_us", rewrite.savedMicros(),
        "reassociates", rewrite.reassociates());
  }

  private static Map<String, Object> change(Schedule schedule) {
    return object(
        "before",
        figures(schedule.before()),
        "after",
        figures(schedule.after()),
        "scheduler_seconds",
        schedule.searchSeconds(),
        "memory_limit_bytes",
        schedule.memoryLimitBytes());
  }

  public static String of(NoOrderFitsException failure) {
    return JsonWriter.write(
        object(
            "error",
            String.valueOf(failure.getMessage()),
            "memory_limit_bytes",
            failure.limitBytes(),
            "lowest_peak_bytes",
            failure.lowestBytes()));
  }

  public static Map<String, Object> figures(Prediction step) {
    return object(
        "step_us",
        step.stepMicros(),
        "compute_us",
        step.computeMicros(),
        "communication_us",
        step.communicationMicros(),
        "exposed_us",
        step.exposedMicros(),
        "bound_us",
        step.boundMicros(),
        "peak_bytes",
        step.peakBytes());
  }

  private static Map<String, Object> collective(CollectiveTime c) {
    return object(
        "name",
        c.name(),
        "computation",
        c.computation(),
        "opcode",
        c.opcode(),
        "bytes",
        c.bytes(),
        "group_size",
        c.groupSize(),
        "executions",
        c.executions(),
        "time_us",
        c.timeMicros(),
        "exposed_us",
        c.exposedMicros(),
        "cause",
        c.cause().text(),
        "remedy",
        c.cause().remedy(),
        "cost_source",
        c.costSource().text(),
        "source",
        c.source());
  }

  private static String finish(
      Map<String, Object> json,
      List<CostShare> costs,
      Optional<ProfileCoverage> coverage,
      List<String> notes) {
    json.put(
        "costs",
        costs.stream()
            .map(share ->
                object(
                    "source",
                    share.source().text(),
                    "operations",
                    share.instructions().size(),
                    "total_us",
                    share.totalMicros()))
            .toList());
    json.put(
        "guesses",
        costs.stream()
            .filter(share -> share.source() == CostSource.GUESS)
            .flatMap(share -> share.instructions().stream())
            .toList());
    coverage.ifPresent(c ->
        json.put(
            "profile", object("found", c.found(), "missing", c.missing(), "unused", c.unused())));
    json.put("notes", notes);
    return JsonWriter.write(json);
  }
}
