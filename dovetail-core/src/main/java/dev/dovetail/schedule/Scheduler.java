package dev.dovetail.schedule;

import dev.dovetail.memory.MemoryModel;
import dev.dovetail.memory.Orders;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.simulate.BlockTimes;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Searches for the fastest orders that fit.
 *
 * <p>Blocks are searched against a cap on live bytes, which is quick to follow but is not what XLA
 * counts. So the search runs in rounds: each result is packed as XLA would pack it, kept if it fits
 * and is the fastest so far, and the cap moves by what the packing showed.
 */
public final class Scheduler {
  /** A time within this factor of its bound is not worth more search. */
  static final double CLOSE_ENOUGH = 1.00001;

  private static final int ROUNDS_TO_FIND_CAP = 8;
  private static final int ROUNDS_TO_GIVE_BACK = 3;

  private final Plan plan;
  private final Prices prices;
  private final MemoryModel memory;
  private final MemoryLimit limit;
  private final OrderRules rules;
  private final List<BlockSearch> searches;
  private final MemoryShares shares;
  private final BlockTimes given;
  private final double[] executions;
  private @Nullable Outcome best;

  /** The best that needs no more memory than the given order, or hardly more. */
  private @Nullable Outcome bestForFree;

  private long freeBytes;
  private boolean givenQualifies;

  /** Orders with their predicted time and memory, and whether that is safely within the limit. */
  public record Outcome(Orders orders, double stepMicros, long peakBytes, boolean fits) {
    boolean isBetterThan(Outcome other) {
      return fits != other.fits
          ? fits
          : fits ? stepMicros < other.stepMicros : peakBytes < other.peakBytes;
    }
  }

  public Scheduler(OrderRules rules, Prices prices, MemoryModel memory, MemoryLimit limit) {
    this.rules = rules;
    plan = rules.plan();
    this.prices = prices;
    this.memory = memory;
    this.limit = limit;
    searches = BlockSearch.ofEach(rules, prices, memory.flow());
    shares = new MemoryShares(plan, searches, BlockSearch::findLeanList);
    given = new BlockTimes(plan, prices, Orders.AS_WRITTEN);
    executions = given.executions();
  }

  /** Orders that need little memory, whatever their time. */
  public Orders leanOrders() {
    return collect(BlockSearch::leanOrder);
  }

  /**
   * The fastest outcome that fits; failing that, the one that needs least. It keeps the rules.
   * There is none if edges force a breach of the streams' limits.
   */
  public Optional<Outcome> run(Budget budget, long givenPeakBytes) {
    freeBytes = Thrift.freeBytes(givenPeakBytes);
    if (searches.stream().allMatch(BlockSearch::givenObeysRequests)) {
      offer(
          new Outcome(
              Orders.AS_WRITTEN,
              given.stepMicros(),
              givenPeakBytes,
              givenPeakBytes <= limit.bytes()));
    }
    boolean givenIsLegal = best != null;
    givenQualifies = givenIsLegal && givenPeakBytes <= limit.bytes();
    long targetBytes = limit.newOrderBytes();
    var tuner = new CapTuner(targetBytes, shares.leanPeakBytes(plan.entry()));

    boolean anyFits = false;
    boolean unsettled = true;
    for (int round = 0, idle = 0;
        unsettled
            ? round < budget.rounds() + ROUNDS_TO_FIND_CAP
            : round < budget.rounds() && idle < budget.patience();
        round++) {
      searchBlocks(
          tuner.capBytes(),
          budget.workPerRound() > 0,
          round == 0 || round >= budget.rounds() ? 0 : budget.workPerRound());
      BlockSearch entry = searches.getLast();
      Orders orders = collect(BlockSearch::order);
      long peakBytes = memory.peakBytes(orders);

      boolean fits = peakBytes <= targetBytes;
      idle =
          best != null && best.fits && entry.micros() * CLOSE_ENOUGH >= best.stepMicros
              ? idle + 1
              : 0;
      offer(new Outcome(orders, entry.micros(), peakBytes, fits));
      anyFits |= fits;
      if (fits && spareMicros() <= entry.micros() * (CLOSE_ENOUGH - 1)) {
        break;
      }
      unsettled =
          tuner.learn(entry.peakBytes(), fits ? Math.min(peakBytes, targetBytes) : peakBytes)
              || !anyFits;
    }
    if (!givenIsLegal && (best == null || !best.fits || best.stepMicros > given.stepMicros())) {
      offerUnsearched(collect(BlockSearch::givenOrder));
    }
    if (!anyFits) {
      offerUnsearched(leanOrders());
    }
    giveMemoryBack(budget);
    if (best == null
        || !best.fits
        || Thrift.isWorthIt(best.stepMicros, best.peakBytes, given.stepMicros(), givenPeakBytes)) {
      return Optional.ofNullable(best);
    }
    if (bestForFree == null) {
      offerUnsearched(collect(BlockSearch::givenOrder));
    }
    return Optional.of(bestForFree == null ? best : bestForFree);
  }

  /** The search takes what the cap lets it. Lower caps show how much of that the gain needs. */
  private void giveMemoryBack(Budget budget) {
    if (best == null || !best.fits || best.peakBytes <= freeBytes) {
      return;
    }
    Outcome fastest = best;
    Outcome leanest = best;
    long tooFewBytes = 0;
    long triedBytes = freeBytes;
    for (int round = 0;
        round < Math.min(budget.rounds(), ROUNDS_TO_GIVE_BACK)
            && leanest.peakBytes > Thrift.freeBytes(Math.max(tooFewBytes, freeBytes));
        round++) {
      searchBlocks(triedBytes, false, budget.workPerRound() / 2);
      Orders orders = collect(BlockSearch::order);
      var found = new Outcome(orders, searches.getLast().micros(), memory.peakBytes(orders), true);
      if (found.peakBytes < leanest.peakBytes
          && Thrift.isAsFast(found.stepMicros, fastest.stepMicros)
          && rules.fault(orders).isEmpty()) {
        leanest = found;
      } else {
        tooFewBytes = triedBytes;
      }
      triedBytes = (tooFewBytes + leanest.peakBytes) / 2;
    }
    best = leanest;
  }

  /** Whether the last run found that the given order fits and keeps every rule. */
  public boolean givenOrderQualifies() {
    return givenQualifies;
  }

  /** Why the given order cannot be the result. */
  public List<String> faultsOfGivenOrder(long givenPeakBytes) {
    var faults = new ArrayList<String>();
    if (givenPeakBytes > limit.bytes()) {
      faults.add(
          "it needs "
              + Units.bytes(givenPeakBytes)
              + ", over the memory limit of "
              + Units.bytes(limit.bytes()));
    }
    searches.stream()
        .flatMap(search -> search.unmetRequest().stream())
        .findFirst()
        .ifPresent(faults::add);
    rules.fault(Orders.AS_WRITTEN).ifPresent(faults::add);
    return faults;
  }

  private void offerUnsearched(Orders orders) {
    long peakBytes = memory.peakBytes(orders);
    offer(
        new Outcome(
            orders,
            new BlockTimes(plan, prices, orders).stepMicros(),
            peakBytes,
            peakBytes <= (limit.isStated() ? limit.bytes() : limit.newOrderBytes())));
  }

  private void offer(Outcome outcome) {
    boolean isBest = best == null || outcome.isBetterThan(best);
    boolean isBestForFree =
        outcome.fits
            && outcome.peakBytes <= freeBytes
            && (bestForFree == null || outcome.isBetterThan(bestForFree));
    if ((isBest || isBestForFree) && rules.fault(outcome.orders).isEmpty()) {
      best = isBest ? outcome : best;
      bestForFree = isBestForFree ? outcome : bestForFree;
    }
  }

  /** Searches every block, callees first. Work goes where the most time is still to be won. */
  private void searchBlocks(long capBytes, boolean thorough, long work) {
    long[] caps = shares.caps(capBytes);
    double[] weights =
        plan.blocks().stream()
            .mapToDouble(block ->
                work == 0
                    ? 0
                    : Math.sqrt(
                        Math.max(executions[block.index()], 0.1)
                            * spareMicros(block)
                            * searches.get(block.index()).graph().size()))
            .toArray();
    double totalWeight = Math.max(1e-9, Arrays.stream(weights).sum());
    for (Block block : plan.blocks()) {
      BlockSearch search = searches.get(block.index());
      shares.chargeCallees(search, callee -> searches.get(callee.index()).peakBytes());
      long share =
          (long)
              ((double) work
                  * Math.min(
                      weights[block.index()] / totalWeight,
                      Math.pow(search.graph().size() / 150.0, 2)));
      search.search(search.lengths(this::micros), caps[block.index()], thorough, share);
    }
  }

  /** A block's time as it now stands. Those that only async calls run are never reordered. */
  private double micros(Block block) {
    return block.index() < searches.size()
        ? searches.get(block.index()).micros()
        : given.micros(block);
  }

  /** How far a block is above its lower bound, with its callees as they now stand. */
  private double spareMicros(Block block) {
    return Math.max(
        0, micros(block) - searches.get(block.index()).lengths(this::micros).boundMicros());
  }

  private double spareMicros() {
    return plan.blocks().stream()
        .mapToDouble(block -> executions[block.index()] * spareMicros(block))
        .sum();
  }

  private Orders collect(Function<BlockSearch, int[]> order) {
    return new Orders(
        searches.stream()
            .collect(Collectors.toMap(search -> search.graph().block.computation().name(), order)));
  }
}
