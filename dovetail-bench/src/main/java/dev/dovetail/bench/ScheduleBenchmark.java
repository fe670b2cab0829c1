package dev.dovetail.bench;

import dev.dovetail.Dovetail;
import dev.dovetail.Effort;
import dev.dovetail.Options;
import dev.dovetail.cost.Cluster;
import dev.dovetail.cost.Estimator;
import dev.dovetail.cost.Profile;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.model.CostSettings;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.JobSize;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.Schedule;
import dev.dovetail.schedule.Budget;
import dev.dovetail.schedule.MemoryLimit;
import dev.dovetail.schedule.OrderRules;
import dev.dovetail.schedule.Scheduler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalInt;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** A quick schedule of a parsed module. The profile is the {@code .pbtxt} file beside it. */
@SuppressWarnings("NullAway.Init") // JMH calls the setup.
public class ScheduleBenchmark extends Timed {
  @Param("examples/fsdp-32.hlo.gz")
  public String module = "";

  private HloModule parsed;
  private Options options;
  private Plan plan;
  private Prices prices;
  private MemoryModel memory;
  private long peakBytes;

  @Setup
  public void read() throws IOException {
    Path file = Path.of(module).toAbsolutePath();
    parsed = Dovetail.read(file);
    Path named =
        file.resolveSibling(String.valueOf(file.getFileName()).replaceFirst("\\..*", ".pbtxt"));
    Profile profile =
        Profile.read(Files.exists(named) ? named : file.resolveSibling("costs.pbtxt"));
    options = Options.defaults().withProfile(profile).withEffort(Effort.QUICK);
    plan =
        Plan.of(parsed, JobSize.of(parsed, OptionalInt.empty(), OptionalInt.empty(), _ -> {}), 1);
    prices =
        Prices.of(
            plan,
            new CostSettings(
                Cluster.named("h100"),
                Optional.empty(),
                Optional.of(profile),
                Optional.empty(),
                Estimator.MODEL,
                true));
    memory = MemoryModel.of(parsed);
    peakBytes = memory.peakBytes();
  }

  /** What {@code scheduler_seconds} covers, with 3% more memory than the given order needs. */
  @Benchmark
  public Optional<Scheduler.Outcome> search() {
    return new Scheduler(
            new OrderRules(plan, memory.flow(), true, Integer.MAX_VALUE),
            prices,
            memory,
            MemoryLimit.stated(peakBytes + peakBytes / 33, peakBytes))
        .run(Budget.QUICK, peakBytes);
  }

  /** The search, with the planning, pricing and figures around it. */
  @Benchmark
  public Schedule whole() {
    return Dovetail.schedule(parsed, options);
  }
}
