package dev.dovetail.simulate;

import static java.util.Objects.requireNonNull;

import dev.dovetail.model.Load;
import dev.dovetail.plan.Streams;
import dev.dovetail.plan.follow.Event;
import dev.dovetail.plan.follow.Seating;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Runs devices' commands against a clock. Every time that Dovetail shows comes from here.
 *
 * <p>Each stream runs its tasks in order. Nothing is buffered: a transfer begins when it is at the
 * head of a stream on every device that takes part. What runs together on a device goes at the pace
 * that {@link Load#stretch} gives, which holds until something begins or ends there. So time moves
 * from one end to the next, and {@link SteadyState} skips the iterations of long loops.
 */
final class Simulator {
  /** Past this many commands, a program is taken never to settle. */
  private static final long MAX_COMMANDS = 200_000_000;

  /** A loop with fewer iterations left is not worth watching for a steady state. */
  private static final int LEAST_TO_SKIP = 6;

  private final int communicationStreams;
  private final Seating seating;
  private final List<Device> devices;
  private final PriorityQueue<Due> agenda = new PriorityQueue<>();
  private final ArrayDeque<Task> atHead = new ArrayDeque<>();
  private final ArrayDeque<Strand> runnable = new ArrayDeque<>();
  private final Map<Slot, Progress> meetings = new HashMap<>();
  private final List<Load> loads = new ArrayList<>();
  private double nowMicros;
  private long serial;
  private long commands;

  /** The end of some work, or of a pause. Those at the same time go in the order of their entry. */
  private record Due(
      double micros, long ticket, @Nullable Progress progress, @Nullable Strand strand)
      implements Comparable<Due> {
    @Override
    public int compareTo(Due other) {
      return micros != other.micros
          ? Double.compare(micros, other.micros)
          : Long.compare(ticket, other.ticket);
    }
  }

  private record Slot(Seating.Channel channel, long position) {}

  private Simulator(Streams streams, Seating seating, List<Device> devices) {
    communicationStreams = streams.communicationCount();
    this.seating = seating;
    this.devices = devices;
  }

  /**
   * Runs one device of each cohort, with an observer for each id. Empty unless all reach the end.
   */
  static Optional<List<Run>> run(Streams streams, Fleet fleet, IntFunction<Observer> observers) {
    List<Device> devices =
        fleet.cohorts().stream()
            .map(cohort ->
                new Device(
                    cohort.device(),
                    cohort.program(),
                    streams.count(),
                    observers.apply(cohort.device())))
            .toList();
    new Simulator(streams, new Seating(fleet.symmetry()), devices).runToRest();
    return devices.stream().allMatch(Device::hasFinished)
        ? Optional.of(devices.stream().map(Device::run).toList())
        : Optional.empty();
  }

  /** Runs a program that meets nobody, and so cannot hang. */
  static Run runAlone(Streams streams, List<Command> program, Observer observer) {
    var device = new Device(0, program, streams.count(), observer);
    new Simulator(streams, new Seating(), List.of(device)).runToRest();
    return device.run();
  }

  private void runToRest() {
    devices.forEach(device -> runnable.add(device.strands.getFirst()));
    while (commands < MAX_COMMANDS) {
      if (!atHead.isEmpty()) {
        arrive(atHead.remove());
      } else if (!runnable.isEmpty()) {
        advance(runnable.remove());
      } else if (!agenda.isEmpty()) {
        attend(agenda.remove());
      } else {
        return;
      }
    }
  }

  private void attend(Due due) {
    if (due.progress != null && due.progress.ticket == due.ticket) {
      nowMicros = due.micros;
      finish(due.progress);
    } else if (due.strand != null && due.strand.ticket == due.ticket) {
      nowMicros = due.micros;
      Strand.Level level = due.strand.stack.getLast();
      level.watch = level.watch == null ? new SteadyState(this, due.strand.device) : level.watch;
      if (!level.watch.skips(requireNonNull(level.loop).loop(), nowMicros)) {
        due.strand.ticket = 0;
        runnable.add(due.strand);
      }
    }
  }

  /** Performs a strand's commands until it waits, pauses or ends. */
  private void advance(Strand strand) {
    while (strand.awaited == null) {
      commands++;
      Strand.Level level = strand.stack.getLast();
      if (level.next < level.body.size()) {
        perform(strand, level);
      } else if (level.iterationsLeft() > 0) {
        level.iteration++;
        level.next = 0;
        if (level.iterationsLeft() >= LEAST_TO_SKIP) {
          // All else that happens at this moment comes first, so that the state is whole.
          pause(strand, nowMicros);
          return;
        }
      } else if (strand.stack.size() > 1) {
        strand.stack.removeLast();
      } else {
        if (strand.call == null) {
          strand.device.endMicros = nowMicros;
        } else {
          strand.device.strands.remove(strand);
          end(strand.call);
        }
        return;
      }
    }
  }

  private void perform(Strand strand, Strand.Level level) {
    Device device = strand.device;
    Command command = level.body.get(level.next++);
    switch (command) {
      case Command.Run(Site site, double micros, Load load) -> {
        Task task = task(strand, command, site, Command.OWN_STREAM, micros, load);
        join(task, new Progress(1));
        await(strand, task);
        arrive(task);
      }
      case Command.Issue(Site site, int stream, double micros, Load load, Event.Issue meeting) -> {
        List<Seating.Place> places = meeting == null ? List.of() : seating.take(device.id, meeting);
        // A device that has no part in a transfer passes it at once.
        Task task =
            task(
                strand,
                command,
                site,
                stream,
                meeting != null && places.isEmpty() ? 0 : micros,
                load);
        seat(task, places);
        queue(strand, task);
      }
      case Command.Spawn(Site site, int stream, _) ->
          queue(strand, task(strand, command, site, stream, 0, Load.NONE));
      case Command.Await(Site start) -> await(strand, strand.take(start));
      case Command.AwaitCarried(Site done) -> await(strand, strand.takeCarried(done));
      case Command.Drain _ -> {
        Task moving = strand.call == null ? movingCommunication(device) : null;
        if (moving != null) {
          level.next--;
          await(strand, moving);
        }
      }
      case Command.Restart _ -> {
        device.originMicros = nowMicros;
        device.busyMicros = 0;
        device.waits.clear();
        device.observer.restarted(nowMicros);
      }
      case Command.Repeat loop -> {
        if (loop.count() > 0 && !loop.body().isEmpty()) {
          strand.stack.add(new Strand.Level(loop, loop.body()));
        }
      }
    }
  }

  private Task task(
      Strand strand, Command command, Site site, int stream, double micros, Load load) {
    if (strand.call == null) {
      strand.device.observer.reached(site, nowMicros);
    }
    var task = new Task(strand.device, command, site, stream, micros, load, ++serial);
    task.issuedMicros = nowMicros;
    return task;
  }

  private void seat(Task task, List<Seating.Place> places) {
    if (places.isEmpty()) {
      join(task, new Progress(1));
    }
    for (Seating.Place place : places) {
      var slot = new Slot(place.channel(), place.position());
      Progress meeting = meetings.computeIfAbsent(slot, _ -> new Progress(place.channel().size()));
      join(task, meeting);
      if (meeting.members.size() == place.channel().size()) {
        meetings.remove(slot);
      }
    }
  }

  private static void join(Task task, Progress progress) {
    progress.members.add(task);
    progress.leftMicros = Math.max(progress.leftMicros, task.micros);
    task.parts.add(progress);
    task.unfinishedParts++;
  }

  private void queue(Strand strand, Task task) {
    strand.unawaited.computeIfAbsent(task.site, _ -> new ArrayDeque<>(1)).add(task);
    if (task.stream != Command.OWN_STREAM) {
      Device.Stream stream = task.device.streams.get(task.stream);
      task.lateMicros = stream.lateMicros;
      stream.tasks.add(task);
      if (stream.tasks.size() > 1) {
        return;
      }
    }
    arrive(task);
  }

  private void await(Strand strand, @Nullable Task task) {
    if (task != null && !task.hasEnded) {
      task.waiter = strand;
      strand.awaited = task;
      strand.blockedMicros = nowMicros;
    }
  }

  private @Nullable Task movingCommunication(Device device) {
    for (int stream = 0; stream < communicationStreams; stream++) {
      Task head = device.streams.get(stream).tasks.peek();
      if (head != null && head.movingParts > 0) {
        return head;
      }
    }
    return null;
  }

  /** A task has come to the head of its stream. */
  private void arrive(Task task) {
    task.atHeadMicros = nowMicros;
    task.beganMicros = nowMicros;
    if (task.command instanceof Command.Spawn spawn) {
      var strand = new Strand(task.device, task, spawn.program());
      task.device.strands.add(strand);
      runnable.add(strand);
    }
    for (Progress part : task.parts) {
      if (--part.absent == 0) {
        begin(part);
      }
    }
  }

  private void begin(Progress progress) {
    progress.isMoving = true;
    progress.sinceMicros = nowMicros;
    Device first = progress.members.getFirst().device;
    for (Task task : progress.members) {
      if (task.movingParts++ == 0) {
        task.beganMicros = nowMicros;
        task.device.moving.add(task);
      }
      if (task.device != first) {
        task.device.partners.put(first, serial);
        first.partners.put(task.device, serial);
      }
    }
    for (Task task : progress.members) {
      setPaces(task.device, progress);
    }
    setPace(progress);
  }

  private void finish(Progress progress) {
    progress.isMoving = false;
    progress.leftMicros = 0;
    for (Task task : progress.members) {
      if (--task.movingParts == 0) {
        task.device.moving.remove(task);
        setPaces(task.device, progress);
      }
      if (--task.unfinishedParts == 0) {
        end(task);
      }
    }
  }

  private void end(Task task) {
    Device device = task.device;
    task.hasEnded = true;
    double lateMicros = task.beganMicros - task.atHeadMicros;
    if (task.stream != Command.OWN_STREAM) {
      Device.Stream stream = device.streams.get(task.stream);
      stream.lateMicros += lateMicros;
      lateMicros = stream.lateMicros - task.lateMicros;
      stream.tasks.remove();
      if (!stream.tasks.isEmpty()) {
        atHead.add(stream.tasks.getFirst());
      }
    }
    task.lateMicros = lateMicros;
    Strand waiter = task.waiter;
    if (task.command instanceof Command.Issue) {
      // A plain collective is drawn like a queued one: on the network, beside its stall.
      device.observer.worked(
          task.site, Lanes.ofStream(Math.max(0, task.stream)), task.beganMicros, nowMicros);
    }
    if (waiter != null) {
      account(waiter, task);
      waiter.awaited = null;
      runnable.add(waiter);
    }
  }

  /** Notes what a strand has spent on a task. Only the compute stream's time counts in the step. */
  private void account(Strand strand, Task task) {
    Device device = strand.device;
    double micros = nowMicros - strand.blockedMicros;
    if (task.command instanceof Command.Run) {
      device.busyMicros += strand.call == null ? micros : 0;
      int lane =
          strand.call == null ? Lanes.COMPUTE : Lanes.ofStream(Math.max(0, strand.call.stream));
      device.observer.worked(task.site, lane, task.beganMicros, nowMicros);
    } else if (strand.call == null && micros > 0) {
      var wait =
          new Wait(
              micros,
              Math.min(micros, task.atHeadMicros - task.issuedMicros),
              Math.min(micros, task.lateMicros));
      device.waits.merge(task.site, wait, Wait::plus);
      device.observer.stalled(task.site, strand.blockedMicros, nowMicros);
    }
  }

  /** Sets the pace of all that runs on a device, after some work has begun or finished there. */
  private void setPaces(Device device, Progress changed) {
    loads.clear();
    for (int i = 0; i < device.moving.size(); i++) {
      loads.add(device.moving.get(i).load);
    }
    for (int i = 0; i < device.moving.size(); i++) {
      Task task = device.moving.get(i);
      double stretch = loads.size() == 1 ? 1 : Load.stretch(loads, i);
      if (stretch != task.stretch) {
        task.stretch = stretch;
        for (Progress part : task.parts) {
          if (part.isMoving && part != changed) {
            setPace(part);
          }
        }
      }
    }
  }

  private void setPace(Progress progress) {
    double stretch = 1;
    for (Task task : progress.members) {
      stretch = Math.max(stretch, task.stretch);
    }
    progress.leftMicros = progress.leftMicrosAt(nowMicros);
    progress.sinceMicros = Math.max(progress.sinceMicros, nowMicros);
    progress.stretch = stretch;
    schedule(progress);
  }

  /** Enters the end of some work in the agenda, in place of any earlier entry. */
  void schedule(Progress progress) {
    progress.ticket = ++serial;
    agenda.add(new Due(progress.endMicros(), serial, progress, null));
  }

  /** Has a strand that is between two iterations go on at some time. */
  void pause(Strand strand, double untilMicros) {
    strand.ticket = ++serial;
    strand.resumeMicros = untilMicros;
    agenda.add(new Due(untilMicros, serial, null, strand));
  }

  /** A number that grows with all that happens. */
  long serial() {
    return serial;
  }
}
