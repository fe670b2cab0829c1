package dev.dovetail.explain;

import dev.dovetail.plan.Thunk;
import dev.dovetail.result.Bound;
import dev.dovetail.result.ComputeUse;
import dev.dovetail.simulate.ThunkRef;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** Adds up a step's kernels in the ways that users think of them. */
final class ComputeBreakdown {
  private final Ledger ledger;
  private final List<Waiting> waits;

  private record Waiting(Places.Place place, double micros) {}

  private ComputeBreakdown(Ledger ledger) {
    this.ledger = ledger;
    waits =
        ThunkRef.all(ledger.plan())
            .filter(site ->
                !(site.thunk() instanceof Thunk.Compute)
                    && ledger.simulation().exposedMicros(site) > 0)
            .map(site ->
                new Waiting(ledger.places().of(site), ledger.simulation().exposedMicros(site)))
            .toList();
  }

  static ComputeUse of(Ledger ledger) {
    var parts = new ComputeBreakdown(ledger);
    double tensorMicros =
        sum(ledger.kernels(), kernel -> kernel.executions() * kernel.demand().tensorMicros());
    return new ComputeUse(
        sum(ledger.kernels(), kernel -> kernel.executions() * kernel.demand().flop()),
        ledger.stepMicros() > 0 ? Math.min(1, tensorMicros / ledger.stepMicros()) : 0,
        parts.by(kernel -> kernel.kind().text(), Map.of()),
        parts.byPlace(Places.Place::scope),
        parts.byPlace(place -> ledger.places().hasNames() ? place.phase().text() : "unknown"),
        parts.byPlace(Places.Place::source));
  }

  private List<ComputeUse.Part> byPlace(Function<Places.Place, String> name) {
    return by(
        kernel -> name.apply(kernel.place()),
        waits.stream()
            .collect(
                Collectors.toMap(wait -> name.apply(wait.place), Waiting::micros, Double::sum)));
  }

  private List<ComputeUse.Part> by(
      Function<Kernel, String> name, Map<String, Double> exposedMicros) {
    Map<String, List<Kernel>> groups =
        ledger.kernels().stream()
            .collect(Collectors.groupingBy(name, TreeMap::new, Collectors.toList()));
    exposedMicros.keySet().forEach(key -> groups.putIfAbsent(key, List.of()));
    return groups.entrySet().stream()
        .map(group ->
            part(group.getKey(), group.getValue(), exposedMicros.getOrDefault(group.getKey(), 0.0)))
        .sorted(Comparator.comparingDouble(part -> -part.timeMicros() - part.exposedMicros()))
        .toList();
  }

  private static ComputeUse.Part part(String name, List<Kernel> kernels, double exposedMicros) {
    double floorMicros = sum(kernels, Kernel::floorMicros);
    double arithmeticMicros =
        sum(kernels, kernel -> kernel.bound() == Bound.ARITHMETIC ? kernel.floorMicros() : 0);
    return new ComputeUse.Part(
        name,
        sum(kernels, Kernel::totalMicros),
        floorMicros,
        arithmeticMicros > floorMicros / 2 ? Bound.ARITHMETIC : Bound.MEMORY,
        Math.round(sum(kernels, Kernel::executions)),
        exposedMicros);
  }

  private static double sum(Collection<Kernel> kernels, ToDoubleFunction<Kernel> figure) {
    return kernels.stream().mapToDouble(figure).sum();
  }
}
