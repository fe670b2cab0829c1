package dev.dovetail;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.memory.InPlace;
import dev.dovetail.memory.Orders;
import dev.dovetail.plan.Plan;
import dev.dovetail.report.PeakReport;
import dev.dovetail.result.CostShare;
import dev.dovetail.result.NoOrderFitsException;
import dev.dovetail.result.Prediction;
import dev.dovetail.result.Schedule;
import dev.dovetail.rewrite.AsyncCollectives;
import dev.dovetail.rewrite.Reopening;
import dev.dovetail.schedule.MemoryLimit;
import dev.dovetail.schedule.OrderRules;
import dev.dovetail.schedule.Scheduler;
import dev.dovetail.schedule.Thrift;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Finds a job a faster order, with whichever collectives pay for it made async. */
final class Reordering {
  private final Job given;
  private final Prediction before;

  private Reordering(Job given) {
    this.given = given;
    before = given.prediction();
  }

  static Schedule of(Job job) {
    var reordering = new Reordering(job);
    return job.module().isScheduled()
        ? reordering
            .reopenAndSearch()
            .orElseGet(() -> reordering.search(job, reordering.before.peakBytes()))
        : reordering.splitAndSearch();
  }

  /** A dump has lost the starts that overlapped nothing in XLA's order, but the hook sees them. */
  private Optional<Schedule> reopenAndSearch() {
    Optional<Reopening> reopening =
        given.options().keepSync() ? Optional.empty() : Reopening.of(given.module());
    if (reopening.isEmpty()) {
      return Optional.empty();
    }
    Schedule found;
    try {
      found = search(given.with(reopening.get().module()), before.peakBytes());
    } catch (NoOrderFitsException _) {
      return Optional.empty();
    }
    Job closed = given.with(reopening.get().closeIdle(given.plan().withModule(found.module())));
    Prediction after = closed.prediction();
    MemoryLimit limit = given.options().memoryLimit(given.cluster(), before.peakBytes());
    boolean holds =
        after.peakBytes() <= (hasGivenOrder(closed.plan()) ? limit.bytes() : limit.newOrderBytes())
            && (before.peakBytes() > limit.bytes() || isWorthTaking(after, before))
            && Checks.regression(given.plan(), closed.plan()).isEmpty();
    return holds
        ? Optional.of(
            new Schedule(
                closed.module(),
                before,
                after,
                found.memoryLimitBytes(),
                found.searchSeconds(),
                found.costs(),
                given.coverage(),
                found.notes()))
        : Optional.empty();
  }

  private boolean hasGivenOrder(Plan plan) {
    return names(plan).equals(names(given.plan()));
  }

  private static List<String> names(Plan plan) {
    return plan.blocks().stream()
        .flatMap(block -> block.steps().stream())
        .map(step -> step.instruction().name())
        .toList();
  }

  /** Splitting costs copies and memory. Where the overlap does not repay those, fewer are split. */
  private Schedule splitAndSearch() {
    for (var scope : List.of(AsyncCollectives.Scope.ALL, AsyncCollectives.Scope.WITHOUT_COPIES)) {
      Job split = given.with(AsyncCollectives.convert(given.module(), scope));
      long peakBytes = split.memory().peakBytes(Orders.AS_WRITTEN);
      try {
        Schedule schedule = search(split, peakBytes);
        if (!isSlower(schedule.after(), before)
            || !isSlower(split.simulation().prediction(peakBytes), before)) {
          return schedule;
        }
      } catch (NoOrderFitsException failure) {
        if (peakBytes <= before.peakBytes()) {
          throw failure;
        }
      }
    }
    Job plain =
        given.with(AsyncCollectives.convert(given.module(), AsyncCollectives.Scope.ONLY_REQUESTED));
    return search(plain, plain.memory().peakBytes(Orders.AS_WRITTEN));
  }

  private static boolean isSlower(Prediction after, Prediction before) {
    return after.stepMicros() > before.stepMicros() * (1 + 1e-9);
  }

  private static boolean isWorthTaking(Prediction after, Prediction before) {
    return !isSlower(after, before)
        && Thrift.isWorthIt(
            after.stepMicros(), after.peakBytes(), before.stepMicros(), before.peakBytes());
  }

  /** Orders a job as it is, under the limit that follows from a peak that is known to do. */
  private Schedule search(Job job, long acceptedPeakBytes) {
    HloModule module = job.module();
    Plan plan = job.plan();
    Options options = job.options();
    var notes = new ArrayList<>(job.notes());
    Plan searched = options.keepSync() || !module.isScheduled() ? plan : plan.withoutSyncMarks();
    MemoryLimit limit = options.memoryLimit(job.cluster(), acceptedPeakBytes);
    long givenPeakBytes =
        job == given ? before.peakBytes() : job.memory().peakBytes(Orders.AS_WRITTEN);
    long began = System.nanoTime();
    var scheduler =
        new Scheduler(
            new OrderRules(searched, job.memory().flow(), true, options.maxInFlight()),
            job.prices(),
            job.memory(),
            limit);
    Optional<Scheduler.Outcome> found = scheduler.run(options.budget(), givenPeakBytes);
    double seconds = (System.nanoTime() - began) / 1e9;
    // The search treats devices as alike, so where they differ its order can prove slower.
    Prediction kept = job == given ? before : job.simulation().prediction(givenPeakBytes);
    Function<String, Schedule> keep =
        why -> {
          notes.add("The given order is kept: " + why);
          return new Schedule(
              module.isScheduled() ? module : InPlace.markScheduledWithoutCopies(module),
              before,
              kept,
              limit.bytes(),
              seconds,
              job.simulation().costShares(),
              job.coverage(),
              notes);
        };
    Checks.elisionWarning(module).ifPresent(notes::add);
    if (!limit.isStated() && acceptedPeakBytes > limit.newOrderBytes()) {
      notes.add(
          "The given order is at the default memory limit, so a new one must need no more than "
              + Units.bytes(limit.newOrderBytes())
              + ". If the job has more to spare, give --memory-limit.");
    }
    // XLA's order runs as it is, even if it breaks a rule of ours. Only the user's limits rule it
    // out.
    boolean mayKeepAnyway =
        module.isScheduled() && !limit.isStated() && options.maxInFlight() == Integer.MAX_VALUE;
    if (mayKeepAnyway
        && !scheduler.givenOrderQualifies()
        && found.filter(any -> any.peakBytes() <= limit.newOrderBytes()).isEmpty()) {
      return keep.apply(
          "no other was found that keeps the rules and is safely within the memory limit.");
    }
    Scheduler.Outcome outcome = fitting(found, job, limit, givenPeakBytes);

    HloModule result = outcome.orders().applyTo(module);
    result =
        !module.isScheduled()
            ? InPlace.markScheduledWithoutCopies(result)
            : options.keepSync() ? result : AsyncCollectives.clearSyncMarks(result);
    Plan reordered = plan.withModule(result);
    Prediction after = job.simulation().reordered(reordered).prediction(outcome.peakBytes());
    List<CostShare> costs = job.simulation().costShares();
    Optional<String> hang = Checks.regression(plan, reordered);
    if (hang.isEmpty() && (!scheduler.givenOrderQualifies() || isWorthTaking(after, kept))) {
      if (isSlower(after, before)) {
        notes.add(
            "The new order is predicted slower, "
                + (scheduler.givenOrderQualifies()
                    ? "because the collectives of its scheduling groups had to be made async."
                    : "because the given one could not be kept: "
                        + String.join("; ", scheduler.faultsOfGivenOrder(givenPeakBytes))
                        + "."));
      }
      return new Schedule(
          result, before, after, limit.bytes(), seconds, costs, job.coverage(), notes);
    }
    if (givenPeakBytes > limit.bytes()) {
      throw new NoOrderFitsException(
          limit.bytes(),
          givenPeakBytes,
          "No order was found that both fits and is safe. " + hang.orElse(""));
    }
    return keep.apply(
        "the one found "
            + hang.map(why -> "could hang. " + why)
                .orElse("is no faster once each device is followed."));
  }

  private static Scheduler.Outcome fitting(
      Optional<Scheduler.Outcome> found, Job job, MemoryLimit limit, long givenPeakBytes) {
    Scheduler.Outcome outcome =
        found.orElseThrow(() ->
            new NoOrderFitsException(
                limit.bytes(),
                givenPeakBytes,
                "No order keeps the limits on work in flight: control edges or scheduling groups"
                    + " hold more than that open at once."));
    if (outcome.peakBytes() > limit.bytes()) {
      throw new NoOrderFitsException(
          limit.bytes(),
          outcome.peakBytes(),
          PeakReport.noOrderFits(
              limit.bytes(),
              outcome.peakBytes(),
              job.memory().liveAtPeak(outcome.orders(), false)));
    }
    return outcome;
  }
}
