package dev.dovetail.plan.follow;

import java.util.ArrayList;
import java.util.BitSet;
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
  int posted;

  Meeting(int[] members, Task first, String window) {
    this.members = members;
    this.first = first;
    this.window = window;
  }

  /** The task that was entered first. */
  public Task first() {
    return first;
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
