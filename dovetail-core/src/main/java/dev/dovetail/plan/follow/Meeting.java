package dev.dovetail.plan.follow;

import java.util.ArrayList;
import java.util.Arrays;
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
    present.forEach(task -> here.set(task.device));
    return Arrays.stream(members).filter(device -> !here.get(device));
  }
}
