package dev.dovetail.simulate;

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
final class Device {
  final int id;
  final Observer observer;

  /** Its own program first, then those of the async calls that are running. */
  final List<Strand> strands = new ArrayList<>();

  final List<Stream> streams;
  final List<Task> moving = new ArrayList<>();

  /** The devices that it has met, each with {@link Simulator#serial} at the last time. */
  final Map<Device, Long> partners = new LinkedHashMap<>();

  final Map<Site, Wait> waits = new HashMap<>();
  double busyMicros;
  double originMicros;
  double endMicros = Double.NaN;

  /** A queue of tasks, of which only the first can run. */
  static final class Stream {
    final ArrayDeque<Task> tasks = new ArrayDeque<>();

    /** How long its heads have waited for peers, in all. */
    double lateMicros;
  }

  Device(int id, List<Command> program, int streamCount, Observer observer) {
    this.id = id;
    this.observer = observer;
    streams = IntStream.range(0, streamCount).mapToObj(_ -> new Stream()).toList();
    strands.add(new Strand(this, null, program));
  }

  boolean hasFinished() {
    return !Double.isNaN(endMicros);
  }

  Run run() {
    return new Run(endMicros - originMicros, busyMicros, waits);
  }

  /** Every task that is queued, running or not yet waited for, in the order of issue. */
  List<Task> tasks() {
    var tasks = new TreeSet<Task>(Comparator.comparingLong(task -> task.serial));
    streams.forEach(stream -> tasks.addAll(stream.tasks));
    for (Strand strand : strands) {
      strand.unawaited.values().forEach(tasks::addAll);
      if (strand.awaited != null) {
        tasks.add(strand.awaited);
      }
    }
    return List.copyOf(tasks);
  }
}
