package dev.dovetail.simulate;

import java.util.ArrayList;
import java.util.List;

/**
 * Work that some tasks do together, at the pace of the slowest. It begins when all have come, and
 * its end moves whenever something begins or ends beside one of them.
 */
final class Progress {
  final List<Task> members = new ArrayList<>(1);

  /** The members that are not yet at the heads of their streams. */
  int absent;

  boolean isMoving;

  /** The time that it would still need alone, as of {@link #sinceMicros}. */
  double leftMicros;

  double sinceMicros;
  double stretch = 1;

  /** The entry in the agenda that counts; earlier ones are stale. */
  long ticket;

  Progress(int members) {
    absent = members;
  }

  double leftMicrosAt(double nowMicros) {
    return isMoving
        ? Math.max(0, leftMicros - Math.max(0, nowMicros - sinceMicros) / stretch)
        : leftMicros;
  }

  double endMicros() {
    return sinceMicros + leftMicros * stretch;
  }
}
