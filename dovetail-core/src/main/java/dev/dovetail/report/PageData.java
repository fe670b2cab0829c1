package dev.dovetail.report;

import static dev.dovetail.io.JsonWriter.object;

import dev.dovetail.cost.CostSource;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.memory.Peak;
import dev.dovetail.plan.Block;
import dev.dovetail.result.Analysis;
import dev.dovetail.result.CostShare;
import dev.dovetail.result.ProfileCoverage;
import dev.dovetail.simulate.Causes;
import dev.dovetail.simulate.Lanes;
import dev.dovetail.simulate.Span;
import dev.dovetail.simulate.Stretch;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.PlainText;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** One module's part of the page's data: a {@code Run} in {@code page/types.d.ts}. */
final class PageData {
  private static final int MAX_HELD = 500;

  private final Subject subject;
  private final Descriptions descriptions;
  private final Map<ThunkRef, Integer> indices = new HashMap<>();
  private final List<Object> operations = new ArrayList<>();
  private final IdentityHashMap<Instruction, ThunkRef> sites = new IdentityHashMap<>();

  private PageData(Subject subject) {
    this.subject = subject;
    descriptions = new Descriptions(subject);
    for (Block block : subject.plan().blocks()) {
      for (int id = 0; id < block.size(); id++) {
        var site = new ThunkRef(block, id);
        sites.put(block.computation().instruction(id), site);
        // The table lists even the collectives that have no span, as in a branch not taken.
        if (!site.thunk().communications().isEmpty()) {
          operation(site);
        }
      }
    }
  }

  static Map<String, Object> of(Subject subject) {
    return new PageData(subject).run();
  }

  private Map<String, Object> run() {
    Analysis analysis = subject.analysis();
    Map<String, Object> run = JsonReport.figures(analysis.prediction());
    run.putAll(
        object(
            "module", PlainText.oneLine(analysis.module()),
            "cluster", PlainText.oneLine(analysis.cluster()),
            "devices", analysis.devices(),
            "at_bound",
                analysis.prediction().stepMicros()
                    <= Causes.AT_BOUND * analysis.prediction().boundMicros(),
            "device_bytes", subject.deviceBytes(),
            "host_peak_bytes", analysis.hostPeakBytes(),
            "notes", analysis.notes().stream().map(PlainText::oneLine).toList(),
            "caveat", subject.caveat().orElse(""),
            "costs", analysis.costs().stream().map(PageData::costs).toList(),
            "lanes", subject.lanes().names(),
            "step", stretch(subject.lanes().thunk()),
            "peak", peak(subject.peak()),
            "operations", operations));
    analysis.coverage().ifPresent(coverage -> run.put("profile", coverage(coverage)));
    return run;
  }

  private static Map<String, Object> costs(CostShare share) {
    return object(
        "source", share.source().text(),
        "meaning", meaning(share.source()),
        "operations", share.instructions().size(),
        "total_us", share.totalMicros(),
        "costliest", PlainText.oneLine(Units.some(share.instructions())));
  }

  private static Map<String, Object> coverage(ProfileCoverage coverage) {
    return object(
        "found", coverage.found(),
        "missing", coverage.missing().size(),
        "first_missing", PlainText.oneLine(Units.some(coverage.missing())));
  }

  private static String meaning(CostSource source) {
    return switch (source) {
      case CUSTOM -> "The caller's own cost model";
      case PROFILE -> "The given profile";
      case TABLE -> "The given table of collectives";
      case MODEL -> "The cluster's kernel and network models";
      case GUESS -> "Bytes in and out, for want of a model";
      case FIXED -> "XLA's fixed sizes";
      case NONE -> "Nothing: counted as free";
    };
  }

  private Map<String, Object> stretch(Stretch stretch) {
    return object(
        "us", stretch.micros(),
        "spans", stretch.spans().stream().map(this::span).toList(),
        "memory",
            stretch.memory().stream()
                .map(level -> List.of(level.beginMicros(), level.liveBytes()))
                .toList());
  }

  private Map<String, Object> span(Span span) {
    Map<String, Object> json =
        object("op", operation(span.site()), "at", span.beginMicros(), "us", span.micros());
    json.putAll(
        switch (span) {
          case Span.Busy work -> object("kind", "work", "lane", work.lane());
          case Span.Stall _ -> object("kind", "stall", "lane", Lanes.COMPUTE);
          case Span.Loop loop ->
              object("kind", "loop", "trips", loop.trips(), "iteration", stretch(loop.iteration()));
        });
    return json;
  }

  private Map<String, Object> peak(Peak peak) {
    return object(
        "live_bytes", peak.liveBytes(),
        "at", PlainText.oneLine(peak.at().name()),
        "arrays", peak.held().size(),
        "argument_bytes",
            peak.held().stream()
                .filter(Peak.Held::isArgument)
                .mapToLong(held -> held.shape().byteSize())
                .sum(),
        "held", peak.held().stream().limit(MAX_HELD).map(this::held).toList());
  }

  private Map<String, Object> held(Peak.Held held) {
    return object(
        "op", operation(Objects.requireNonNull(sites.get(held.definer()))),
        "shape", Descriptions.shape(held.shape()),
        "bytes", held.shape().byteSize(),
        "argument", held.isArgument());
  }

  /** An instruction's index among the operations; it is described once, however often it shows. */
  private int operation(ThunkRef site) {
    return indices.computeIfAbsent(
        site,
        _ -> {
          operations.add(descriptions.of(site));
          return operations.size() - 1;
        });
  }
}
