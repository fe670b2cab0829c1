package dev.dovetail.explain;

import dev.dovetail.cost.Cluster;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Mesh;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.memory.Orders;
import dev.dovetail.memory.Peak;
import dev.dovetail.model.Links;
import dev.dovetail.model.Prices;
import dev.dovetail.model.kernel.KernelModel;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import dev.dovetail.result.MemoryUse;
import dev.dovetail.simulate.KernelTimes;
import dev.dovetail.simulate.Simulation;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.Lazy;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * All that is known of a simulated step, from which breakdowns and advice are drawn. For one thread
 * at a time.
 */
public final class Ledger {
  private final Simulation simulation;
  private final MemoryModel memory;
  private final long poolBytes;
  private final Places places;
  private final Map<ThunkRef, Kernel> kernels = new LinkedHashMap<>();
  private final ArrayFlow flow;
  private final Roles roles;
  private final MeshAxes axes;
  private final Links links;
  private final Supplier<List<LiveArray>> liveArrays;
  private final Supplier<Peak> peak;

  /**
   * An array that is live at the peak of memory.
   *
   * @param source the line that fills it, or the name of an argument
   */
  public record LiveArray(Peak.Held held, MemoryUse.Kind kind, String source) {}

  /**
   * @param poolBytes the memory that JAX gives XLA
   * @param mesh the user's mesh, slowest axis first; empty if it was not given
   */
  public Ledger(Simulation simulation, MemoryModel memory, long poolBytes, List<Mesh.Axis> mesh) {
    this.simulation = simulation;
    this.memory = memory;
    this.poolBytes = poolBytes;
    Plan plan = simulation.plan();
    places = new Places(plan);
    var model = new KernelModel(plan.module(), cluster());
    Map<ThunkRef, KernelTimes.Total> times = simulation.kernelTimes();
    ThunkRef.all(plan)
        .forEach(site -> {
          KernelTimes.Total total = times.get(site);
          if (total != null && Prices.takesTime(site.thunk())) {
            Instruction work = site.thunk().instruction();
            kernels.put(
                site,
                new Kernel(
                    site,
                    KernelKind.of(plan.module(), work),
                    places.of(site),
                    total.executions(),
                    simulation.costMicros(site),
                    total.micros(),
                    model.demand(work, site.block().computation().operandShapes(site.id()))));
          }
        });
    flow = new ArrayFlow(plan);
    roles = new Roles(plan, flow, places, kernels.values());
    axes = new MeshAxes(plan, mesh);
    links = new Links(plan, cluster());
    peak = new Lazy<>(() -> memory.liveAtPeak(Orders.AS_WRITTEN, false));
    liveArrays = new Lazy<>(() -> LiveArrays.of(this));
  }

  public Simulation simulation() {
    return simulation;
  }

  public Plan plan() {
    return simulation.plan();
  }

  public HloModule module() {
    return plan().module();
  }

  public Cluster cluster() {
    return simulation.settings().cluster();
  }

  public double stepMicros() {
    return simulation.stepMicros();
  }

  public MemoryModel memory() {
    return memory;
  }

  public long poolBytes() {
    return poolBytes;
  }

  public Places places() {
    return places;
  }

  public ArrayFlow flow() {
    return flow;
  }

  public Roles roles() {
    return roles;
  }

  public MeshAxes axes() {
    return axes;
  }

  public Links links() {
    return links;
  }

  public Peak peak() {
    return peak.get();
  }

  /** The largest first. */
  public List<LiveArray> liveArrays() {
    return liveArrays.get();
  }

  /** Block by block, callees first, and within each in the order of the schedule. */
  public Collection<Kernel> kernels() {
    return Collections.unmodifiableCollection(kernels.values());
  }

  /** Empty if the site launches no kernel on the compute stream, or does not run. */
  public Optional<Kernel> kernel(ThunkRef site) {
    return Optional.ofNullable(kernels.get(site));
  }

  /**
   * The sites that start work beside the compute stream which sends nothing, as a scan's copies do.
   */
  public Stream<ThunkRef> asyncWork() {
    return ThunkRef.all(plan())
        .filter(
            site -> site.thunk() instanceof Thunk.Start && site.thunk().communications().isEmpty());
  }

  /** The sites that communicate. */
  public Stream<ThunkRef> collectives() {
    return ThunkRef.all(plan()).filter(site -> !site.thunk().communications().isEmpty());
  }
}
