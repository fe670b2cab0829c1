package dev.dovetail.runtime;

import static java.util.Objects.requireNonNull;

import dev.dovetail.collective.DeviceAssignment;
import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.cost.TableEntry;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.eval.Value;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.Finding;
import dev.dovetail.runtime.transport.Transport;
import dev.dovetail.util.Units;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Times the module of a table entry. Every rank must repeat it equally often, so the counts follow
 * from its size alone.
 */
public final class Stopwatch {
  private static final int BATCHES = 5;
  private static final long BATCH_BYTES = 8 << 20;
  private static final int MOST_IN_A_BATCH = 100;

  /** Enough executions for Java to have compiled the path of a collective. */
  private static final int COMPILING_BATCHES = 30;

  private final Transport transport;
  private final Optional<Duration> timeout;
  private final Set<Opcode> compiled = EnumSet.noneOf(Opcode.class);

  public Stopwatch(Transport transport, Optional<Duration> timeout) {
    this.transport = transport;
    this.timeout = timeout;
  }

  /** The entry with the throughput of its median batch, after those that warm it up. */
  public TableEntry time(TableEntry entry) {
    var grid = new DeviceGrid(1, transport.deviceCount().orElse(entry.deviceCount()));
    DeviceAssignment assignment = DeviceAssignment.identity(grid);
    HloModule module = Keys.NUM_PARTITIONS.set(entry.toModule(), (long) grid.deviceCount());
    List<Integer> local = transport.localDevices(assignment);
    Executable executable =
        transport.together(() -> new Executable(Plan.of(module, grid, 1), local.size()));
    Map<Integer, List<Value>> arguments =
        local.stream()
            .collect(Collectors.toMap(device -> device, _ -> Arguments.zeros(executable.plan)));
    var session = new Session(executable, transport, assignment);
    int executions = Math.clamp(BATCH_BYTES / Math.max(1, entry.bytes()), 1, MOST_IN_A_BATCH);
    // Until a small entry has come, Java is still compiling its start-up code on the same cores.
    int warmUps =
        executions == MOST_IN_A_BATCH && compiled.add(entry.opcode())
            ? COMPILING_BATCHES
            : compiled.isEmpty() ? BATCHES : 1;
    var batches = new ArrayList<Outcome.Finished>();
    for (int batch = 0; batch < warmUps + BATCHES; batch++) {
      switch (session.time(device -> requireNonNull(arguments.get(device)), executions, timeout)) {
        case Outcome.Finished finished -> batches.add(finished);
        case Outcome.Stopped(List<Finding> findings) ->
            throw new InvalidInputException(
                Position.NONE, "in " + describe(entry) + ": " + findings.getFirst().message());
      }
    }
    double seconds =
        batches.stream()
                .skip(warmUps)
                .mapToDouble(Outcome.Finished::seconds)
                .sorted()
                .toArray()[BATCHES / 2]
            / executions;
    return new TableEntry(
        entry.opcode(),
        entry.result(),
        entry.groups(),
        entry.pairs(),
        Math.max(1, Math.round((double) entry.bytes() / seconds)));
  }

  public static String describe(TableEntry entry) {
    return entry.opcode().text()
        + " of "
        + Units.bytes(entry.bytes())
        + (entry.pairs().isEmpty()
            ? " in groups of " + entry.groups().uniformSize().orElseThrow()
            : " over " + Units.count(entry.pairs().size(), "pair"));
  }
}
