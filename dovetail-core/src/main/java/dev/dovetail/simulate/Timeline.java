package dev.dovetail.simulate;

import static java.util.Objects.requireNonNull;

import dev.dovetail.plan.Plan;
import dev.dovetail.plan.follow.Event;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * One step of a job, as the {@link Simulator} ran it. Figures, causes and lanes all read this.
 *
 * <p>If the devices are alike, the step is the entry's block. Otherwise each {@link Cohort} follows
 * its own clock, and only what runs the same everywhere is taken from the blocks' own times.
 */
final class Timeline {
  private final Plan plan;
  private final BlockTimes blocks;
  private final Optional<Fleet> fleet;
  private final double stepMicros;
  private final double computeMicros;
  private final OptionalInt busiestDevice;

  /** How often each block runs as a whole, on an average device. */
  private final double[] wholeExecutions;

  /** What the cohorts do outside those, on an average device. */
  private final Map<ThunkRef, Double> executions = new HashMap<>();

  private final Map<ThunkRef, Wait> waits = new HashMap<>();

  /** The step of devices that are alike. */
  Timeline(Plan plan, BlockTimes blocks) {
    this.plan = plan;
    this.blocks = blocks;
    fleet = Optional.empty();
    stepMicros = blocks.micros(plan.entry());
    computeMicros = blocks.computeMicros(plan.entry());
    busiestDevice = OptionalInt.empty();
    wholeExecutions = blocks.executions();
  }

  private Timeline(Plan plan, BlockTimes blocks, Fleet fleet, List<DeviceTime> runs) {
    this.plan = plan;
    this.blocks = blocks;
    this.fleet = Optional.of(fleet);
    List<Cohort> cohorts = fleet.cohorts();
    double[] entries = new double[plan.allBlocks().size()];
    double[] compute = runs.stream().mapToDouble(DeviceTime::busyMicros).toArray();
    var shares = new IdentityHashMap<List<Command>, Double>();
    cohorts.forEach(cohort -> shares.merge(cohort.program(), share(cohort), Double::sum));
    var exposedWithin = new IdentityHashMap<List<Command>, Double>();
    for (int index = 0; index < runs.size(); index++) {
      Cohort cohort = cohorts.get(index);
      runs.get(index)
          .waits()
          .forEach(
              (site, wait) -> waits.merge(site, Wait.NONE.plus(share(cohort), wait), Wait::plus));
      compute[index] -=
          exposedWithin.computeIfAbsent(
              cohort.program(),
              program -> count(cohort, requireNonNull(shares.get(program)), entries));
    }
    stepMicros = runs.stream().mapToDouble(DeviceTime::micros).max().orElseThrow();
    int busiest =
        IntStream.range(0, compute.length)
            .reduce((a, b) -> compute[b] > compute[a] ? b : a)
            .orElseThrow();
    computeMicros = compute[busiest];
    busiestDevice = OptionalInt.of(cohorts.get(busiest).device());
    wholeExecutions = blocks.withCallees(entries);
  }

  /** The step of devices that differ; empty unless all reach the end. */
  static Optional<Timeline> following(Plan plan, BlockTimes blocks, Fleet fleet) {
    return Simulator.run(plan.streams(), fleet, _ -> Observer.NONE)
        .map(runs -> new Timeline(plan, blocks, fleet, runs));
  }

  private double share(Cohort cohort) {
    return (double) cohort.size() / plan.grid().deviceCount();
  }

  /**
   * Counts a cohort's program for a share of the devices, and returns how long it waits within
   * whole blocks.
   */
  private double count(Cohort cohort, double share, double[] entries) {
    var exposed = new DoubleSummaryStatistics();
    cohort.forEachCommand((command, times) -> {
      if (command instanceof Command.Run(ThunkRef site, _, _)) {
        executions.merge(site, share * times, Double::sum);
        blocks
            .callees(site)
            .forEach(callee -> entries[callee.block().index()] += share * times * callee.times());
        exposed.accept(times * blocks.exposedWithin(site));
      } else if (command instanceof Command.Issue(ThunkRef site, _, _, _, Event.Issue meeting)) {
        executions.merge(
            site,
            share * times / (meeting == null ? 1 : site.thunk().communications().size()),
            Double::sum);
      } else if (command instanceof Command.Spawn(ThunkRef site, _)) {
        executions.merge(site, share * times, Double::sum);
      }
    });
    return exposed.getSum();
  }

  BlockTimes blocks() {
    return blocks;
  }

  /** Empty if the devices are alike. */
  Optional<Fleet> fleet() {
    return fleet;
  }

  /** When the last device ends. */
  double stepMicros() {
    return stepMicros;
  }

  /** How long the busiest device runs kernels, with their gaps and slowdowns. */
  double computeMicros() {
    return computeMicros;
  }

  /** The device whose compute that is, if they differ. */
  OptionalInt busiestDevice() {
    return busiestDevice;
  }

  /** How often a device runs a site, on average. */
  double executions(ThunkRef site) {
    return wholeExecutions[site.block().index()] + executions.getOrDefault(site, 0.0);
  }

  /** How long a device waits for a site in all, on average. */
  Wait wait(ThunkRef site) {
    return waits
        .getOrDefault(site, Wait.NONE)
        .plus(wholeExecutions[site.block().index()], blocks.wait(site));
  }

  /** Tells an observer what the busiest device does. Spans are many, so they are not kept. */
  void replay(Observer observer) {
    if (fleet.isEmpty()) {
      blocks.simulate(plan.entry(), observer);
    } else {
      var _ =
          Simulator.run(
                  plan.streams(),
                  fleet.get(),
                  device -> device == busiestDevice.orElseThrow() ? observer : Observer.NONE)
              .orElseThrow();
    }
  }
}
