package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.Kernel;
import dev.dovetail.explain.Ledger;
import dev.dovetail.explain.Phase;
import dev.dovetail.result.Advice;
import dev.dovetail.result.MemoryUse;
import dev.dovetail.util.Units;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Says what to shed when a step does not fit in the pool. Donation and attention have their own
 * advisers.
 */
final class MemoryAdviser implements Adviser {
  /** NCCL, cuDNN and the driver need the rest of the device. */
  private static final double LARGEST_POOL_SHARE = 0.92;

  private static final int MOST_MICROBATCHES = 64;

  @Override
  public Stream<Advice> advise(Ledger ledger) {
    if (ledger.memory().peakBytes() <= ledger.poolBytes()) {
      return Stream.empty();
    }
    var search = new Search(ledger);
    // No change to the program is worth it where a setting is enough.
    Optional<Advice> setting = search.largerPool();
    if (setting.isPresent()) {
      return setting.stream();
    }
    List<Advice> found =
        Stream.of(search.checkpoint(), search.shardedState(), search.microbatches())
            .flatMap(Optional::stream)
            .toList();
    return found.isEmpty() ? Stream.of(search.moreDevices()) : found.stream();
  }

  private static final class Search {
    private final Ledger ledger;
    private final ArrayFlow flow;
    private final Lineage lineage;
    private final long peakBytes;
    private final long excessBytes;

    Search(Ledger ledger) {
      this.ledger = ledger;
      flow = ledger.flow();
      lineage = new Lineage(ledger);
      peakBytes = ledger.memory().peakBytes();
      excessBytes = peakBytes - ledger.poolBytes();
    }

    Optional<Advice> largerPool() {
      long deviceBytes = ledger.cluster().memoryBytes();
      double share = Math.ceil(100.0 * (double) peakBytes / (double) deviceBytes + 1) / 100;
      return share > LARGEST_POOL_SHARE
          ? Optional.empty()
          : Optional.of(
              new Advice(
                  Advice.Kind.MEMORY,
                  "The step needs %s more than JAX's pool, which is only %s of the device's %s."
                      .formatted(
                          Units.bytes(excessBytes),
                          Units.percent((double) ledger.poolBytes(), (double) deviceBytes),
                          Units.bytes(deviceBytes)),
                  String.format(
                      Locale.ROOT,
                      "Set XLA_PYTHON_CLIENT_MEM_FRACTION=%.2f before JAX starts.",
                      share),
                  "",
                  0,
                  0));
    }

    /** A checkpoint around each layer keeps the layers' inputs, and one layer's activations. */
    Optional<Advice> checkpoint() {
      var residuals = new Residuals(ledger, lineage);
      Optional<Residuals.Series> inputs = residuals.inputs();
      if (inputs.isEmpty()) {
        return Optional.empty();
      }
      var dropped = new BitSet();
      residuals.series().forEach(series -> series.arrays().forEach(dropped::set));
      inputs.get().arrays().forEach(dropped::clear);
      long layers = inputs.get().layers();
      List<Kernel> forward =
          ledger.kernels().stream()
              .filter(kernel -> kernel.place().phase() == Phase.FORWARD)
              .toList();
      boolean recomputes =
          ledger.kernels().stream().anyMatch(RecomputationAdviser::isUnderCheckpoint);
      BitSet shrunk = recomputes ? new BitSet() : Residuals.piledUp(ledger, lineage, layers);
      shrunk.or(dropped);
      double stackingMicros = Sites.micros(ledger, StackCopies.writers(ledger, lineage, dropped));
      return advice(
          "The forward pass keeps "
              + Units.bytes(residuals.bytes())
              + " of activations for the backward pass.",
          (recomputes
                  ? "Put all of each layer under jax.checkpoint, with no policy."
                  : "Wrap each layer in jax.checkpoint.")
              + " Recomputing the layers takes at most "
              + Units.time(forward.stream().mapToDouble(Kernel::totalMicros).sum())
              + (Sites.matters(ledger, stackingMicros)
                  ? ", but spares " + Units.time(stackingMicros) + " of stacking their activations."
                  : "."),
          IntStream.range(0, flow.size())
              .filter(array ->
                  dropped.get(lineage.firstVersion(array)) && ledger.roles().isFromBatch(array)),
          Shrinking.savedBytes(ledger, array -> shrunk.get(array) ? 1.0 / (double) layers : 1));
    }

    /** Weights that several devices hold alike shrink, and so do their gradients and moments. */
    Optional<Advice> shardedState() {
      var variation = new Variation(ledger);
      var replicas = new HashMap<Long, Integer>();
      var replicated = new BitSet();
      for (int array : state().toArray()) {
        int devices = ledger.axes().size(ledger.axes().all() & ~variation.of(array));
        if (devices > 1) {
          replicas.put(lineage.elements(array), devices);
          replicated.set(array);
        }
      }
      return advice(
          "Up to %s devices hold the same %s of %s."
              .formatted(
                  replicas.values().stream().reduce(1, Math::max),
                  Units.bytes(replicated.stream().mapToLong(lineage::bytes).sum()),
                  Units.some(lineage.argumentNames(replicated.stream()))),
          "Shard them over those devices too (FSDP): name the batch's mesh axis in the"
              + " PartitionSpec of each large array, and in out_shardings.",
          replicated.stream().flatMap(array -> Arrays.stream(flow.users(array))),
          Shrinking.savedBytes(
              ledger,
              array ->
                  ledger.roles().isActivation(array)
                      ? 1
                      : 1.0 / replicas.getOrDefault(lineage.elements(array), 1)));
    }

    private IntStream state() {
      return Arrays.stream(flow.arguments())
          .filter(array ->
              !ledger.roles().isActivation(array)
                  && lineage.elements(array) > 1
                  && !flow.shape(array).isOnHost());
    }

    /** Activations shrink with the batch. A sum of the gradients comes on top. */
    Optional<Advice> microbatches() {
      // A device's batch can be split into no more parts than it has rows.
      long rows =
          ledger
              .roles()
              .batch()
              .mapToLong(array -> flow.shape(array).dimensions().getFirst())
              .min()
              .orElse(1);
      IntPredicate shrinks =
          array ->
              ledger.roles().isActivation(array)
                  && !lineage.isArgument(lineage.firstVersion(array));
      long gradientBytes =
          ledger.liveArrays().stream()
              .filter(live ->
                  live.kind() == MemoryUse.Kind.TEMPORARY && ledger.places().takesGradient())
              .filter(live ->
                  state()
                      .anyMatch(array ->
                          flow.shape(array).dimensions().equals(live.held().shape().dimensions())))
              .mapToLong(live -> live.held().shape().byteSize())
              .sum();
      int parts = 1;
      long savedBytes = 0;
      while (savedBytes < excessBytes && rows % (2L * parts) == 0 && parts < MOST_MICROBATCHES) {
        parts *= 2;
        double share = 1.0 / parts;
        savedBytes =
            Shrinking.savedBytes(ledger, array -> shrinks.test(array) ? share : 1) - gradientBytes;
      }
      return advice(
          "Activations take " + Units.bytes(live(MemoryUse.Kind.ACTIVATION)) + " at the peak.",
          ledger.places().takesGradient()
              ? "Split each device's batch into "
                  + parts
                  + " parts, and add up their gradients in a lax.scan."
              : "Split each device's batch into "
                  + parts
                  + " parts, and run them in turn with lax.map.",
          IntStream.range(0, flow.size()).filter(shrinks),
          savedBytes);
    }

    Advice moreDevices() {
      return new Advice(
          Advice.Kind.MEMORY,
          "The step needs %s more than JAX's pool. At the peak, weights and other state take %s, and activations %s."
              .formatted(
                  Units.bytes(excessBytes),
                  Units.bytes(live(MemoryUse.Kind.STATE)),
                  Units.bytes(live(MemoryUse.Kind.ACTIVATION))),
          "Shard the largest arrays over at least "
              + Math.ceilDiv(peakBytes, ledger.poolBytes())
              + " times as many devices, or hold them in a narrower type.",
          "",
          0,
          0);
    }

    private long live(MemoryUse.Kind kind) {
      return ledger.liveArrays().stream()
          .filter(live -> live.kind() == kind)
          .mapToLong(live -> live.held().shape().byteSize())
          .sum();
    }

    /** Its source is the line that makes the largest of some arrays. */
    private Optional<Advice> advice(
        String finding, String action, IntStream arrays, long savedBytes) {
      if (savedBytes
          < Math.min(excessBytes, (long) (Advisers.LEAST_SHARE_OF_PEAK * (double) peakBytes))) {
        return Optional.empty();
      }
      String source =
          lineage
              .largest(
                  arrays.filter(array -> Sites.isLocalWork(ledger, flow.maker(array))).toArray())
              .stream()
              .mapToObj(array -> ledger.places().source(flow.maker(array)))
              .findFirst()
              .orElse("");
      return Optional.of(
          new Advice(
              Advice.Kind.MEMORY,
              finding,
              action
                  + (savedBytes >= excessBytes
                      ? " Then the step fits."
                      : " The step then still needs "
                          + Units.bytes(excessBytes - savedBytes)
                          + " too much."),
              source,
              0,
              savedBytes));
    }
  }
}
