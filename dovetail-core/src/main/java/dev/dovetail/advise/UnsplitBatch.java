package dev.dovetail.advise;

import dev.dovetail.explain.KernelKind;
import dev.dovetail.explain.Ledger;
import dev.dovetail.explain.StepArguments;
import dev.dovetail.result.Advice;
import dev.dovetail.simulate.ThunkRef;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** Advice on a batch of which several devices get the same rows. */
record UnsplitBatch(Ledger ledger, Variation variation) {
  /** Splitting along fewer axes is the smaller change, and is preferred if it gains this share. */
  private static final double NEARLY_AS_GOOD = 0.9;

  /** Along axes that split nothing, or else the slowest axes, which by custom split the data. */
  Optional<Advice> advice() {
    List<Advice> ways =
        LongStream.concat(
                LongStream.of(variation.idleAxes()),
                ledger.axes().slowest().filter(_ -> batchAxes() == 0))
            .filter(axes -> axes != 0)
            .distinct()
            .boxed()
            .sorted(Comparator.comparingInt(ledger.axes()::size))
            .flatMap(axes -> largest().flatMap(argument -> splitAlong(argument, axes)).stream())
            .toList();
    double best = ways.stream().mapToDouble(Advice::savedMicros).max().orElse(0);
    return ways.stream().filter(way -> way.savedMicros() >= NEARLY_AS_GOOD * best).findFirst();
  }

  private Optional<Integer> largest() {
    return ledger
        .roles()
        .batch()
        .boxed()
        .max(Comparator.comparingLong(array -> ledger.flow().shape(array).byteSize()));
  }

  /** Without a product it is no model, and its rows may be any dimension. */
  private Optional<Advice> splitAlong(int argument, long axes) {
    if (ledger.flow().shape(argument).dimensions().getFirst() % ledger.axes().size(axes) != 0
        || ledger.collectives().anyMatch(site -> isByDesign(site, axes))) {
      return Optional.empty();
    }
    double leastShare =
        axes == variation.idleAxes()
            ? Resharding.LEAST_SHARE_OF_STEP
            : Resharding.LEAST_SHARE_AGAINST_DESIGN;
    var batch = new WholeBatch(ledger, variation, axes);
    return batch.regions().stream()
        .filter(region -> region.seeds().contains(argument))
        .map(region -> new BatchSplit(ledger, variation, batch, region))
        .filter(split ->
            split.products().findAny().isPresent()
                && split.savedMicros() > leastShare * ledger.stepMicros())
        .map(split -> tell(argument, split))
        .findFirst();
  }

  /**
   * A pipeline's transfers, and collectives that the user wrote, show that axes have another job.
   */
  private boolean isByDesign(ThunkRef site, long axes) {
    return site.thunk().communications().stream()
        .anyMatch(one ->
            (ledger.axes().of(one.peers()) & axes) != 0
                && (one.isPairwise() || Sites.isByHand(ledger, site)));
  }

  Advice tell(int argument, BatchSplit split) {
    long axes = split.batch().axes();
    String name = StepArguments.topLevel(ledger.flow().instruction(argument));
    return new Advice(
        Advice.Kind.SHARDING,
        (variation.arguments().areStated() ? "" : "Going by the collectives, ")
            + ledger.axes().size(axes)
            + " devices get the same rows of the argument "
            + name
            + "."
            + split.change().losses(),
        "Split the batch over "
            + ((batchAxes() & ~axes) == 0 ? "the devices" : "more devices")
            + ": give "
            + name
            + " the sharding "
            + Specs.rows(ledger.axes(), axes | batchAxes())
            + Specs.legend(ledger.axes(), axes | batchAxes())
            + ". Use jax.device_put or in_shardings, and the same in any constraint on an"
            + " activation.",
        ledger
            .places()
            .source(
                split
                    .batch()
                    .firstUser(argument, KernelKind::isProduct)
                    .orElse(ledger.flow().maker(argument))),
        split.savedMicros(),
        split.savedBytes());
  }

  private long batchAxes() {
    return variation.arguments().batchAxes();
  }
}
