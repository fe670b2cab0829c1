package dev.dovetail.optimize;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.view.Stage;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.NoOrderFitsException;
import dev.dovetail.rewrite.SyncMarks;
import dev.dovetail.schedule.MemoryLimit;
import dev.dovetail.schedule.OrderRules;
import dev.dovetail.schedule.Scheduler;
import java.util.List;
import java.util.Optional;

/** One search for a new order of one module's instructions. What it finds is yet to be judged. */
final class OrderSearch {
  private final Assessment from;
  private final SearchSettings settings;
  private final MemoryLimit limit;
  private final Scheduler scheduler;
  private final Optional<Scheduler.Outcome> found;
  private final double seconds;

  OrderSearch(Assessment from, boolean inLockstep, SearchSettings settings, MemoryLimit limit) {
    this.from = from;
    this.settings = settings;
    this.limit = limit;
    Plan plan = keepsMarks() ? from.plan() : from.plan().withoutSyncMarks();
    long began = System.nanoTime();
    var rules = new OrderRules(plan, from.memory().flow(), inLockstep, settings.maxInFlight());
    scheduler = new Scheduler(rules, from.simulation().prices(), from.memory(), limit);
    found = scheduler.run(settings.budget(), from.peakBytes());
    seconds = (System.nanoTime() - began) / 1e9;
  }

  MemoryLimit limit() {
    return limit;
  }

  double seconds() {
    return seconds;
  }

  /** Whether the module's own order fits and keeps every rule. */
  boolean givenQualifies() {
    return scheduler.givenOrderQualifies();
  }

  List<String> faultsOfGiven() {
    return scheduler.faultsOfGivenOrder(from.peakBytes());
  }

  /**
   * The module in the order found. XLA's order runs as it is, even if it breaks a rule of ours, so
   * this is empty if only such a rule speaks against it and no other order is safely within memory.
   *
   * @throws NoOrderFitsException if no order keeps the user's limits
   */
  Optional<HloModule> result() {
    boolean mayBreakUsersLimit =
        from.peakBytes() > limit.bytes() || settings.maxInFlight() < Integer.MAX_VALUE;
    if (from.module().isScheduled()
        && !mayBreakUsersLimit
        && !givenQualifies()
        && found.filter(any -> any.peakBytes() <= limit.newOrderBytes()).isEmpty()) {
      return Optional.empty();
    }
    Scheduler.Outcome outcome =
        found.orElseThrow(() ->
            new NoOrderFitsException(
                limit.bytes(),
                from.peakBytes(),
                "No order keeps the limits on work in flight: control edges or scheduling groups"
                    + " hold more than that open at once."));
    if (outcome.peakBytes() > limit.bytes()) {
      throw new NoOrderFitsException(
          limit.bytes(),
          outcome.peakBytes(),
          PeakReport.noOrderFits(
              limit.bytes(),
              outcome.peakBytes(),
              from.memory().liveAtPeak(outcome.orders(), false)));
    }
    HloModule reordered = Stage.markScheduled(outcome.orders().applyTo(from.module()));
    return Optional.of(keepsMarks() ? reordered : SyncMarks.clear(reordered));
  }

  private boolean keepsMarks() {
    return settings.keepSync() || !from.module().isScheduled();
  }
}
