package dev.dovetail.plan.follow;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One issue of an operation by one device. */
public final class Task {
  public final int device;
  public final Event.Issue issue;

  /** The iteration of the innermost loop; -1 outside loops. */
  public final long iteration;

  final List<Meeting> meetings = new ArrayList<>(2);
  List<Seating.Place> places = List.of();

  /** The iteration of each loop around it, outermost first. */
  long[] iterations = {};

  /** Work on another stream that must end before it begins. */
  @Nullable Task after;

  /** Tasks at the heads of their streams that come after this one. */
  final List<Task> held = new ArrayList<>(0);

  /** Of an async call, the first task of each operation in its program. */
  Map<Operation, Task> within = Map.of();

  int unmet;
  boolean ended;

  public Task(int device, Event.Issue issue, long iteration) {
    this.device = device;
    this.issue = issue;
    this.iteration = iteration;
  }

  /** Whether both lie in the same executions of the same undecided loops and branches. */
  public boolean sharesGuessesWith(Task other) {
    List<Guess> guesses = issue.guesses();
    int depth = guesses.isEmpty() ? 0 : guesses.getLast().route().loopDepth();
    return guesses.equals(other.issue.guesses())
        && Arrays.equals(iterations, 0, depth, other.iterations, 0, depth);
  }

  /** Whether both lie in one execution of one block: by the same route, in the same iterations. */
  public boolean sharesExecutionWith(Task other) {
    return issue.context().route().equals(other.issue.context().route())
        && !issue.context().mayPart()
        && !other.issue.context().mayPart()
        && Arrays.equals(iterations, other.iterations);
  }

  /** Its meetings, once it has been posted. */
  public List<Meeting> meetings() {
    return Collections.unmodifiableList(meetings);
  }

  /** Its place in each of its meetings. */
  public List<Seating.Place> places() {
    return places;
  }

  /** The devices that have not yet brought the matching work to the head of a stream. */
  public IntStream awaitedDevices() {
    return meetings.stream().flatMapToInt(Meeting::absentDevices);
  }

  /** The meetings that it still waits for. */
  public List<Meeting> openMeetings() {
    return meetings.stream()
        .filter(meeting -> meeting.present.size() < meeting.members.length)
        .toList();
  }
}
