package dev.dovetail.runtime;

import dev.dovetail.check.Stories;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.eval.ArrayValue;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import dev.dovetail.plan.follow.Event;
import dev.dovetail.plan.follow.Operation;
import dev.dovetail.plan.follow.Task;
import dev.dovetail.runtime.transport.Appointment;
import dev.dovetail.runtime.transport.Fabric;
import dev.dovetail.runtime.transport.Group;
import dev.dovetail.runtime.transport.HangException;
import dev.dovetail.runtime.transport.Liveness;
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

/** One device's streams, and its work in flight. Only the device's host thread issues. */
final class Launcher {
  private final Plan plan;
  private final int device;
  private final Liveness liveness;
  private final Fabric fabric;
  private final Map<Integer, StreamQueue> streams = new ConcurrentHashMap<>();
  private final Map<Operation, Long> executions = new HashMap<>();
  private final List<Flight> inFlight = new ArrayList<>();
  private final Set<Task> meeting = ConcurrentHashMap.newKeySet();

  /**
   * One execution of a start or a collective.
   *
   * @param appointments those not yet kept
   * @param result the arrays that it fills, once its stream has chosen them
   */
  record Flight(
      Thunk thunk,
      List<Task> tasks,
      Map<String, Appointment> appointments,
      List<ArrayValue> result,
      Liveness.Latch ended) {
    Appointment appointment(String operation) {
      Appointment appointment = appointments.remove(operation);
      if (appointment == null) {
        throw new InvalidInputException(
            thunk.instruction().position(),
            thunk.instruction()
                + " performs "
                + operation
                + " more than once, which cannot be run");
      }
      return appointment;
    }
  }

  Launcher(Plan plan, int device, Liveness liveness, Fabric fabric) {
    this.plan = plan;
    this.device = device;
    this.liveness = liveness;
    this.fabric = fabric;
  }

  /** Queues work on a stream. The compute stream, which the caller plays, does it at once. */
  void enqueue(int stream, Runnable work) {
    if (stream == Event.COMPUTE_STREAM) {
      work.run();
    } else {
      streams.computeIfAbsent(stream, _ -> new StreamQueue(liveness)).add(work);
    }
  }

  /** Makes a stream wait for all that another has been given so far. */
  void follow(int stream, int leader) {
    if (leader != Event.COMPUTE_STREAM && leader != stream) {
      Liveness.Latch reached = liveness.newGate();
      enqueue(leader, reached::open);
      enqueue(stream, reached::await);
    }
  }

  /** Gives some work's communications their places in the order. */
  Flight post(Action.Launch launch, int stream, long iteration) {
    var flight =
        new Flight(
            launch.thunk(),
            new ArrayList<>(1),
            new HashMap<>(2),
            new ArrayList<>(1),
            liveness.newGate());
    for (Operation operation : launch.operations()) {
      long execution = executions.merge(operation, 1L, Long::sum) - 1;
      var task = new Task(device, new Event.Issue(operation, stream, execution), iteration);
      flight.tasks.add(task);
      flight.appointments.put(
          operation.communication().orElseThrow().operation().name(),
          new Watched(task, fabric.post(task)));
    }
    if (launch.thunk() instanceof Thunk.Start) {
      inFlight.add(flight);
    }
    return flight;
  }

  /** Takes the start of a done: its own or, across a loop's boundary, the oldest like one. */
  Flight startOf(Block block, int id, Thunk.Done done) {
    for (int i = 0; i < inFlight.size(); i++) {
      Thunk start = inFlight.get(i).thunk;
      if (done.startId() >= 0
          ? start.instruction().equals(block.thunk(done.startId()).instruction())
          : Thunk.carries(start, done)) {
        return inFlight.remove(i);
      }
    }
    throw new HangException(new Stories().doneWithoutStart(plan, block, id, device));
  }

  /** The tasks that are at the head of a stream, in the order of the streams. */
  Stream<Task> heads() {
    return meeting.stream().sorted(Comparator.comparingInt(task -> task.issue.stream()));
  }

  boolean isIdle() {
    return streams.values().stream().allMatch(StreamQueue::isEmpty);
  }

  /** The oldest communication that has had no done. */
  Optional<Task> unawaited() {
    return inFlight.stream().flatMap(flight -> flight.tasks.stream()).findFirst();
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
