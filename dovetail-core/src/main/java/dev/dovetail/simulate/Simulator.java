package dev.dovetail.simulate;

import static java.util.Objects.requireNonNull;

import dev.dovetail.model.Load;
import dev.dovetail.plan.Streams;
import dev.dovetail.plan.follow.Event;
import dev.dovetail.plan.follow.Seating;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Runs devices' commands against a clock. Every time that Dovetail shows comes from here.
 *
 * <p>Each stream runs its tasks in order. Nothing is buffered: a transfer begins when it is at the
 * head of a stream on every device that takes part. What runs together on a device goes at the pace
 * that {@link Load#stretch} gives, which holds until something begins or ends there. So time moves
 * from one end to the next, and {@link LoopSkipper} skips the iterations of long loops.
 */
final class Simulator {
  /** Past this many commands, a program is taken never to settle. */
  private static final long MAX_COMMANDS = 200_000_000;

  /** A loop with fewer iterations left is not worth watching for a steady state. */
  private static final int LEAST_TO_SKIP = 6;

  private final int communicationStreams;
  private final Seating seating;
  private final List<TimedDevice> devices;
  private final Agenda agenda = new Agenda();
  private final ArrayDeque<TimedTask> atHead = new ArrayDeque<>();
  private final ArrayDeque<Strand> runnable = new ArrayDeque<>();
  private final Map<Slot, JointWork> meetings = new HashMap<>();
  private long commands;

  private record Slot(Seating.Channel channel, long position) {}

  private Simulator(Streams streams, Seating seating, List<TimedDevice> devices) {
    communicationStreams = streams.communicationCount();
    this.seating = seating;
    this.devices = devices;
  }

  /**
   * Runs one device of each cohort, with an observer for each id. Empty unless all reach the end.
   */
  static Optional<List<DeviceTime>> run(
      Streams streams, Fleet fleet, IntFunction<Observer> observers) {
    List<TimedDevice> devices =
        fleet.cohorts().stream()
            .map(cohort ->
                new TimedDevice(
                    cohort.device(),
                    cohort.program(),
                    streams.count(),
                    observers.apply(cohort.device())))
            .toList();
    new Simulator(streams, new Seating(fleet.symmetry()), devices).runToRest();
    return devices.stream().allMatch(TimedDevice::hasFinished)
        ? Optional.of(devices.stream().map(TimedDevice::time).toList())
        : Optional.empty();
  }

  /** Runs a program that meets nobody, and so cannot hang. */
  static DeviceTime runAlone(Streams streams, List<Command> program, Observer observer) {
    var device = new TimedDevice(0, program, streams.count(), observer);
    new Simulator(streams, new Seating(), List.of(device)).runToRest();
    return device.time();
  }

  private void runToRest() {
    devices.forEach(device -> runnable.add(device.strand));
    while (commands < MAX_COMMANDS) {
      if (!atHead.isEmpty()) {
        arrive(atHead.remove());
      } else if (!runnable.isEmpty()) {
        advance(runnable.remove());
      } else {
        switch (agenda.next()) {
          case JointWork work -> finish(work);
          case Strand strand -> resume(strand);
          case null -> {
            return;
          }
        }
      }
    }
  }

  /** Goes on with a strand that paused between two iterations, unless those can be skipped. */
  private void resume(Strand strand) {
    Strand.Level level = strand.stack.getLast();
    level.watch = level.watch == null ? new LoopSkipper(agenda, strand.device) : level.watch;
    // It counts as pausing until it is known to go on now.
    agenda.enter(strand, agenda.nowMicros());
    if (!level.watch.skips(requireNonNull(level.loop).loop(), agenda.nowMicros())) {
      agenda.cancel(strand);
      runnable.add(strand);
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
          agenda.enter(strand, agenda.nowMicros());
          return;
        }
      } else if (strand.stack.size() > 1) {
        strand.stack.removeLast();
      } else {
        strand.device.endMicros = agenda.nowMicros();
        return;
      }
    }
  }

  private void perform(Strand strand, Strand.Level level) {
    TimedDevice device = strand.device;
    Command command = level.body.get(level.next++);
    switch (command) {
      case Command.Run(ThunkRef site, double micros, Load load) -> {
        TimedTask task = task(strand, command, site, Command.OWN_STREAM, micros, load);
        new JointWork(1).join(task);
        await(strand, task);
        arrive(task);
      }
      case Command.Issue(
              ThunkRef site,
              int stream,
              double micros,
              Load load,
              Event.Issue meeting) -> {
        List<Seating.Place> places = meeting == null ? List.of() : seating.take(device.id, meeting);
        // A device that has no part in a transfer only has to wait its turn, if that.
        boolean passes = meeting != null && places.isEmpty();
        if (!passes || mayWait(device, site, stream)) {
          TimedTask task = task(strand, command, site, stream, passes ? 0 : micros, load);
          seat(task, places);
          strand.unawaited.computeIfAbsent(site, _ -> new ArrayDeque<>(1)).add(task);
          queue(task);
        }
      }
      case Command.Spawn call -> strand.stack.add(new Strand.Level(null, call.program()));
      case Command.FenceAfter(ThunkRef site, int stream, int earlierStream) ->
          fence(
              task(strand, command, site, stream, 0, Load.NONE),
              device.streams.get(earlierStream).tasks.peekLast());
      case Command.FenceFor(ThunkRef site, int stream, Command await) ->
          fence(task(strand, command, site, stream, 0, Load.NONE), strand.take(await));
      case Command.Await _, Command.AwaitCarried _ -> await(strand, strand.take(command));
      case Command.Drain _ -> {
        TimedTask moving = movingCommunication(device);
        if (moving != null) {
          level.next--;
          await(strand, moving);
        }
      }
      case Command.Restart _ -> {
        device.originMicros = agenda.nowMicros();
        device.busyMicros = 0;
        device.waits.clear();
        device.observer.restarted(agenda.nowMicros());
      }
      case Command.Repeat loop -> {
        if (loop.count() > 0 && !loop.body().isEmpty()) {
          strand.stack.add(new Strand.Level(loop, loop.body()));
        }
      }
    }
  }

  /** A done that a loop carries ends the oldest transfer, so even an empty one must be there. */
  private static boolean mayWait(TimedDevice device, ThunkRef site, int stream) {
    return KernelClock.isCarried(site.thunk())
        || (stream != Command.OWN_STREAM && !device.streams.get(stream).tasks.isEmpty());
  }

  private TimedTask task(
      Strand strand, Command command, ThunkRef site, int stream, double micros, Load load) {
    strand.device.observer.reached(site, agenda.nowMicros());
    var task =
        new TimedTask(strand.device, command, site, stream, micros, load, agenda.nextSerial());
    task.issuedMicros = agenda.nowMicros();
    return task;
  }

  private void seat(TimedTask task, List<Seating.Place> places) {
    if (places.isEmpty()) {
      new JointWork(1).join(task);
    }
    for (Seating.Place place : places) {
      var slot = new Slot(place.channel(), place.position());
      JointWork meeting =
          meetings.computeIfAbsent(slot, _ -> new JointWork(place.channel().size()));
      meeting.join(task);
      if (meeting.members.size() == place.channel().size()) {
        meetings.remove(slot);
      }
    }
  }

  /** Queues a task that takes no time, but cannot pass until another has ended. */
  private void fence(TimedTask fence, @Nullable TimedTask earlier) {
    if (earlier != null && !earlier.hasEnded) {
      var work = new JointWork(2);
      work.join(fence);
      earlier.fences.add(work);
      queue(fence);
    }
  }

  private void queue(TimedTask task) {
    if (task.stream != Command.OWN_STREAM) {
      TimedDevice.Queue stream = task.device.streams.get(task.stream);
      task.lateMicros = stream.lateMicros;
      stream.tasks.add(task);
      if (stream.tasks.size() > 1) {
        return;
      }
    }
    arrive(task);
  }

  private void await(Strand strand, @Nullable TimedTask task) {
    if (task != null && !task.hasEnded) {
      task.waiter = strand;
      strand.awaited = task;
      strand.blockedMicros = agenda.nowMicros();
    }
  }

  private @Nullable TimedTask movingCommunication(TimedDevice device) {
    for (int stream = 0; stream < communicationStreams; stream++) {
      TimedTask head = device.streams.get(stream).tasks.peek();
      if (head != null && head.movingParts > 0) {
        return head;
      }
    }
    return null;
  }

  /** A task has come to the head of its stream. */
  private void arrive(TimedTask task) {
    task.atHeadMicros = agenda.nowMicros();
    task.beganMicros = agenda.nowMicros();
    task.parts.forEach(this::meet);
  }

  private void meet(JointWork work) {
    if (--work.absent == 0) {
      begin(work);
    }
  }

  private void begin(JointWork work) {

    TimedDevice first = work.members.getFirst().device;
    for (TimedTask task : work.members) {
      if (task.movingParts++ == 0) {
        task.beganMicros = agenda.nowMicros();
        task.device.moving.add(task);
      }
      if (task.device != first) {
        task.device.partners.put(first, agenda.nextSerial());
        first.partners.put(task.device, agenda.nextSerial());
      }
    }
    for (TimedTask task : work.members) {
      task.device.setPaces(agenda);
    }
    work.begin(agenda);
  }

  private void finish(JointWork work) {

    for (TimedTask task : work.members) {
      if (--task.movingParts == 0) {
        task.device.moving.remove(task);
        task.device.setPaces(agenda);
      }
      if (--task.unfinishedParts == 0) {
        end(task);
      }
    }
  }

  private void end(TimedTask task) {
    TimedDevice device = task.device;
    task.hasEnded = true;
    double lateMicros =
        task.command instanceof Command.Issue ? task.beganMicros - task.atHeadMicros : 0;
    if (task.stream != Command.OWN_STREAM) {
      TimedDevice.Queue stream = device.streams.get(task.stream);
      stream.lateMicros += lateMicros;
      lateMicros = stream.lateMicros - task.lateMicros;
      stream.tasks.remove();
      if (!stream.tasks.isEmpty()) {
        atHead.add(stream.tasks.getFirst());
      }
    }
    task.lateMicros = lateMicros;
    task.fences.forEach(this::meet);
    Strand waiter = task.waiter;
    if (task.command instanceof Command.Issue) {
      // A plain collective is drawn like a queued one: on the network, beside its stall.
      device.observer.worked(
          task.site,
          Lanes.ofStream(Math.max(0, task.stream)),
          task.beganMicros,
          agenda.nowMicros());
    }
    if (waiter != null) {
      account(waiter, task);
      waiter.awaited = null;
      runnable.add(waiter);
    }
  }

  /** Notes what the compute stream has spent on a task. */
  private void account(Strand strand, TimedTask task) {
    TimedDevice device = strand.device;
    double micros = agenda.nowMicros() - strand.blockedMicros;
    if (task.command instanceof Command.Run) {
      device.busyMicros += micros;
      device.observer.worked(task.site, Lanes.COMPUTE, task.beganMicros, agenda.nowMicros());
    } else if (micros > 0) {
      // What stands ahead of an async call's end is its own program, and no queue.
      double queuedMicros =
          task.site.thunk().callees().isEmpty() ? task.atHeadMicros - task.issuedMicros : 0;
      var wait =
          new Wait(micros, Math.min(micros, queuedMicros), Math.min(micros, task.lateMicros));
      device.waits.merge(task.site, wait, Wait::plus);
      device.observer.stalled(task.site, strand.blockedMicros, agenda.nowMicros());
    }
  }
}
