package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.Ledger;
import dev.dovetail.explain.Phase;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.simulate.ThunkRef;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The activations that a forward pass keeps for the backward pass, layer by layer. */
final class Residuals {
  /** Smaller residuals are statistics, and not a layer's input. */
  private static final double LEAST_SHARE_OF_INPUTS = 0.01;

  /**
   * One residual of every layer: a scan's stack, or else arrays of one line and one shape.
   *
   * @param arrays their first versions
   */
  record Series(List<Integer> arrays, long layers, long bytes) {}

  private final List<Series> series = new ArrayList<>();

  Residuals(Ledger ledger, Lineage lineage) {
    ArrayFlow flow = ledger.flow();
    var writers = new LinkedHashMap<Integer, ThunkRef>();
    var readLater = new BitSet();
    ThunkRef.all(ledger.plan())
        .filter(site -> Sites.isLocalWork(ledger, site))
        .forEach(site -> {
          switch (ledger.places().phase(site)) {
            case FORWARD ->
                Arrays.stream(flow.results(site))
                    .filter(
                        array -> ledger.roles().isFromBatch(array) && !flow.shape(array).isOnHost())
                    .forEach(array -> writers.putIfAbsent(lineage.firstVersion(array), site));
            case BACKWARD, RECOMPUTED ->
                Arrays.stream(flow.operands(site))
                    .map(lineage::firstVersion)
                    .forEach(readLater::set);
            case UPDATE -> {}
          }
        });
    var unstacked = new LinkedHashMap<List<Object>, List<Integer>>();
    writers.forEach((array, writer) -> {
      if (readLater.get(array)) {
        long layers =
            Operation.at(ledger.module(), writer).stream()
                .filter(operation ->
                    operation.opcode() == Opcode.DYNAMIC_UPDATE_SLICE
                        && operation.elements() == lineage.elements(array))
                .mapToLong(Operation::stackLength)
                .max()
                .orElse(0);
        if (layers > 1) {
          series.add(new Series(List.of(array), layers, lineage.bytes(array)));
        } else {
          unstacked
              .computeIfAbsent(
                  List.of(ledger.places().source(writer), flow.shape(array)),
                  _ -> new ArrayList<>())
              .add(array);
        }
      }
    });
    unstacked.values().stream()
        .filter(arrays -> arrays.size() > 1)
        .forEach(arrays ->
            series.add(
                new Series(
                    arrays, arrays.size(), arrays.stream().mapToLong(lineage::bytes).sum())));
  }

  List<Series> series() {
    return Collections.unmodifiableList(series);
  }

  long bytes() {
    return series.stream().mapToLong(Series::bytes).sum();
  }

  /** What a checkpoint around each layer would still keep. A layer is narrowest at its input. */
  Optional<Series> inputs() {
    double leastBytes = LEAST_SHARE_OF_INPUTS * (double) bytes();
    return series.stream()
        .filter(one -> (double) one.bytes > leastBytes)
        .min(Comparator.comparingLong(Series::bytes));
  }

  /**
   * With neither a scan nor checkpoints, XLA may hold the backward pass's arrays of all layers
   * until it ends.
   */
  static BitSet piledUp(Ledger ledger, Lineage lineage, long layers) {
    ArrayFlow flow = ledger.flow();
    var arrays = new BitSet();
    IntStream.range(0, flow.size())
        .filter(array ->
            ledger.roles().isActivation(array)
                && Sites.isLocalWork(ledger, flow.maker(array))
                && lineage.trips(flow.maker(array).block()) == 1
                && ledger.places().phase(flow.maker(array)) != Phase.FORWARD)
        .boxed()
        .collect(
            Collectors.groupingBy(
                array -> List.of(ledger.places().source(flow.maker(array)), flow.shape(array))))
        .values()
        .stream()
        .filter(alike -> alike.size() >= layers)
        .flatMap(List::stream)
        .forEach(arrays::set);
    return arrays;
  }
}
