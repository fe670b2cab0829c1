package dev.dovetail.plan.follow;

import java.util.HashMap;
import java.util.Map;

/** Brings together the tasks that have the same position on a channel. */
public final class Channels {
  private final Seating seating;
  private final Map<Slot, Meeting> open = new HashMap<>();
  private final Machine.Observer observer;

  private record Slot(Seating.Channel channel, long position) {}

  public Channels(Machine.Observer observer) {
    this(new Seating(), observer);
  }

  Channels(Seating seating, Machine.Observer observer) {
    this.seating = seating;
    this.observer = observer;
  }

  /** Enters a task in its meetings; false if it clashes with what a peer has at that position. */
  public boolean post(Task task) {
    Operation operation = task.issue.operation();
    task.places = seating.take(task);
    for (Seating.Place place : task.places) {
      String window =
          task.issue.execution() < 0
              ? operation.window(place.index()) + task.issue.execution()
              : "";
      var slot = new Slot(place.channel(), place.position());
      Meeting meeting =
          open.computeIfAbsent(slot, _ -> new Meeting(place.channel().members, task, window));
      meeting.kinds().forEach(other -> observer.matched(other, task));
      // A followed device also meets those that it stands for, which may have taken another branch.
      if (task.issue.context().mayPart()) {
        observer.matched(task, task);
      }
      if (meeting.enter(task)) {
        open.remove(slot);
      }
      task.meetings.add(meeting);
      task.unmet++;
      if (!meeting.first.issue.operation().hasSignatureOf(operation)
          || !meeting.window.equals(window)) {
        observer.mismatched(meeting.first, task);
        return false;
      }
    }
    return true;
  }
}
