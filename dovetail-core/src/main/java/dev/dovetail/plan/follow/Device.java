package dev.dovetail.plan.follow;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One device's place in its trace, its streams and its clock. */
public final class Device {
  final int id;
  final List<Level> stack = new ArrayList<>();
  final Map<Integer, ArrayDeque<Task>> streams = new TreeMap<>();
  final Map<Integer, Double> streamFreeAt = new HashMap<>();

  /** Tasks whose done has not been passed, oldest first. */
  final List<Task> inFlight = new ArrayList<>();

  double nowMicros;
  double computeMicros;
  boolean mayRepeat;

  /** A position in a loop's body, or in the whole trace. */
  static final class Level {
    final Event.Repeat loop;
    int next;
    long iteration;

    Level(Event.Repeat loop) {
      this.loop = loop;
    }
  }

  Device(int id, List<Event> trace) {
    this.id = id;
    stack.add(new Level(new Event.Repeat(-1, 1, trace)));
  }

  public int id() {
    return id;
  }

  public boolean hasFinished() {
    return stack.isEmpty();
  }

  public double nowMicros() {
    return nowMicros;
  }

  public double computeMicros() {
    return computeMicros;
  }

  /** The task at the head of each stream that has one. */
  public List<Task> heads() {
    return streams.values().stream()
        .filter(queue -> !queue.isEmpty())
        .map(ArrayDeque::getFirst)
        .toList();
  }

  public List<Task> inFlight() {
    return List.copyOf(inFlight);
  }
}
