package dev.dovetail.simulate;

import dev.dovetail.model.Load;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** One simulated device, which may stand for many that behave alike. */
final class TimedDevice {
  final int id;
  final Observer observer;

  final Strand strand;
  final List<Queue> streams;
  final List<TimedTask> moving = new ArrayList<>();

  /** The devices that it has met, each with {@link Agenda#nextSerial} of the last time. */
  final Map<TimedDevice, Long> partners = new LinkedHashMap<>();

  final Map<ThunkRef, Wait> waits = new HashMap<>();
  double busyMicros;
  double originMicros;
  double endMicros = Double.NaN;
  private final List<Load> loads = new ArrayList<>();

  /** A queue of tasks, of which only the first can run. */
  static final class Queue {
    final ArrayDeque<TimedTask> tasks = new ArrayDeque<>();

    /** How long its heads have waited for peers, in all. */
    double lateMicros;
  }

  TimedDevice(int id, List<Command> program, int streamCount, Observer observer) {
    this.id = id;
    this.observer = observer;
    streams = IntStream.range(0, streamCount).mapToObj(_ -> new Queue()).toList();
    strand = new Strand(this, program);
  }

  /** Sets the pace of all that runs here, after some work has begun or finished. */
  void setPaces(Agenda agenda) {
    loads.clear();
    for (int i = 0; i < moving.size(); i++) {
      loads.add(moving.get(i).load);
    }
    for (int i = 0; i < moving.size(); i++) {
      TimedTask task = moving.get(i);
      double stretch = loads.size() == 1 ? 1 : Load.stretch(loads, i);
      if (stretch != task.stretch) {
        task.stretch = stretch;
        for (JointWork part : task.parts) {
          if (part.isDue()) {
            part.setPace(agenda);
          }
        }
      }
    }
  }

  boolean hasFinished() {
    return !Double.isNaN(endMicros);
  }

  DeviceTime time() {
    return new DeviceTime(endMicros - originMicros, busyMicros, waits);
  }

  /** Every task that is queued, running or not yet waited for, in the order of issue. */
  List<TimedTask> tasks() {
    var tasks = new TreeSet<TimedTask>(Comparator.comparingLong(task -> task.serial));
    streams.forEach(stream -> tasks.addAll(stream.tasks));
    strand.unawaited.values().forEach(tasks::addAll);
    if (strand.awaited != null) {
      tasks.add(strand.awaited);
    }
    return List.copyOf(tasks);
  }
}
