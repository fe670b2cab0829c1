package dev.dovetail.simulate;

import java.util.ArrayList;
import java.util.List;

/**
 * Work that some tasks do together, at the pace of the slowest. It begins when all have come, and
 * its end moves whenever something begins or ends beside one of them.
 */
final class JointWork extends Agenda.Item {
  final List<TimedTask> members = new ArrayList<>(1);

  /** The members that are not yet at the heads of their streams, and what a fence waits for. */
  int absent;

  /** The time that it would still need alone, as of {@link #sinceMicros}. */
  private double leftMicros;

  private double sinceMicros;
  private double stretch = 1;

  JointWork(int members) {
    absent = members;
  }

  void join(TimedTask task) {
    members.add(task);
    leftMicros = Math.max(leftMicros, task.micros);
    task.parts.add(this);
    task.unfinishedParts++;
  }

  /** The time that it would still need alone. */
  double leftMicros(double nowMicros) {
    return isDue()
        ? Math.max(0, leftMicros - Math.max(0, nowMicros - sinceMicros) / stretch)
        : absent > 0 ? leftMicros : 0;
  }

  void begin(Agenda agenda) {
    goOn(agenda, leftMicros, agenda.nowMicros());
  }

  /** Takes up the pace that its members now have. */
  void setPace(Agenda agenda) {
    skip(agenda, 0, 0);
  }

  /** Moves later by some time, in which so much of it gets done. */
  void skip(Agenda agenda, double shiftMicros, double doneMicros) {
    double nowMicros = agenda.nowMicros();
    // Its devices may already be ahead of the clock, from an earlier skip.
    goOn(
        agenda,
        Math.max(0, leftMicros(nowMicros) - doneMicros),
        Math.max(sinceMicros, nowMicros) + shiftMicros);
  }

  private void goOn(Agenda agenda, double left, double fromMicros) {
    leftMicros = left;
    sinceMicros = fromMicros;
    stretch = 1;
    for (TimedTask task : members) {
      stretch = Math.max(stretch, task.stretch);
    }
    agenda.enter(this, sinceMicros + leftMicros * stretch);
  }
}
