package dev.dovetail.schedule;

/** A start time for each activity of a problem. */
final class Timetable {
  final Problem problem;
  final long[] starts;
  final long makespan;

  /** The bytes by which activities exceed the cap, summed; 0 if all fit. */
  final long overflowBytes;

  Timetable(Problem problem, long[] starts, long makespan, long overflowBytes) {
    this.problem = problem;
    this.starts = starts;
    this.makespan = makespan;
    this.overflowBytes = overflowBytes;
  }

  long end(int activity) {
    return starts[activity] + problem.ticks[activity];
  }

  int[] byStart() {
    return problem.sortedBy(starts);
  }

  /** The same timetable, read as one for the reversed problem. */
  Timetable mirrored(Problem reversed) {
    long[] mirrored = new long[starts.length];
    for (int activity = 0; activity < mirrored.length; activity++) {
      mirrored[activity] = makespan - end(activity);
    }
    return new Timetable(reversed, mirrored, makespan, overflowBytes);
  }

  boolean isBetterThan(Timetable other) {
    return overflowBytes != other.overflowBytes
        ? overflowBytes < other.overflowBytes
        : makespan < other.makespan;
  }
}
