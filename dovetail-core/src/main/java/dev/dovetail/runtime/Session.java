package dev.dovetail.runtime;

import static java.util.Objects.requireNonNull;

import dev.dovetail.check.Stories;
import dev.dovetail.collective.DeviceAssignment;
import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.eval.ArrayValue;
import dev.dovetail.eval.StaleAnnotations;
import dev.dovetail.eval.Surroundings;
import dev.dovetail.eval.Value;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.plan.follow.Task;
import dev.dovetail.result.Finding;
import dev.dovetail.result.Verdict;
import dev.dovetail.runtime.transport.Fabric;
import dev.dovetail.runtime.transport.HangException;
import dev.dovetail.runtime.transport.Liveness;
import dev.dovetail.runtime.transport.Transport;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeoutException;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** An executable on a transport. Its runs follow one another, and reuse the devices' storage. */
public final class Session {
  private static final ArrayShape CLOCK = ArrayShape.of(ElementType.S64);

  private final Executable executable;
  private final Transport transport;
  private final DeviceAssignment assignment;
  private final Map<Integer, Storage> storages = new TreeMap<>();

  /** Each local device's latest result. Holding it keeps its storage for the next run. */
  private final Map<Integer, Value> latest = new ConcurrentHashMap<>();

  private final StaleAnnotations stale = new StaleAnnotations();

  public Session(Executable executable, Transport transport, DeviceAssignment assignment) {
    this.executable = executable;
    this.transport = transport;
    this.assignment = assignment;
    transport
        .localDevices(assignment)
        .forEach(device -> storages.put(device, new Storage(executable.sharing)));
  }

  /**
   * Runs the module. A device that fails stops the others, and its exception is thrown here.
   *
   * @param arguments gives a device arrays of its own, which the run may overwrite
   */
  public Outcome run(IntFunction<List<Value>> arguments, Optional<Duration> timeout) {
    return run(arguments, 1, true, timeout);
  }

  /** Runs the module so many times without a pause, and leaves the results with their devices. */
  public Outcome time(
      IntFunction<List<Value>> arguments, int executions, Optional<Duration> timeout) {
    return run(arguments, executions, false, timeout);
  }

  /** What the runs so far have found untrue in the module's annotations, on the local devices. */
  public List<String> notes() {
    return stale.notes();
  }

  private Outcome run(
      IntFunction<List<Value>> arguments,
      int executions,
      boolean collects,
      Optional<Duration> timeout) {
    var liveness = new Liveness(transport.newThreads());
    Fabric fabric =
        transport.open(
            executable.plan, assignment, liveness, () -> executable.verdict() == Verdict.SAFE);
    Map<Integer, List<Value>> given =
        storages.keySet().stream().collect(Collectors.toMap(device -> device, arguments::apply));
    var launchers = new TreeMap<Integer, Launcher>();
    var results = new ConcurrentSkipListMap<Integer, List<ArrayValue>>();
    Set<Integer> finished = ConcurrentHashMap.newKeySet();
    List<Finding> findings = null;
    try {
      long beganNanos = System.nanoTime();
      storages.forEach((device, storage) -> {
        var launcher = new Launcher(executable.plan, device, liveness, fabric);
        launchers.put(device, launcher);
        liveness.spawn(() -> {
          var interpreter = new Interpreter(executable, launcher, storage);
          DeviceGrid grid = executable.plan.grid();
          var surroundings =
              new Surroundings(grid.replicaOf(device), grid.partitionOf(device), stale);
          long ownBeganNanos = fabric.begin(beganNanos);
          for (int done = 0; done < executions; done++) {
            latest.put(device, interpreter.run(requireNonNull(given.get(device)), surroundings));
          }
          long tookNanos = System.nanoTime() - ownBeganNanos;
          finished.add(device);
          if (launcher.unawaited().isEmpty()) {
            List<ArrayValue> arrays =
                collects ? requireNonNull(latest.get(device)).leaves() : List.of();
            results.putAll(fabric.finish(device, withClock(arrays, tookNanos)));
          }
        });
      });
      findings = await(liveness, fabric, launchers, finished, timeout);
      return !findings.isEmpty()
          ? new Outcome.Stopped(findings)
          : new Outcome.Finished(
              results.values().stream()
                  .map(arrays -> arrays.subList(0, arrays.size() - 1))
                  .toList(),
              results.values().stream()
                      .mapToLong(arrays -> arrays.getLast().longAt(0))
                      .max()
                      .orElse(0)
                  / 1e9);
    } finally {
      liveness.stop();
      if (findings == null || !findings.isEmpty()) {
        fabric.abandon(findings == null);
      }
    }
  }

  /** The arrays, row-major, and last the nanoseconds that they took. */
  private static List<ArrayValue> withClock(List<ArrayValue> arrays, long tookNanos) {
    ArrayValue clock = ArrayValue.of(CLOCK, MemorySegment.ofArray(new long[] {tookNanos}));
    return Stream.concat(
            arrays.stream().map(array -> array.withLayoutOf(array.shape().withoutLayout())),
            Stream.of(clock))
        .toList();
  }

  private static List<Finding> await(
      Liveness liveness,
      Fabric fabric,
      Map<Integer, Launcher> launchers,
      Set<Integer> finished,
      Optional<Duration> timeout) {
    var stories = new Stories();
    Supplier<List<Task>> heads =
        () -> launchers.values().stream().flatMap(Launcher::heads).toList();
    try {
      switch (liveness.awaitRest(timeout).orElse(null)) {
        case null -> {}
        case HangException hang -> {
          return List.of(hang.finding());
        }
        case RuntimeException failure -> throw failure;
        case Error failure -> throw failure;
        case Throwable other -> throw new IllegalStateException(other);
      }
    } catch (TimeoutException e) {
      return List.of(fabric.whileStill(() -> stories.timedOut(heads.get(), timeout.orElseThrow())));
    }
    var findings = new ArrayList<Finding>();
    if (!heads.get().isEmpty()) {
      findings.add(
          stories.stuck(
              heads.get(),
              device ->
                  finished.contains(device) && requireNonNull(launchers.get(device)).isIdle()));
    }
    List<Task> unawaited =
        finished.stream()
            .sorted()
            .flatMap(device -> requireNonNull(launchers.get(device)).unawaited().stream())
            .toList();
    if (!unawaited.isEmpty()) {
      findings.add(stories.startsWithoutDone(unawaited));
    }
    return findings;
  }
}
