package dev.dovetail.plan.follow;

import static java.util.Objects.requireNonNull;

import dev.dovetail.plan.Thunk;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Walks all devices through their itineraries. Nothing is buffered: work at the head of a stream
 * ends only when each peer has the matching work at the head of its own.
 *
 * <p>An operation that can end stays able to, so the outcome is the same in every interleaving and
 * one run decides it. The run goes in rounds of one loop iteration, so that a steady state shows as
 * a repeated round and can be skipped.
 */
public final class Machine {
  private static final long MAX_EVENTS = 50_000_000;

  private final List<Device> devices;
  private final Observer observer;
  private final Channels channels;
  private final Deque<Task> arrivals = new ArrayDeque<>();
  private final Deque<Device> runnable = new ArrayDeque<>();
  private final List<Device> parked = new ArrayList<>();
  private final Map<Integer, Device> byId = new HashMap<>();
  private Optional<Task> heldUp = Optional.empty();
  private long events;
  private boolean clashed;

  /** Why a run ended. */
  public enum Ending {
    AT_REST,
    CLASH,
    TOO_LONG
  }

  /** Told what happens. */
  public interface Observer {
    /** A task is issued while an earlier one of its device may still be running. */
    default void beside(Task earlier, Task task) {}

    default void mismatched(Task first, Task second) {}

    /** Two tasks have the same position on a channel. Tasks just like the first are left out. */
    default void matched(Task first, Task second) {}

    /** A done waits for a start that a loop has carried to it. */
    default void awaitsCarried(Task start, Event.AwaitCarried done) {}

    default void doneWithoutStart(int device, Event.AwaitCarried done) {}

    default void neverLeaves(int device, Event.Endless loop) {}
  }

  public Machine(Itineraries itineraries, Observer observer) {
    this.observer = observer;
    channels = new Channels(new Seating(itineraries.symmetry()), observer);
    devices =
        Arrays.stream(itineraries.symmetry().followed())
            .mapToObj(id -> new Device(id, itineraries.of(id)))
            .toList();
    devices.forEach(device -> byId.put(device.id, device));
  }

  /** The followed devices. */
  public List<Device> devices() {
    return devices;
  }

  /** The followed device with an id. */
  public Device device(int id) {
    return requireNonNull(byId.get(id));
  }

  /**
   * An async call at which the run would have stopped, if its loops and conditionals kept the
   * device from issuing what follows.
   */
  public Optional<Task> heldUp() {
    return heldUp;
  }

  /** Runs until nothing more can happen. */
  public Ending run() {
    Ending ending = runRounds();
    heldUp =
        devices.stream()
            .filter(device -> !device.hasFinished())
            .map(device -> device.stack.getLast().call)
            .filter(call -> call != null && call.decides())
            .map(call -> requireNonNull(call).task())
            .findFirst();
    return ending == Ending.AT_REST && heldUp.isPresent() ? runRounds() : ending;
  }

  private Ending runRounds() {
    var steadyState = new SteadyState(devices);
    parked.addAll(devices);
    while (!parked.isEmpty() && !clashed) {
      if (events > MAX_EVENTS) {
        return Ending.TOO_LONG;
      }
      events += steadyState.skipIfRepeating(parked.size());
      parked.forEach(device -> device.mayRepeat = true);
      runnable.addAll(parked);
      var waiting = new LinkedHashSet<Device>();
      while (!clashed && (!runnable.isEmpty() || !arrivals.isEmpty())) {
        if (!arrivals.isEmpty()) {
          arrive(arrivals.remove());
        } else if (advance(runnable.getFirst())) {
          waiting.add(runnable.remove());
        } else {
          runnable.remove();
        }
      }
      parked.clear();
      parked.addAll(waiting);
    }
    return clashed ? Ending.CLASH : Ending.AT_REST;
  }

  /** Runs a device until it waits or ends; true if it only waits for the next round. */
  private boolean advance(Device device) {
    while (!device.hasFinished() && !clashed) {
      Device.Level level = device.stack.getLast();
      Device.Call call = level.call;
      events++;
      if (call != null
          && call.decides()
          && heldUp.isEmpty()
          && !device.queue(call.stream()).isEmpty()) {
        return false;
      }
      if (level.next < level.events.size()) {
        if (!perform(device, level.events.get(level.next), call)) {
          return false;
        }
        level.next++;
      } else if (level.pass + 1 == level.passes()) {
        device.stack.removeLast();
        if (call != null && level.loop == null) {
          device.inFlight.add(call.task());
          enqueue(device, call.task());
        }
      } else if (device.mayRepeat) {
        device.mayRepeat = false;
        level.pass++;
        level.next = 0;
      } else {
        return true;
      }
    }
    return false;
  }

  private boolean perform(Device device, Event event, Device.@Nullable Call call) {
    switch (event) {
      case Event.Run _, Event.Enter _ -> {}
      case Event.Repeat loop -> device.stack.add(new Device.Level(loop.body(), loop, call));
      case Event.Endless loop -> {
        observer.neverLeaves(device.id, loop);
        clashed = true;
      }
      case Event.Issue issue -> issue(device, task(device, issue, call), call);
      case Event.Spawn spawn -> spawn(device, spawn, call);
      case Event.Await await -> {
        return await(device, call, task -> task.issue.operation().equals(await.operation()));
      }
      case Event.AwaitCarried done -> {
        Predicate<Task> carried =
            task ->
                Thunk.carries(
                    task.issue.operation().block().thunk(task.issue.operation().id()),
                    done.block().thunk(done.id()));
        Optional<Task> start = device.inFlight.stream().filter(carried).findFirst();
        start.ifPresentOrElse(
            task -> observer.awaitsCarried(task, done),
            () -> observer.doneWithoutStart(device.id, done));
        clashed |= start.isEmpty();
        return await(device, call, carried);
      }
    }
    return true;
  }

  /** In an async call, a task is on the call's stream or first waits for all that is. */
  private static Task task(Device device, Event.Issue issue, Device.@Nullable Call call) {
    long[] iterations = device.iterations();
    var task =
        new Task(
            device.id,
            call != null && issue.stream() == Event.COMPUTE_STREAM
                ? new Event.Issue(
                    issue.operation(), call.stream(), issue.execution(), issue.context())
                : issue,
            iterations.length == 0 ? -1 : iterations[iterations.length - 1]);
    task.iterations = iterations;
    task.after = call == null ? null : device.queue(call.stream()).peekLast();
    return task;
  }

  private void issue(Device device, Task task, Device.@Nullable Call call) {
    for (Task other : device.inFlight) {
      observer.beside(other, task);
      other.within.values().forEach(inner -> observer.beside(inner, task));
    }
    for (Device.Call around = call; around != null; around = around.outer()) {
      around.task().within.putIfAbsent(task.issue.operation(), task);
    }
    clashed |= !channels.post(task);
    device.inFlight.add(task);
    enqueue(device, task);
  }

  /** The call's own task is queued after its program, and so ends with it. */
  private void spawn(Device device, Event.Spawn spawn, Device.@Nullable Call outer) {
    Task task = task(device, spawn.call(), outer);
    task.within = new LinkedHashMap<>();
    var call = new Device.Call(task, spawn.decides(), outer);
    holdBack(device, call, task.after);
    device.stack.add(new Device.Level(spawn.program(), null, call));
  }

  /** Makes a call's stream wait for a task, while the device goes on issuing. */
  private void holdBack(Device device, Device.Call call, @Nullable Task awaited) {
    if (awaited != null && !awaited.ended) {
      var fence = new Task(device.id, call.task().issue, call.task().iteration);
      fence.after = awaited;
      enqueue(device, fence);
    }
  }

  private void enqueue(Device device, Task task) {
    ArrayDeque<Task> queue = device.queue(task.issue.stream());
    queue.add(task);
    if (queue.size() == 1) {
      arrivals.add(task);
    }
  }

  private boolean await(Device device, Device.@Nullable Call call, Predicate<Task> wanted) {
    for (int i = 0; i < device.inFlight.size(); i++) {
      Task task = device.inFlight.get(i);
      if (wanted.test(task)) {
        if (call != null) {
          holdBack(device, call, device.inFlight.remove(i));
          return true;
        }
        if (task.ended) {
          device.inFlight.remove(i);
        }
        return task.ended;
      }
    }
    return false;
  }

  /** A task has reached the head of its stream. */
  private void arrive(Task task) {
    if (task.after != null && !task.after.ended) {
      task.after.held.add(task);
      return;
    }
    task.after = null;
    if (task.meetings.isEmpty()) {
      end(task);
    }
    for (Meeting meeting : task.meetings) {
      if (meeting.arrive(task)) {
        for (Task member : meeting.present) {
          if (--member.unmet == 0) {
            end(member);
          }
        }
      }
    }
  }

  private void end(Task task) {
    Device device = device(task.device);
    task.ended = true;

    ArrayDeque<Task> stream = requireNonNull(device.streams.get(task.issue.stream()));
    stream.remove();
    if (!stream.isEmpty()) {
      arrivals.add(stream.getFirst());
    }
    arrivals.addAll(task.held);
    runnable.add(device);
  }
}
