package dev.dovetail.simulate;

import dev.dovetail.cost.Cluster;
import dev.dovetail.cost.Estimator;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.memory.Orders;
import dev.dovetail.model.CostSettings;
import dev.dovetail.model.FixedPricer;
import dev.dovetail.model.ModelPricer;
import dev.dovetail.model.Pricer;
import dev.dovetail.model.Prices;
import dev.dovetail.model.ProfilePricer;
import dev.dovetail.model.ProfileWriter;
import dev.dovetail.model.TablePricer;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Step;
import dev.dovetail.result.Analysis;
import dev.dovetail.result.CostShare;
import dev.dovetail.result.Prediction;
import dev.dovetail.result.ProfileCoverage;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;

/** A plan with its prices and its timeline, and all that is read from those. Immutable. */
public final class Simulation {
  private final Plan plan;
  private final CostSettings settings;
  private final Prices prices;
  private final Optional<ProfileCoverage> coverage;
  private final List<Plan> asyncPrograms;
  private final Timeline timeline;
  private final Optional<DeviceTimeline> devices;
  private final List<String> notes = new ArrayList<>();

  private Simulation(
      Plan plan,
      CostSettings settings,
      Prices prices,
      Optional<ProfileCoverage> coverage,
      List<Plan> asyncPrograms) {
    this.plan = plan;
    this.settings = settings;
    this.prices = prices;
    this.coverage = coverage;
    this.asyncPrograms = asyncPrograms;
    timeline = new Timeline(plan, prices, Orders.AS_WRITTEN);
    devices = DeviceTimeline.of(plan, prices, timeline, notes::add);
    noteUnknownTrips(devices.isPresent());
  }

  /** Prices a plan, and simulates it in the order in which it is written. */
  public static Simulation of(Plan plan, CostSettings settings) {
    Optional<ProfilePricer> profile =
        settings.profile().map(measured -> new ProfilePricer(plan.module(), measured));
    Optional<ProfileCoverage> coverage = profile.map(pricer -> pricer.coverage(plan));
    AsyncCallPricer pricer = pricer(plan, settings, profile);
    var prices =
        new Prices(
            plan,
            pricer,
            settings.contention() ? settings.cluster().number("gpu.overlap_slowdown") : 0);
    return new Simulation(plan, settings, prices, coverage, pricer.programs());
  }

  /** The simulation of the same instructions in another order, which need no new prices. */
  public Simulation reordered(Plan reordered) {
    return new Simulation(
        reordered, settings, prices.movedTo(plan, reordered), coverage, asyncPrograms);
  }

  public Plan plan() {
    return plan;
  }

  public CostSettings settings() {
    return settings;
  }

  public Prices prices() {
    return prices;
  }

  public Timeline timeline() {
    return timeline;
  }

  /** What the profile covers, if there is one. */
  public Optional<ProfileCoverage> coverage() {
    return coverage;
  }

  /** What had to be assumed for the prediction. */
  public List<String> notes() {
    return List.copyOf(notes);
  }

  public List<CostShare> costShares() {
    return timeline.costShares();
  }

  /** The predicted costs, as the text of a PGLE profile. */
  public String profile() {
    return ProfileWriter.text(plan, timeline::stepMicros);
  }

  /** The step's figures, with the peak memory that the caller has found for this order. */
  public Prediction prediction(long peakBytes) {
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

  /** The figures, with what is exposed and why. Its notes follow the earlier ones. */
  public Analysis analysis(
      MemoryModel memory, LongUnaryOperator limitBytesForPeak, List<String> earlierNotes) {
    long peakBytes = memory.peakBytes(Orders.AS_WRITTEN);
    Cluster cluster = settings.cluster();
    var all = new ArrayList<>(earlierNotes);
    all.addAll(notes);
    ScatterRisk.note(plan, prices, timeline, cluster).ifPresent(all::add);
    if (peakBytes > cluster.memoryBytes()) {
      all.add(
          "The module needs "
              + Units.bytes(peakBytes)
              + ", more than a device's "
              + Units.bytes(cluster.memoryBytes())
              + ".");
    }
    return new Analysis(
        plan.module().name(),
        cluster.name(),
        plan.grid().deviceCount(),
        prediction(peakBytes),
        memory.liveAtPeak(Orders.AS_WRITTEN, true).liveBytes(),
        Exposure.rank(
            plan, prices, timeline, devices, limitBytesForPeak.applyAsLong(peakBytes) - peakBytes),
        timeline.costShares(),
        coverage,
        all);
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

  private static AsyncCallPricer pricer(
      Plan plan, CostSettings settings, Optional<ProfilePricer> profile) {
    Cluster cluster = settings.cluster();
    Pricer estimate =
        switch (settings.estimator()) {
          case MODEL -> new ModelPricer(plan, cluster);
          case XLA_FIXED -> new FixedPricer();
          case NONE -> Pricer.NONE;
        };
    Pricer table =
        settings
            .table()
            .<Pricer>map(given -> new TablePricer(plan, cluster, given))
            .orElse(Pricer.NONE);
    Pricer measured =
        settings
            .costModel()
            .map(Pricer::of)
            .orElse(Pricer.NONE)
            .orElse(profile.isPresent() ? profile.get() : Pricer.NONE);
    // XLA's baseline gives every start one size, whatever it runs.
    Pricer rest = Pricer.SKIPPED_TRANSFERS.orElse(table).orElse(estimate);
    return new AsyncCallPricer(
        plan, settings.estimator() == Estimator.XLA_FIXED ? measured.orElse(rest) : measured, rest);
  }
}
