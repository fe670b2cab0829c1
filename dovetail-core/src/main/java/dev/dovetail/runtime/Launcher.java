package dev.dovetail.runtime;

import dev.dovetail.check.Stories;
import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.eval.ArrayValue;
import dev.dovetail.eval.DeviceIds;
import dev.dovetail.eval.Value;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Step;
import dev.dovetail.plan.follow.Event;
import dev.dovetail.plan.follow.Operation;
import dev.dovetail.plan.follow.Task;
import dev.dovetail.runtime.transport.Activity;
import dev.dovetail.runtime.transport.Appointment;
import dev.dovetail.runtime.transport.Fabric;
import dev.dovetail.runtime.transport.Group;
import dev.dovetail.runtime.transport.HangException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Starts one device's work on its streams, and waits for it. Only the compute stream's thread
 * launches.
 */
final class Launcher {
  private final Executable executable;
  private final int device;
  private final DeviceIds ids;
  private final Activity activity;
  private final Fabric fabric;
  private final Map<Integer, WorkQueue> streams = new ConcurrentHashMap<>();
  private final Map<Operation, Long> executions = new HashMap<>();
  private final List<Flight> inFlight = new ArrayList<>();
  private final Set<Task> meeting = ConcurrentHashMap.newKeySet();

  /** Work whose done has not been passed. */
  private record Flight(
      Step start, List<Task> tasks, List<ArrayValue> result, Activity.Gate ended) {}

  Launcher(Executable executable, int device, Activity activity, Fabric fabric) {
    this.executable = executable;
    this.device = device;
    this.activity = activity;
    this.fabric = fabric;
    DeviceGrid grid = executable.plan.grid();
    ids = new DeviceIds(grid.replicaOf(device), grid.partitionOf(device));
  }

  DeviceIds ids() {
    return ids;
  }

  void launch(Action action, List<Value> operands, List<ArrayValue> result, long iteration) {
    var tasks = new ArrayList<Task>(1);
    var appointments = new HashMap<String, Appointment>(2);
    for (Event.Issue issue : action.issues()) {
      long execution = executions.merge(issue.operation(), 1L, Long::sum) - 1;
      var task =
          new Task(
              device,
              new Event.Issue(issue.operation(), issue.stream(), execution, List.of()),
              iteration);
      tasks.add(task);
      appointments.put(
          issue.operation().communication().orElseThrow().operation().name(),
          new Watched(task, fabric.post(task)));
    }
    var setting =
        new Work.Setting(
            executable.evaluator,
            ids,
            name -> take(appointments, name, action.step().instruction()));
    Activity.Gate ended = activity.newGate();
    Runnable work =
        () -> {
          action.work().orElseThrow().run(operands, result, setting);
          ended.open();
        };
    if (action.step() instanceof Step.Start) {
      inFlight.add(new Flight(action.step(), tasks, result, ended));
    }
    if (action.stream() == Event.COMPUTE_STREAM) {
      work.run();
    } else {
      streams.computeIfAbsent(action.stream(), _ -> new WorkQueue(activity)).add(work);
    }
  }

  /** Waits for the start of a done: its own or, across a loop's boundary, the oldest like one. */
  void await(Block block, int id, Step.Done done) {
    for (int i = 0; i < inFlight.size(); i++) {
      Step start = inFlight.get(i).start;
      if (done.startId() >= 0
          ? start.instruction().equals(block.step(done.startId()).instruction())
          : Step.carries(start, done)) {
        inFlight.remove(i).ended.await();
        return;
      }
    }
    throw new HangException(new Stories().doneWithoutStart(executable.plan, block, id, device));
  }

  /** The tasks that are at the head of a stream, in the order of the streams. */
  Stream<Task> heads() {
    return meeting.stream().sorted(Comparator.comparingInt(task -> task.issue.stream()));
  }

  /** Whether an array is the result of work whose done has not been passed. */
  boolean isFilling(ArrayValue array) {
    return inFlight.stream().anyMatch(flight -> flight.result.contains(array));
  }

  boolean isIdle() {
    return streams.values().stream().allMatch(WorkQueue::isEmpty);
  }

  /** The oldest communication that has had no done. */
  Optional<Task> unawaited() {
    return inFlight.stream().flatMap(flight -> flight.tasks.stream()).findFirst();
  }

  private static Appointment take(
      Map<String, Appointment> appointments, String name, Instruction within) {
    Appointment appointment = appointments.remove(name);
    if (appointment == null) {
      throw new InvalidInputException(
          within.position(), within + " performs " + name + " more than once, which cannot be run");
    }
    return appointment;
  }

  /** Notes the time that a task spends at the head of its stream, for the story of a hang. */
  private final class Watched implements Appointment {
    private final Task task;
    private final Appointment appointment;

    Watched(Task task, Appointment appointment) {
      this.task = task;
      this.appointment = appointment;
    }

    @Override
    public boolean inGroup(Consumer<Group> work) {
      return watching(() -> appointment.inGroup(work));
    }

    @Override
    public boolean transfer(List<MemorySegment> outgoing, List<MemorySegment> incoming) {
      return watching(() -> appointment.transfer(outgoing, incoming));
    }

    private boolean watching(BooleanSupplier wait) {
      meeting.add(task);
      boolean outcome = wait.getAsBoolean();
      meeting.remove(task);
      return outcome;
    }
  }
}
