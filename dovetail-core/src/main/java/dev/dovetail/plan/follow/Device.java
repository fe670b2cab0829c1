package dev.dovetail.plan.follow;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One device's place in its itinerary, and its streams. */
public final class Device {
  final int id;
  final List<Level> stack = new ArrayList<>();
  final Map<Integer, ArrayDeque<Task>> streams = new TreeMap<>();

  /** Tasks whose done has not been passed, oldest first. */
  final List<Task> inFlight = new ArrayList<>();

  boolean mayRepeat;

  /** A position in a loop's body, in an async call's program, or in the whole itinerary. */
  static final class Level {
    final List<Event> events;
    final Event.@Nullable Repeat loop;

    /** The innermost async call around it. */
    final @Nullable Call call;

    int next;
    long pass;

    Level(List<Event> events, Event.@Nullable Repeat loop, @Nullable Call call) {
      this.events = events;
      this.loop = loop;
      this.call = call;
    }

    long passes() {
      return loop == null ? 1 : loop.count();
    }
  }

  /** An async call whose program the device is issuing. */
  record Call(Task task, boolean decides, @Nullable Call outer) {
    int stream() {
      return task.issue.stream();
    }
  }

  Device(int id, List<Event> itinerary) {
    this.id = id;
    stack.add(new Level(itinerary, null, null));
  }

  ArrayDeque<Task> queue(int stream) {
    return streams.computeIfAbsent(stream, _ -> new ArrayDeque<>());
  }

  /** The iteration of each loop that it is in, outermost first. */
  long[] iterations() {
    long[] iterations = new long[stack.size()];
    int depth = 0;
    long earlierPeriods = 0;
    for (Level level : stack) {
      if (level.loop != null && level.loop.period() > 0) {
        earlierPeriods += level.pass * level.loop.period();
      } else if (level.loop != null) {
        iterations[depth++] = earlierPeriods + level.loop.firstIteration() + level.pass;
        earlierPeriods = 0;
      }
    }
    return Arrays.copyOf(iterations, depth);
  }

  public int id() {
    return id;
  }

  public boolean hasFinished() {
    return stack.isEmpty();
  }

  /** The task at the head of each stream, if it waits for other devices. */
  public List<Task> heads() {
    return streams.values().stream()
        .filter(queue -> !queue.isEmpty())
        .map(ArrayDeque::getFirst)
        .filter(task -> task.after == null || task.after.ended)
        .toList();
  }

  public List<Task> inFlight() {
    return List.copyOf(inFlight);
  }

  /** All that it has issued and that has not ended. */
  public List<Task> queued() {
    return streams.values().stream().flatMap(ArrayDeque::stream).toList();
  }
}
