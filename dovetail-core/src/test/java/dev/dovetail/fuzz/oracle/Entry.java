package dev.dovetail.fuzz.oracle;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One place in the queue of one stream of one device: an exchange, or only a wait. */
final class Entry {
  final int device;
  final int position;
  final List<Entry> queue;

  /** What must have ended on another stream before this starts. */
  final Optional<Entry> after;

  final List<Meetings.Meeting> meetings = new ArrayList<>();

  /** The device's group, or all that its pairs connect it to. */
  final Set<Integer> group = new HashSet<>();

  boolean isPairwise;

  /** This entry and all that end before it starts, by their order of issue on the device. */
  final BitSet follows = new BitSet();

  /** Joins a queue, as the device's entry of some number. */
  Entry(int device, int number, List<Entry> queue, Optional<Entry> after) {
    this.device = device;
    this.position = queue.size();
    this.queue = queue;
    this.after = after;
    follows.set(number);
    after.ifPresent(earlier -> follows.or(earlier.follows));
    if (position > 0) {
      follows.or(queue.getLast().follows);
    }
    queue.add(this);
  }

  /** Whether the two are kernels of which a device may start either, and then not the other. */
  boolean excludes(Entry other) {
    return !(isPairwise && other.isPairwise)
        && !group.equals(other.group)
        && meetings.stream()
            .anyMatch(mine -> other.meetings.stream().anyMatch(mine::sharesTwoDevices));
  }
}
