package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.Kernel;
import dev.dovetail.explain.Ledger;
import dev.dovetail.explain.Phase;
import dev.dovetail.explain.StepArguments;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.result.Advice;
import dev.dovetail.util.Units;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds weights and optimizer state that devices with other data each hold and update whole. */
final class RepeatedState {
  /** Norms' scales and biases are held whole on purpose. */
  private static final long LEAST_BYTES = 1 << 22;

  private final Ledger ledger;
  private final ArrayFlow flow;
  private final Variation variation;
  private final long batchAxes;

  private RepeatedState(Ledger ledger, Variation variation, long batchAxes) {
    this.ledger = ledger;
    this.variation = variation;
    this.batchAxes = batchAxes;
    flow = ledger.flow();
  }

  static Optional<Advice> advice(Ledger ledger, Variation variation, long batchAxes) {
    // An update that multiplies matrices, as Muon's does, needs them whole.
    boolean updatesByElement =
        !Sites.matters(
            ledger,
            ledger.kernels().stream()
                .filter(
                    kernel -> kernel.place().phase() == Phase.UPDATE && kernel.kind().isProduct())
                .mapToDouble(Kernel::totalMicros)
                .sum());
    return ledger.places().takesGradient() && updatesByElement && batchAxes != 0
        ? new RepeatedState(ledger, variation, batchAxes).advice()
        : Optional.empty();
  }

  private Optional<Advice> advice() {
    int[] state =
        Arrays.stream(flow.arguments())
            .filter(array -> !ledger.roles().isFromBatch(array) && bytes(array) >= LEAST_BYTES)
            .toArray();

    BitSet read =
        flow.before(
            ledger.kernels().stream()
                .filter(kernel -> kernel.place().phase() != Phase.UPDATE)
                .flatMapToInt(kernel -> Arrays.stream(flow.operands(kernel.site()))),
            array -> !ledger.roles().isFromBatch(array));
    // Where other weights are split, one that is not has been forgotten. Where none is, that is a
    // choice.
    long usual = batchAxes & variation.of(Arrays.stream(state).filter(read::get));
    long axes = usual == 0 ? batchAxes : usual;
    int[] whole =
        Arrays.stream(state)
            .filter(array -> copies(array, axes) > 1 && (usual != 0 || !read.get(array)))
            .toArray();
    if (whole.length == 0) {
      return Optional.empty();
    }
    // An array's gradient has as many elements, and is split with it.
    Map<Long, Integer> copiesBySize =
        Arrays.stream(whole)
            .boxed()
            .collect(
                Collectors.toMap(
                    array -> flow.shape(array).elementCount(),
                    array -> copies(array, axes),
                    Math::min));
    Set<Integer> arguments = Arrays.stream(whole).boxed().collect(Collectors.toSet());
    long savedBytes =
        Shrinking.savedBytes(
            ledger,
            array ->
                arguments.contains(array)
                        || (usual != 0
                            && ledger.roles().isFromBatch(array)
                            && !ledger.roles().isActivation(array))
                    ? 1.0 / copiesBySize.getOrDefault(flow.shape(array).elementCount(), 1)
                    : 1);
    Resharding change =
        split(
            Arrays.stream(state)
                .filter(array -> copies(array, axes) > 1 && read.get(array))
                .toArray(),
            axes,
            usual == 0);
    double savedMicros = change.savedMicros();
    boolean isFaster = savedMicros > Resharding.LEAST_SHARE_OF_STEP * ledger.stepMicros();
    long peakBytes = ledger.memory().peakBytes();
    // What to shed when the step does not fit has its own adviser.
    boolean freesMuch =
        usual != 0 && savedBytes > peakBytes / 10 && peakBytes <= ledger.poolBytes();
    return isFaster || freesMuch
        ? Optional.of(tell(state, whole, axes, change, isFaster ? savedMicros : 0, savedBytes))
        : Optional.empty();
  }

  /**
   * Each gradient's sum is scattered, and each weight is gathered: once at the end, if it stays
   * whole.
   */
  private Resharding split(int[] weights, long axes, boolean weightsStayWhole) {
    var change = new Resharding(ledger);
    ledger.kernels().stream()
        .filter(kernel -> kernel.place().phase() == Phase.UPDATE)
        .forEach(kernel -> change.shareOut(kernel, variation.repeated(kernel) & axes));
    ledger
        .collectives()
        .filter(site ->
            Sites.opcode(site) == Opcode.ALL_REDUCE
                && (Sites.axes(ledger, site) & axes) != 0
                && Arrays.stream(flow.results(site)).noneMatch(ledger.roles()::isActivation))
        .forEach(site -> {
          double bytes = (double) site.thunk().communications().getFirst().bytes();
          change.reduce(
              site,
              Math.min(
                  1,
                  change.micros(Opcode.REDUCE_SCATTER, axes, bytes)
                      / change.micros(Opcode.ALL_REDUCE, axes, bytes)));
          if (!weightsStayWhole) {
            change.add(Opcode.ALL_GATHER, axes, bytes, 2 * ledger.simulation().executions(site));
          }
        });
    if (weightsStayWhole) {
      change.addAtEnd(
          Opcode.ALL_GATHER, axes, Arrays.stream(weights).mapToDouble(this::bytes).sum());
    }
    return change;
  }

  private Advice tell(
      int[] state, int[] whole, long axes, Resharding change, double savedMicros, long savedBytes) {
    int largest =
        Arrays.stream(whole).boxed().max(Comparator.comparingLong(this::bytes)).orElseThrow();
    // An argument is named as a whole if none of its large arrays is split.
    Set<String> partly =
        Arrays.stream(state)
            .filter(array -> copies(array, axes) == 1)
            .mapToObj(array -> StepArguments.topLevel(flow.instruction(array)))
            .collect(Collectors.toSet());
    String names =
        Units.some(
            Arrays.stream(whole)
                .mapToObj(flow::instruction)
                .map(one ->
                    partly.contains(StepArguments.topLevel(one))
                        ? StepArguments.name(one)
                        : StepArguments.topLevel(one))
                .distinct()
                .toList());
    String source =
        ledger.kernels().stream()
            .filter(kernel ->
                kernel.place().phase() == Phase.UPDATE && (variation.repeated(kernel) & axes) != 0)
            .max(Comparator.comparingDouble(Kernel::totalMicros))
            .map(kernel -> kernel.place().source())
            .orElse("");
    return new Advice(
        Advice.Kind.SHARDING,
        copies(largest, axes)
            + " devices each hold and update all "
            + Units.bytes(Arrays.stream(whole).mapToLong(this::bytes).sum())
            + " of "
            + names
            + ". That update takes "
            + Units.time(change.repeatedMicros())
            + ".",
        "Shard "
            + names
            + " along "
            + Specs.axis(ledger.axes(), axes)
            + ", both as arguments and in out_shardings.",
        source,
        savedMicros,
        savedBytes);
  }

  private int copies(int array, long axes) {
    return ledger.axes().size(axes & ~variation.of(array));
  }

  private long bytes(int array) {
    return flow.shape(array).byteSize();
  }
}
