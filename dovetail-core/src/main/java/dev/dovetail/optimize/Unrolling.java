package dev.dovetail.optimize;

import dev.dovetail.memory.Orders;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Thunk;
import dev.dovetail.rewrite.Excerpt;
import dev.dovetail.rewrite.Unroll;
import dev.dovetail.simulate.BlockTimes;
import dev.dovetail.util.Background;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * Foresees the step of a module once its loops are unrolled and the later passes have run, without
 * writing out every iteration. The passes run on a short {@link Excerpt} of the loops and on a
 * longer one. The step grows evenly with the iterations, so the two show where it ends.
 */
final class Unrolling {
  /** The thunks that the passes are given, in both excerpts together. */
  private static final long MOST_THUNKS = 8_000;

  /** Those of one excerpt, where nested loops leave no room for two. */
  private static final long MOST_THUNKS_ALONE = 10_000;

  /** The fewest trips that still have a middle, in the shorter excerpt and the longer. */
  private static final long FEWEST_SHORT = 2;

  private static final long FEWEST_LONG = 4;

  /**
   * An excerpt does not overwrite all of a stack, so fills are skipped while the loops are whole.
   */
  private static final Set<RewriteKind> BEFORE =
      EnumSet.of(RewriteKind.NARROW, RewriteKind.UNSLICE, RewriteKind.SINK, RewriteKind.SKIP_FILL);

  private static final Set<RewriteKind> FREEING =
      EnumSet.of(RewriteKind.UNSTACK, RewriteKind.SKIP_COPY);
  private static final Set<RewriteKind> KEEPING = EnumSet.of(RewriteKind.KEEP, RewriteKind.HOIST);
  private static final Set<RewriteKind> REGROUPING =
      EnumSet.of(RewriteKind.STREAMS, RewriteKind.COMBINE, RewriteKind.SPLIT);

  private final Chain before;
  private final Draft rolled;
  private final boolean devicesDiffer;
  private final Set<Thunk> loops = Collections.newSetFromMap(new IdentityHashMap<>());
  private final long mostTrips;
  private final long spendableBytes;

  private Unrolling(Draft first, Set<RewriteKind> kinds, boolean devicesDiffer) {
    this.devicesDiffer = devicesDiffer;
    spendableBytes = first.setting().spendableBytes();
    before = Chain.untimed(first, kinds.stream().filter(BEFORE::contains).toList(), spendableBytes);
    rolled = before.last();
    List<Thunk.Loop> unrollable = Unroll.unrollable(rolled.plan());
    loops.addAll(unrollable);
    mostTrips = unrollable.stream().mapToLong(Thunk.Loop::assumedTrips).max().orElse(0);
  }

  /** Empty if no loop can be unrolled, or if their bodies are too long to try. */
  static Optional<Outlook> of(Draft first, Set<RewriteKind> kinds, boolean devicesDiffer) {
    return Unroll.unrollable(first.plan()).isEmpty()
        ? Optional.empty()
        : new Unrolling(first, kinds, devicesDiffer).foresee();
  }

  private Optional<Outlook> foresee() {
    if (thunks(Excerpt.WHOLE) <= MOST_THUNKS) {
      return of(Excerpt.WHOLE);
    }
    long trips = FEWEST_LONG;
    while (trips + 2 < mostTrips
        && thunks(longer(trips + 2)) + thunks(shorter(trips + 2)) <= MOST_THUNKS) {
      trips += 2;
    }
    if (thunks(longer(trips)) > MOST_THUNKS) {
      return thunks(shorter(trips)) > MOST_THUNKS_ALONE ? Optional.empty() : scaled(shorter(trips));
    }
    return extrapolated(shorter(trips), longer(trips));
  }

  private static Excerpt longer(long trips) {
    return new Excerpt(trips + 1, trips);
  }

  private static Excerpt shorter(long longerTrips) {
    return new Excerpt(longerTrips + 1, Math.max(FEWEST_SHORT, longerTrips / 6 * 2));
  }

  private Optional<Outlook> extrapolated(Excerpt shorter, Excerpt longer) {
    var given = new BlockTimes(rolled.plan(), rolled.prices(), Orders.AS_WRITTEN);
    double longerMicros = givenMicros(rolled.plan().entry(), longer, given);
    double apartMicros = longerMicros - givenMicros(rolled.plan().entry(), shorter, given);
    if (apartMicros <= 0) {
      return Optional.empty();
    }
    double times = (given.stepMicros() - longerMicros) / apartMicros;
    Supplier<Optional<Outlook>> first = Background.start(() -> of(shorter));
    return of(longer).flatMap(second -> first.get().map(outlook -> second.beyond(outlook, times)));
  }

  /** The whole step gains the share that one excerpt does. */
  private Optional<Outlook> scaled(Excerpt excerpt) {
    var given = new BlockTimes(rolled.plan(), rolled.prices(), Orders.AS_WRITTEN);
    double excerptMicros = givenMicros(rolled.plan().entry(), excerpt, given);
    return excerptMicros <= 0
        ? Optional.empty()
        : of(excerpt).map(outlook -> outlook.times(given.stepMicros() / excerptMicros));
  }

  private Optional<Outlook> of(Excerpt excerpt) {
    return new Unroll(excerpt)
        .propose(rolled.plan())
        .findFirst()
        .flatMap(unrolled -> rewritten(rolled.with(unrolled.module()), excerpt));
  }

  /** Empty if the result does not fit. */
  private Optional<Outlook> rewritten(Draft unrolled, Excerpt excerpt) {
    // What stays a loop after all keeps its stacks, and gathers again for the backward pass.
    boolean isComplete =
        total(Excerpt.WHOLE, block -> Unroll.size(rolled.plan(), block))
            <= RewriteKind.BUDGET_INSTRUCTIONS;
    Chain freed =
        Chain.untimed(
            unrolled,
            FREEING.stream().filter(kind -> isComplete || kind != RewriteKind.UNSTACK).toList(),
            spendableBytes);
    long takenBytes = takenByOtherTrips(excerpt, freed.last());
    Chain kept =
        Chain.untimed(
            freed.last().without(takenBytes),
            isComplete ? KEEPING : Set.of(),
            spendableBytes - takenBytes);
    Chain regrouped = Chain.untimed(kept.last(), REGROUPING, spendableBytes);
    List<Chain> chains = List.of(before, freed, kept, regrouped);
    // The search, too, leaves out the passes that spend memory until the rest fits. Two excerpts
    // must have had the same.
    return excerpt.equals(Excerpt.WHOLE)
        ? Stream.of(chains, List.of(before, freed, kept), List.of(before, freed))
            .map(some -> ifFitting(some, Rehearsal::order))
            .flatMap(Optional::stream)
            .findFirst()
        : ifFitting(chains, last -> Rehearsal.fitted(last, last.forecast()));
  }

  private Optional<Outlook> ifFitting(List<Chain> chains, Function<Draft, Forecast> ordering) {
    Draft last = chains.getLast().last();
    Forecast order = ordering.apply(last);
    return order.peakBytes() > last.setting().limit().newOrderBytes()
        ? Optional.empty()
        : Optional.of(Outlook.of(chains, order, devicesDiffer).with(RewriteKind.UNROLL));
  }

  /** The memory for the iterations that an excerpt leaves out: their stacks, and what they keep. */
  private long takenByOtherTrips(Excerpt excerpt, Draft unrolled) {
    if (excerpt.kept(mostTrips) == mostTrips) {
      return 0;
    }
    double share = 1 - (double) excerpt.kept(mostTrips) / (double) mostTrips;
    long givenBytes = liveBytes(rolled);
    return Math.max(0, givenBytes - liveBytes(unrolled))
        + (long) (share * (double) Math.max(0, spendableBytes - givenBytes));
  }

  private static long liveBytes(Draft draft) {
    return Arrays.stream(draft.memory().liveBytesByNode(Orders.AS_WRITTEN)).max().orElse(0);
  }

  private double thunks(Excerpt excerpt) {
    return total(excerpt, Block::size);
  }

  /** The sum of some size over the blocks that unrolling an excerpt would leave. */
  private double total(Excerpt excerpt, ToDoubleFunction<Block> size) {
    double[] totals = new double[rolled.plan().blocks().size()];
    for (Block block : rolled.plan().blocks()) {
      totals[block.index()] = size.applyAsDouble(block);
      for (Thunk thunk : block.thunks()) {
        long copies =
            thunk instanceof Thunk.Loop loop && loops.contains(loop)
                ? excerpt.kept(loop.assumedTrips())
                : 1;
        for (Block callee : thunk.blocks()) {
          totals[block.index()] += (double) copies * totals[callee.index()];
        }
      }
    }
    return totals[totals.length - 1];
  }

  /** A block's time in the given order, were its loops cut to an excerpt. */
  private double givenMicros(Block block, Excerpt excerpt, BlockTimes given) {
    double micros = given.micros(block);
    for (Thunk thunk : block.thunks()) {
      long trips = thunk instanceof Thunk.Loop loop ? loop.assumedTrips() : 1;
      // A conditional takes the time of its slowest branch.
      List<Block> callees =
          thunk instanceof Thunk.Loop
              ? thunk.blocks()
              : thunk.blocks().stream().max(Comparator.comparingDouble(given::micros)).stream()
                  .toList();
      for (Block callee : callees) {
        micros +=
            (double) (loops.contains(thunk) ? excerpt.kept(trips) : trips)
                    * givenMicros(callee, excerpt, given)
                - (double) trips * given.micros(callee);
      }
    }
    return micros;
  }
}
