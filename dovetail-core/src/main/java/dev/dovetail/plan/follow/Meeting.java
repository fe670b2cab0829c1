package dev.dovetail.plan.follow;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The operations at one position on one set of devices. It takes place when all are at the head.
 */
public final class Meeting {
  final int[] members;
  final Task first;
  final String window;
  final List<Task> present = new ArrayList<>();
  private final List<Task> kinds = new ArrayList<>(1);
  private int posted;

  Meeting(int[] members, Task first, String window) {
    this.members = members;
    this.first = first;
    this.window = window;
  }

  /** One task for each different way in which those entered so far have come to it. */
  List<Task> kinds() {
    return Collections.unmodifiableList(kinds);
  }

  /** Enters a task, and says whether that was the last. */
  boolean enter(Task task) {
    if (kinds.stream()
        .noneMatch(other ->
            other.issue.equals(task.issue) && Arrays.equals(other.iterations, task.iterations))) {
      kinds.add(task);
    }
    return ++posted == members.length;
  }

  public int size() {
    return members.length;
  }

  /** Notes that a task is at the head of its stream; true if it is the last to come. */
  public boolean arrive(Task task) {
    present.add(task);
    return present.size() == members.length;
  }

  IntStream absentDevices() {
    var here = new BitSet();
    for (Task task : present) {
      IntStream.range(0, task.meetings.size())
          .filter(i -> task.meetings.get(i).equals(this))
          .forEach(i -> here.set(task.places.get(i).rank()));
    }
    return IntStream.range(0, members.length)
        .filter(rank -> !here.get(rank))
        .map(rank -> members[rank]);
  }
}
