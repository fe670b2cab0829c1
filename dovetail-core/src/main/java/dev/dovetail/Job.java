package dev.dovetail;

import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.cost.Cluster;
import dev.dovetail.cost.Estimator;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.verify.Verifier;
import dev.dovetail.memory.Dataflow;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.memory.Orders;
import dev.dovetail.model.FixedPricer;
import dev.dovetail.model.ModelPricer;
import dev.dovetail.model.Pricer;
import dev.dovetail.model.Prices;
import dev.dovetail.model.ProfilePricer;
import dev.dovetail.model.ProfileWriter;
import dev.dovetail.model.TablePricer;
import dev.dovetail.plan.JobSize;
import dev.dovetail.plan.Partitioning;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Step;
import dev.dovetail.result.Analysis;
import dev.dovetail.result.CollectiveTime;
import dev.dovetail.result.Prediction;
import dev.dovetail.result.ProfileCoverage;
import dev.dovetail.schedule.MemoryLimit;
import dev.dovetail.schedule.Scheduler;
import dev.dovetail.simulate.AsyncCallPricer;
import dev.dovetail.simulate.DeviceTimeline;
import dev.dovetail.simulate.Exposure;
import dev.dovetail.simulate.ScatterRisk;
import dev.dovetail.simulate.Timeline;
import dev.dovetail.simulate.TransferBound;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ForkJoinTask;
import java.util.stream.Stream;

/** A module with its options resolved: planned, priced and laid out in memory. */
final class Job {
  private final HloModule module;
  private final Options options;
  private final Cluster cluster;
  private final List<String> notes;
  private final Plan plan;
  private final List<Plan> asyncPrograms;
  private final Prices prices;
  private final Optional<ProfileCoverage> coverage;
  private final MemoryModel memory;

  private Job(HloModule module, Options options, DeviceGrid grid, List<String> notes) {
    this.module = module;
    this.options = options;
    this.notes = notes;
    cluster = options.cluster(module);
    ForkJoinTask<MemoryModel> layout =
        ForkJoinTask.adapt(() -> new MemoryModel(new Dataflow(module))).fork();
    plan = options.plan(module, grid);
    Optional<ProfilePricer> profile =
        options.profile().map(measured -> new ProfilePricer(module, measured));
    coverage = profile.map(pricer -> pricer.coverage(plan));
    AsyncCallPricer pricer = pricer(profile);
    prices = new Prices(plan, pricer, cluster.number("gpu.overlap_slowdown"));
    asyncPrograms = pricer.programs();
    memory = layout.join();
  }

  /** The job of a module. One with no schedule first gets an order that needs little memory. */
  static Job of(HloModule module, Options options) {
    Partitioning.require(module);
    var notes = new ArrayList<String>();
    DeviceGrid grid = JobSize.of(module, options.devices(), options.replicas(), notes::add);
    var job = new Job(module, options, grid, notes);
    if (module.isScheduled()) {
      return job;
    }
    notes.add(
        "The module has no schedule, so it starts from a low-memory order. XLA's final dump,"
            + " *gpu_after_optimizations.txt, gives a truer prediction.");
    return job.with(
        new Scheduler(job.plan, job.prices, job.memory, MemoryLimit.NONE, Integer.MAX_VALUE)
            .leanOrders()
            .applyTo(module));
  }

  HloModule module() {
    return module;
  }

  Options options() {
    return options;
  }

  Cluster cluster() {
    return cluster;
  }

  List<String> notes() {
    return List.copyOf(notes);
  }

  Optional<ProfileCoverage> coverage() {
    return coverage;
  }

  Plan plan() {
    return plan;
  }

  Prices prices() {
    return prices;
  }

  MemoryModel memory() {
    return memory;
  }

  Analysis analysis() {
    long peakBytes = memory.peakBytes(Orders.AS_WRITTEN);
    var timeline = new Timeline(plan, prices, Orders.AS_WRITTEN);
    Optional<DeviceTimeline> devices = DeviceTimeline.of(plan, prices, timeline, notes::add);

    noteUnknownTrips(devices.isPresent());
    ScatterRisk.note(plan, prices, timeline, cluster).ifPresent(notes::add);
    if (peakBytes > cluster.memoryBytes()) {
      notes.add(
          "The module needs "
              + Units.bytes(peakBytes)
              + ", more than a device's "
              + Units.bytes(cluster.memoryBytes())
              + ".");
    }
    List<CollectiveTime> collectives =
        Exposure.rank(
            plan,
            prices,
            timeline,
            devices,
            options.memoryLimit(cluster, peakBytes).bytes() - peakBytes);
    Prediction prediction = prediction(plan, prices, timeline, devices, peakBytes);
    return new Analysis(
        module.name(),
        cluster.name(),
        plan.grid().deviceCount(),
        prediction,
        memory.liveAtPeak(Orders.AS_WRITTEN, true).liveBytes(),
        collectives,
        timeline.costShares(),
        coverage,
        notes);
  }

  private void noteUnknownTrips(boolean followsEachDevice) {
    List<String> loops =
        Stream.concat(Stream.of(plan), asyncPrograms.stream())
            .flatMap(each -> each.blocks().stream())
            .flatMap(block -> block.steps().stream())
            .filter(step -> step instanceof Step.Loop loop && loop.tripCount().isEmpty())
            .map(step -> step.instruction().name())
            .distinct()
            .toList();
    if (!loops.isEmpty()) {
      notes.add(
          "The trip count of "
              + Units.some(loops)
              + (followsEachDevice
                  ? " is not fixed. A loop that communicates follows each device's own counter if"
                      + " it has one; otherwise 1 is assumed."
                  : " is unknown, so 1 is assumed."));
    }
  }

  String profile() {
    return ProfileWriter.text(plan, new Timeline(plan, prices, Orders.AS_WRITTEN)::stepMicros);
  }

  /** The step as the module stands. Notes what had to be assumed for it. */
  Prediction prediction() {
    var timeline = new Timeline(plan, prices, Orders.AS_WRITTEN);
    Optional<DeviceTimeline> devices = DeviceTimeline.of(plan, prices, timeline, _ -> {});
    noteUnknownTrips(devices.isPresent());
    return prediction(plan, prices, timeline, devices, memory.peakBytes(Orders.AS_WRITTEN));
  }

  static Prediction prediction(Plan plan, Prices prices, long peakBytes) {
    var timeline = new Timeline(plan, prices, Orders.AS_WRITTEN);
    return prediction(
        plan, prices, timeline, DeviceTimeline.of(plan, prices, timeline, _ -> {}), peakBytes);
  }

  private static Prediction prediction(
      Plan plan,
      Prices prices,
      Timeline timeline,
      Optional<DeviceTimeline> devices,
      long peakBytes) {
    if (devices.isEmpty()) {
      return timeline.prediction(peakBytes);
    }
    Prediction each = devices.get().prediction(peakBytes);
    return new Prediction(
        each.stepMicros(),
        each.computeMicros(),
        each.communicationMicros(),
        each.exposedMicros(),
        Math.min(
            each.stepMicros(),
            Math.max(each.boundMicros(), TransferBound.micros(plan, prices, timeline))),
        peakBytes);
  }

  /** The same job with a rewritten module. */
  Job with(HloModule rewritten) {
    Verifier.verify(rewritten);
    return new Job(rewritten, options.withCluster(cluster), plan.grid(), new ArrayList<>(notes));
  }

  private AsyncCallPricer pricer(Optional<ProfilePricer> profile) {
    Pricer estimate =
        switch (options.estimator()) {
          case MODEL -> new ModelPricer(plan, cluster);
          case XLA_FIXED -> new FixedPricer();
          case NONE -> Pricer.NONE;
        };
    Pricer table =
        options
            .table()
            .<Pricer>map(given -> new TablePricer(plan, cluster, given))
            .orElse(Pricer.NONE);
    Pricer measured =
        options
            .costModel()
            .map(Pricer::of)
            .orElse(Pricer.NONE)
            .orElse(profile.isPresent() ? profile.get() : Pricer.NONE);
    // XLA's baseline gives every start one size, whatever it runs.
    Pricer rest = Pricer.SKIPPED_TRANSFERS.orElse(table).orElse(estimate);
    return new AsyncCallPricer(
        plan, options.estimator() == Estimator.XLA_FIXED ? measured.orElse(rest) : measured, rest);
  }
}
