package dev.dovetail.plan.follow;

import static java.util.Objects.requireNonNull;

import dev.dovetail.plan.Step;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Steps all devices through their traces. Nothing is buffered: work at the head of a stream ends
 * only when each peer has the matching work at the head of its own.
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
    default double micros(Operation operation) {
      return 0;
    }

    /** A task begins, with these others in flight on its device. */
    default void issued(Task task, List<Task> inFlight) {}

    default void awaited(Task task, double waitedMicros) {}

    default void mismatched(Task first, Task second) {}

    /** Two tasks meet that are not the same issue in their traces. */
    default void matchedAcross(Task first, Task second) {}

    default void doneWithoutStart(int device, Event.AwaitCarried done) {}

    default void neverLeaves(int device, Event.Endless loop) {}

    /** Totals that grow as the run goes, and so must grow across skipped rounds. */
    default double[] totals() {
      return new double[0];
    }
  }

  public Machine(List<List<Event>> traces, Observer observer) {
    this.observer = observer;
    channels = new Channels(observer);
    devices =
        IntStream.range(0, traces.size()).mapToObj(id -> new Device(id, traces.get(id))).toList();
  }

  public List<Device> devices() {
    return devices;
  }

  /** Runs until nothing more can happen. */
  public Ending run() {
    var steadyState = new SteadyState(devices, observer.totals());
    parked.addAll(devices);
    while (!parked.isEmpty() && !clashed) {
      if (events > MAX_EVENTS) {
        return Ending.TOO_LONG;
      }
      events += steadyState.skipIfRepeating(parked.size(), events > MAX_EVENTS / 10);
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
      events++;
      if (level.next < level.loop.body().size()) {
        if (!perform(
            device,
            level.loop.body().get(level.next),
            level.loop.firstIteration() + level.iteration)) {
          return false;
        }
        level.next++;
      } else if (level.iteration + 1 == level.loop.count()) {
        device.stack.removeLast();
      } else if (device.mayRepeat) {
        device.mayRepeat = false;
        level.iteration++;
        level.next = 0;
      } else {
        return true;
      }
    }
    return false;
  }

  private boolean perform(Device device, Event event, long iteration) {
    switch (event) {
      case Event.Work(double micros) -> {
        device.nowMicros += micros;
        device.computeMicros += micros;
      }
      case Event.Repeat loop -> device.stack.add(new Device.Level(loop));
      case Event.Endless loop -> {
        observer.neverLeaves(device.id, loop);
        clashed = true;
      }
      case Event.Issue issue ->
          issue(device, new Task(device.id, issue, iteration, device.nowMicros));
      case Event.Await await -> {
        return await(device, task -> task.issue.operation().equals(await.operation()));
      }
      case Event.AwaitCarried done -> {
        Predicate<Task> carried =
            task ->
                Step.carries(
                    task.issue.operation().block().step(task.issue.operation().id()),
                    done.block().step(done.id()));
        if (device.inFlight.stream().noneMatch(carried)) {
          observer.doneWithoutStart(device.id, done);
          clashed = true;
        }
        return await(device, carried);
      }
    }
    return true;
  }

  private void issue(Device device, Task task) {
    if (!task.issue.guesses().isEmpty()) {
      task.guessedIn =
          device.stack.stream()
              .skip(1)
              .limit(task.issue.guesses().getLast().loopDepth())
              .map(level -> level.loop.firstIteration() + level.iteration)
              .toList();
    }
    observer.issued(task, device.inFlight);
    clashed |= !channels.post(task);
    device.inFlight.add(task);
    ArrayDeque<Task> stream =
        device.streams.computeIfAbsent(task.issue.stream(), _ -> new ArrayDeque<>());
    stream.add(task);
    if (stream.size() == 1) {
      arrivals.add(task);
    }
  }

  private boolean await(Device device, Predicate<Task> wanted) {
    for (int i = 0; i < device.inFlight.size(); i++) {
      Task task = device.inFlight.get(i);
      if (wanted.test(task)) {
        if (task.ended) {
          device.inFlight.remove(i);
          observer.awaited(task, Math.max(0, task.endsAt - device.nowMicros));
          device.nowMicros = Math.max(device.nowMicros, task.endsAt);
        }
        return task.ended;
      }
    }
    return false;
  }

  /** A task has reached the head of its stream. */
  private void arrive(Task task) {
    task.readyAt =
        Math.max(
            task.readyAt,
            devices.get(task.device).streamFreeAt.getOrDefault(task.issue.stream(), 0.0));
    if (task.meetings.isEmpty()) {
      task.endsAt =
          task.readyAt
              + (task.issue.operation().communication().isEmpty()
                  ? observer.micros(task.issue.operation())
                  : 0);
      end(task);
    }
    for (Meeting meeting : task.meetings) {
      if (meeting.arrive(task)) {
        double endsAt =
            meeting.present.stream().mapToDouble(member -> member.readyAt).max().orElseThrow()
                + Math.max(
                    observer.micros(task.issue.operation()),
                    observer.micros(meeting.present.getFirst().issue.operation()));
        for (Task member : meeting.present) {
          member.endsAt = Math.max(member.endsAt, endsAt);
          if (--member.unmet == 0) {
            end(member);
          }
        }
      }
    }
  }

  private void end(Task task) {
    Device device = devices.get(task.device);
    task.ended = true;
    device.streamFreeAt.put(task.issue.stream(), task.endsAt);
    ArrayDeque<Task> stream = requireNonNull(device.streams.get(task.issue.stream()));
    stream.remove();
    if (!stream.isEmpty()) {
      arrivals.add(stream.getFirst());
    }
    runnable.add(device);
  }
}
