package dev.dovetail.advise;

import dev.dovetail.explain.Kernel;
import dev.dovetail.explain.KernelKind;
import dev.dovetail.explain.Ledger;
import dev.dovetail.explain.Phase;
import dev.dovetail.explain.StepArguments;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.result.Advice;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.Units;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Finds activations that devices hold whole, and the model's work that they repeat. */
final class ShardingAdviser implements Adviser {
  /**
   * What XLA makes of another sharding is less sure than other predictions, so more must be at
   * stake.
   */
  static final double LEAST_SHARE_OF_STEP = 0.03;

  /** A batch that is not split may be meant for tensor parallelism, unless that loses this much. */
  private static final double LEAST_SHARE_AGAINST_DESIGN = 0.25;

  /** Splitting along fewer axes is the smaller change, and is preferred if it gains this share. */
  private static final double NEARLY_AS_GOOD = 0.9;

  @Override
  public Stream<Advice> advise(Ledger ledger) {
    if (ledger.axes().all() == 0 || ledger.roles().batch().findAny().isEmpty()) {
      return Stream.empty();
    }
    var variation = new Variation(ledger);
    var search = new Search(ledger, variation, variation.arguments().batchAxes());
    List<Advice> unsplit = search.unsplitBatch().stream().toList();
    return Stream.of(
            search.lostBatch(),
            unsplit.stream(),
            unsplit.isEmpty() ? search.repeatedProducts() : Stream.<Advice>empty(),
            RepeatedState.advice(ledger, search.variation, search.batchAxes).stream())
        .flatMap(advice -> advice);
  }

  /** One step, whose batch comes in split along some axes. */
  private record Search(Ledger ledger, Variation variation, long batchAxes) {
    Stream<Advice> lostBatch() {
      if (batchAxes == 0) {
        return Stream.empty();
      }
      var batch = new WholeBatch(ledger, variation, batchAxes);
      return batch.regions().stream()
          .flatMap(region -> {
            var split = new BatchSplit(ledger, variation, batch, region);
            return isWorthIt(split.savedMicros())
                ? Stream.of(lostAt(batch.origin(region), split))
                : Stream.empty();
          });
    }

    private Advice lostAt(int seed, BatchSplit split) {
      ThunkRef maker = ledger.flow().maker(seed);
      if (maker.thunk().communications().isEmpty()) {
        return unsplit(seed, split);
      }
      // XLA gives a gather the line that made its operand, unless a constraint asked for it.
      boolean isAsked = ledger.places().opName(maker).endsWith("sharding_constraint");
      boolean isSum = WholeBatch.opcode(maker) == Opcode.ALL_REDUCE;
      String spec = Specs.rows(ledger.axes(), batchAxes);
      String legend = Specs.legend(ledger.axes(), batchAxes);
      return new Advice(
          Advice.Kind.SHARDING,
          "The batch comes in split over "
              + ledger.axes().size(batchAxes)
              + " devices, but from this line on each holds all of it: XLA "
              + (isSum ? "adds up " : "gathers ")
              + ledger.flow().shape(seed).withoutLayout()
              + " here."
              + losses(split.change()),
          isAsked
              ? "Keep the batch split in the sharding constraint here, with " + spec + legend + "."
              : "Keep the batch split: constrain the result of this line with"
                    + " jax.lax.with_sharding_constraint(x, "
                  + spec
                  + ")"
                  + legend
                  + ". Mend any constraint on it that says otherwise.",
          isAsked
              ? ledger.places().lines().nearestCall(maker.block().computation(), maker.id())
              : ledger
                  .places()
                  .source(
                      isSum
                          ? maker
                          : split.batch().firstUser(seed, kind -> kind != KernelKind.COPY)),
          split.savedMicros(),
          split.savedBytes());
    }

    /** Along axes that split nothing, or else the slowest axes, which by custom split the data. */
    Optional<Advice> unsplitBatch() {
      long idle =
          ledger.axes().all()
              & ~variation.of(Arrays.stream(ledger.flow().parameters(ledger.plan().entry())));
      LongStream slowest = ledger.axes().slowest().filter(_ -> batchAxes == 0);
      List<Advice> ways =
          LongStream.concat(LongStream.of(idle), slowest)
              .filter(axes -> axes != 0)
              .distinct()
              .boxed()
              .sorted(Comparator.comparingInt(ledger.axes()::size))
              .flatMap(axes ->
                  splitAlong(axes, axes == idle ? LEAST_SHARE_OF_STEP : LEAST_SHARE_AGAINST_DESIGN)
                      .stream())
              .toList();
      double best = ways.stream().mapToDouble(Advice::savedMicros).max().orElse(0);
      return ways.stream().filter(way -> way.savedMicros() >= NEARLY_AS_GOOD * best).findFirst();
    }

    private Optional<Advice> splitAlong(long axes, double leastShare) {
      int largest =
          ledger
              .roles()
              .batch()
              .boxed()
              .max(Comparator.comparingLong(array -> ledger.flow().shape(array).byteSize()))
              .orElseThrow();
      if (ledger.flow().shape(largest).dimensions().getFirst() % ledger.axes().size(axes) != 0
          || ledger.collectives().anyMatch(site -> isByDesign(site, axes))) {
        return Optional.empty();
      }
      var batch = new WholeBatch(ledger, variation, axes);
      return batch.regions().stream()
          .filter(region -> region.seeds().contains(largest))
          .map(region -> unsplit(largest, new BatchSplit(ledger, variation, batch, region)))
          .filter(advice -> advice.savedMicros() > leastShare * ledger.stepMicros())
          .findFirst();
    }

    /**
     * A pipeline's transfers, and collectives that the user wrote, show that axes have another job.
     */
    private boolean isByDesign(ThunkRef site, long axes) {
      return site.thunk().communications().stream()
          .anyMatch(one ->
              (ledger.axes().of(one.peers()) & axes) != 0
                  && (one.isPairwise() || WholeBatch.isByHand(ledger, site)));
    }

    private Advice unsplit(int argument, BatchSplit split) {
      long axes = split.batch().axes();
      String name = StepArguments.topLevel(ledger.flow().maker(argument).thunk().instruction());
      return new Advice(
          Advice.Kind.SHARDING,
          (variation.arguments().areStated() ? "" : "Going by the collectives, ")
              + ledger.axes().size(axes)
              + " devices get the same rows of the argument "
              + name
              + "."
              + losses(split.change()),
          "Split the batch over "
              + (batchAxes == 0 ? "the devices" : "more devices")
              + ": give "
              + name
              + " the sharding "
              + Specs.rows(ledger.axes(), axes | batchAxes)
              + Specs.legend(ledger.axes(), axes | batchAxes)
              + ". Use jax.device_put or in_shardings, and the same in any constraint on an"
              + " activation.",
          ledger.places().source(split.batch().firstUser(argument, KernelKind::isProduct)),
          split.savedMicros(),
          split.savedBytes());
    }

    /** Tensor parallelism repeats norms and sums by design, so only lines with a product count. */
    Stream<Advice> repeatedProducts() {
      Map<String, List<Kernel>> byLine =
          ledger.kernels().stream()
              .filter(kernel ->
                  kernel.place().phase() != Phase.UPDATE && repeatedBesideBatch(kernel) != 0)
              .collect(
                  Collectors.groupingBy(
                      kernel -> kernel.place().source(), TreeMap::new, Collectors.toList()));
      return byLine.values().stream()
          .flatMap(kernels ->
              kernels.stream()
                  .filter(kernel -> kernel.kind().isProduct())
                  .max(Comparator.comparingDouble(Kernel::totalMicros))
                  .flatMap(product -> repeatedAt(product, kernels))
                  .stream());
    }

    private Optional<Advice> repeatedAt(Kernel product, List<Kernel> ofItsLine) {
      long axes = repeatedBesideBatch(product);
      var change = new Resharding(ledger);
      ofItsLine.stream()
          .filter(kernel -> kernel.kind().isProduct() || !product.place().source().isEmpty())
          .forEach(kernel -> change.shareOut(kernel, repeatedBesideBatch(kernel) & axes));
      double savedMicros = change.savedMicros();
      return Optional.of(
              new Advice(
                  Advice.Kind.SHARDING,
                  ledger.axes().size(axes)
                      + " devices compute the same product here, from the same operands."
                      + losses(change),
                  "Split this product along "
                      + Specs.axis(ledger.axes(), axes)
                      + ": shard its weight along that axis, or its result with"
                      + " jax.lax.with_sharding_constraint.",
                  product.place().source(),
                  savedMicros,
                  0))
          .filter(_ -> isWorthIt(savedMicros));
    }

    private long repeatedBesideBatch(Kernel kernel) {
      return variation.repeated(kernel) & ~batchAxes;
    }

    private boolean isWorthIt(double savedMicros) {
      return savedMicros > LEAST_SHARE_OF_STEP * ledger.stepMicros();
    }

    private String losses(Resharding change) {
      double leastMicros = Advisers.LEAST_SHARE_OF_STEP * ledger.stepMicros();
      return (change.repeatedMicros() > leastMicros
              ? " Kernels that they all repeat take " + Units.time(change.repeatedMicros()) + "."
              : "")
          + (change.removedMicros() > leastMicros
              ? " Sending whole activations takes " + Units.time(change.removedMicros()) + "."
              : "");
    }
  }
}
