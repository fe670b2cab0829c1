package dev.dovetail.plan.follow;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** One issue of an operation by one device. */
public final class Task {
  public final int device;
  public final Event.Issue issue;

  /** The iteration of the innermost loop; -1 outside loops. */
  public final long iteration;

  final List<Meeting> meetings = new ArrayList<>(2);
  List<Seating.Place> places = List.of();

  /**
   * The iterations in which its guesses were made. The same branch may go another way in the next.
   */
  List<Long> guessedIn = List.of();

  int unmet;
  boolean ended;

  /** When it reaches the head of its stream, and when it ends. */
  double readyAt;

  double endsAt;

  public Task(int device, Event.Issue issue, long iteration) {
    this(device, issue, iteration, 0);
  }

  Task(int device, Event.Issue issue, long iteration, double issuedAt) {
    this.device = device;
    this.issue = issue;
    this.iteration = iteration;
    this.readyAt = issuedAt;
  }

  /** Whether both lie in the same executions of the same undecided loops and branches. */
  public boolean sharesGuessesWith(Task other) {
    return guessedIn.equals(other.guessedIn) && guessKeys().equals(other.guessKeys());
  }

  private List<String> guessKeys() {
    return issue.guesses().stream().map(Event.Guess::key).toList();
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
