package dev.dovetail.explain;

import dev.dovetail.cost.CostSource;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.LibraryCall;
import dev.dovetail.hlo.view.OpNames;
import dev.dovetail.load.TripCounts;
import dev.dovetail.plan.Thunk;
import dev.dovetail.result.Analysis;
import dev.dovetail.result.Breakdown;
import dev.dovetail.result.MemoryUse;
import dev.dovetail.simulate.BlockTimes;
import dev.dovetail.simulate.ThunkRef;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Draws the parts of a step from its ledger. */
public final class Breakdowns {
  private Breakdowns() {}

  public static Breakdown of(Ledger ledger, Analysis analysis) {
    return new Breakdown(
        ComputeBreakdown.of(ledger),
        memory(ledger),
        CollectiveGroups.of(ledger, analysis),
        openLoops(ledger),
        unknownKernels(ledger));
  }

  private static MemoryUse memory(Ledger ledger) {
    return new MemoryUse(
        ledger.memory().peakBytes(),
        ledger.poolBytes(),
        ledger.cluster().memoryBytes(),
        ledger.peak().liveBytes(),
        ledger.peak().at().name(),
        held(ledger, _ -> "", _ -> ""),
        held(
            ledger,
            Ledger.LiveArray::source,
            array ->
                array.source().isEmpty() || array.source().equals(LiveArrays.UNNAMED_ARGUMENT)
                    ? array.held().shape().withoutLayout()
                    : ""));
  }

  private static List<MemoryUse.Part> held(
      Ledger ledger,
      Function<Ledger.LiveArray, String> source,
      Function<Ledger.LiveArray, Object> alsoBy) {
    return groups(
            ledger.liveArrays().stream(),
            array -> List.of(array.kind(), source.apply(array), alsoBy.apply(array)))
        .map(arrays ->
            new MemoryUse.Part(
                arrays.getFirst().kind(),
                source.apply(arrays.getFirst()),
                arrays.stream().mapToLong(array -> array.held().shape().byteSize()).sum(),
                arrays.size(),
                arrays.getFirst().held().shape().withoutLayout().toString()))
        .sorted(Comparator.comparingLong(part -> -part.bytes()))
        .toList();
  }

  private static List<Breakdown.OpenLoop> openLoops(Ledger ledger) {
    Set<String> given = TripCounts.givenIn(ledger.module());
    BlockTimes blocks = ledger.simulation().blocks();
    var loops = new ArrayList<Breakdown.OpenLoop>();
    double[] executions = blocks.executions();
    ThunkRef.all(ledger.plan())
        .forEach(site -> {
          if (site.thunk() instanceof Thunk.Loop loop
              && (loop.tripCount().isEmpty() || given.contains(loop.instruction().name()))) {
            double iterationMicros = blocks.micros(loop.condition()) + blocks.micros(loop.body());
            loops.add(
                new Breakdown.OpenLoop(
                    loop.instruction().name(),
                    ledger.places().source(site),
                    loop.assumedTrips(),
                    basis(loop),
                    iterationMicros,
                    executions[site.block().index()]
                        * (double) loop.assumedTrips()
                        * iterationMicros));
          }
        });
    // Only a loop that counts once can make the step longer than predicted.
    loops.sort(
        Comparator.comparing(
                (Breakdown.OpenLoop loop) -> loop.basis() != Breakdown.OpenLoop.Basis.ASSUMED)
            .thenComparingDouble(loop -> -loop.totalMicros()));
    return loops;
  }

  private static Breakdown.OpenLoop.Basis basis(Thunk.Loop loop) {
    if (loop.tripCount().isPresent()) {
      return Breakdown.OpenLoop.Basis.GIVEN;
    }
    return loop.mostTrips().isPresent()
        ? Breakdown.OpenLoop.Basis.BOUND
        : Breakdown.OpenLoop.Basis.ASSUMED;
  }

  private static List<Breakdown.UnknownKernel> unknownKernels(Ledger ledger) {
    Stream<Kernel> guessed =
        ledger.kernels().stream()
            .filter(kernel ->
                kernel.instruction().opcode() == Opcode.CUSTOM_CALL
                    && ledger
                            .simulation()
                            .prices()
                            .of(kernel.site().block(), kernel.site().id())
                            .source()
                        == CostSource.GUESS)
            .sorted(Comparator.comparingDouble(kernel -> -kernel.totalMicros()));
    return groups(
            guessed,
            kernel -> List.of(OpNames.ofCall(kernel.instruction()), kernel.place().source()))
        .map(calls ->
            new Breakdown.UnknownKernel(
                calls.getFirst().instruction().customCallTarget(),
                OpNames.ofCall(calls.getFirst().instruction()),
                calls.getFirst().place().source(),
                Math.round(calls.stream().mapToDouble(Kernel::executions).sum()),
                calls.stream().mapToDouble(Kernel::totalMicros).sum(),
                LibraryCall.mayDoAnyWork(calls.getFirst().instruction())))
        .sorted(Comparator.comparingDouble(kernel -> -kernel.timeMicros()))
        .toList();
  }

  private static <T> Stream<List<T>> groups(Stream<T> items, Function<T, List<Object>> key) {
    return items
        .collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream();
  }
}
