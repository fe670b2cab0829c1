package dev.dovetail;

import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.cost.Cluster;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.verify.Verifier;
import dev.dovetail.memory.Dataflow;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.memory.Orders;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.JobSize;
import dev.dovetail.plan.Partitioning;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.Analysis;
import dev.dovetail.result.Prediction;
import dev.dovetail.result.ProfileCoverage;
import dev.dovetail.schedule.MemoryLimit;
import dev.dovetail.schedule.OrderRules;
import dev.dovetail.schedule.QuickProspects;
import dev.dovetail.schedule.Scheduler;
import dev.dovetail.simulate.Simulation;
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
  private final Simulation simulation;
  private final MemoryModel memory;

  private Job(HloModule module, Options options, DeviceGrid grid, List<String> notes) {
    this.module = module;
    this.options = options;
    this.notes = notes;
    cluster = options.cluster(module);
    ForkJoinTask<MemoryModel> layout =
        ForkJoinTask.adapt(() -> new MemoryModel(new Dataflow(module))).fork();
    plan = options.plan(module, grid);
    simulation = Simulation.of(plan, options.costSettings(cluster));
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
        new Scheduler(
                new OrderRules(job.plan, job.memory.flow(), true, Integer.MAX_VALUE),
                job.prices(),
                job.memory,
                MemoryLimit.NONE)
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
    return Stream.concat(notes.stream(), simulation.notes().stream()).toList();
  }

  Optional<ProfileCoverage> coverage() {
    return simulation.coverage();
  }

  Plan plan() {
    return plan;
  }

  Prices prices() {
    return simulation.prices();
  }

  MemoryModel memory() {
    return memory;
  }

  Simulation simulation() {
    return simulation;
  }

  Analysis analysis() {
    long peakBytes = memory.peakBytes(Orders.AS_WRITTEN);
    long spareBytes = options.memoryLimit(cluster, peakBytes).bytes() - peakBytes;
    return simulation.analysis(
        memory, peakBytes, new QuickProspects(simulation, memory, spareBytes), notes);
  }

  String profile() {
    return simulation.profile();
  }

  /** The step as the module stands. */
  Prediction prediction() {
    return simulation.prediction(memory.peakBytes(Orders.AS_WRITTEN));
  }

  /** The same job with a rewritten module. */
  Job with(HloModule rewritten) {
    Verifier.verify(rewritten);
    return new Job(rewritten, options.withCluster(cluster), plan.grid(), new ArrayList<>(notes));
  }
}
