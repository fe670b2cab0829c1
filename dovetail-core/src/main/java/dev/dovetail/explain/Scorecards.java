package dev.dovetail.explain;

import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Thunk;
import dev.dovetail.result.Analysis;
import dev.dovetail.result.Bound;
import dev.dovetail.result.Breakdown;
import dev.dovetail.result.Cause;
import dev.dovetail.result.CollectiveTime;
import dev.dovetail.result.ComputeUse;
import dev.dovetail.result.Prediction;
import dev.dovetail.result.Scorecard;
import dev.dovetail.result.Scorecard.Bottleneck;
import dev.dovetail.result.Scorecard.Bottleneck.Kind;
import dev.dovetail.simulate.CollectiveTimes;
import dev.dovetail.simulate.ThunkRef;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Draws a step's scorecard from its ledger. */
public final class Scorecards {
  /** A step that waits for less than this share of its time is bound by its kernels. */
  private static final double NOTABLE_WAIT = 0.1;

  private Scorecards() {}

  public static Scorecard of(
      Ledger ledger,
      Analysis analysis,
      Breakdown breakdown,
      double lightStepMicros,
      double kernelsAloneMicros) {
    Prediction step = analysis.prediction();
    Set<Boolean> crossings =
        ledger
            .collectives()
            .flatMap(site -> site.thunk().communications().stream())
            .map(ledger.links()::crossesDomains)
            .collect(Collectors.toSet());
    return new Scorecard(
        step,
        lightStepMicros,
        kernelsAloneMicros,
        largest(
            step.exposedMicros() > NOTABLE_WAIT * step.stepMicros()
                ? waits(ledger, analysis)
                : breakdown.compute().kinds().stream().map(Scorecards::kernels)),
        ThunkRef.all(ledger.plan())
            .map(ThunkRef::thunk)
            .anyMatch(thunk -> thunk instanceof Thunk.Loop && !Block.reach(thunk).isEmpty()),
        crossings.contains(false),
        crossings.contains(true));
  }

  private static Bottleneck kernels(ComputeUse.Part kind) {
    return new Bottleneck(
        kind.bound() == Bound.ARITHMETIC ? Kind.ARITHMETIC : Kind.MEMORY_BANDWIDTH,
        kind.name() + " kernels",
        kind.timeMicros());
  }

  private static Stream<Bottleneck> waits(Ledger ledger, Analysis analysis) {
    var times = new CollectiveTimes(analysis);
    List<Bottleneck> collectives =
        ledger
            .collectives()
            .flatMap(site -> times.of(site).map(time -> waitFor(ledger, site, time)).stream())
            .toList();
    double otherMicros =
        analysis.prediction().exposedMicros()
            - collectives.stream().mapToDouble(Bottleneck::micros).sum();
    return Stream.concat(
        collectives.stream(), Stream.of(new Bottleneck(Kind.COPIES, "async copies", otherMicros)));
  }

  private static Bottleneck waitFor(Ledger ledger, ThunkRef site, CollectiveTime time) {
    Communication one = site.thunk().communications().getFirst();
    Kind link = ledger.links().crossesDomains(one) ? Kind.NETWORK_BANDWIDTH : Kind.NVLINK_BANDWIDTH;
    Kind kind =
        time.cause() == Cause.PEER
            ? Kind.PEERS
            : CollectiveGroups.bound(ledger, one) == Bound.LATENCY ? Kind.LATENCY : link;
    String axis = ledger.axes().describe(ledger.axes().of(one.peers()));
    return new Bottleneck(
        kind, time.opcode() + (axis.isEmpty() ? "" : " along " + axis), time.exposedMicros());
  }

  /** The resource that takes most time, with all that time and the work that has most of it. */
  private static Bottleneck largest(Stream<Bottleneck> parts) {
    Map<Kind, Map<String, Double>> micros =
        parts.collect(
            Collectors.groupingBy(
                Bottleneck::kind,
                TreeMap::new,
                Collectors.groupingBy(
                    Bottleneck::work, TreeMap::new, Collectors.summingDouble(Bottleneck::micros))));
    return micros.entrySet().stream()
        .map(kind ->
            new Bottleneck(
                kind.getKey(),
                Collections.max(kind.getValue().entrySet(), Map.Entry.comparingByValue()).getKey(),
                kind.getValue().values().stream().mapToDouble(Double::doubleValue).sum()))
        .max(Comparator.comparingDouble(Bottleneck::micros))
        .orElse(new Bottleneck(Kind.ARITHMETIC, "no kernels", 0));
  }
}
