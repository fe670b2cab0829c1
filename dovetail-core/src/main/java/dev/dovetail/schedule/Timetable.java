package dev.dovetail.schedule;

import java.util.Arrays;
import java.util.function.LongUnaryOperator;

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

  /** For each activity, the share of its length in which the compute stream has no other work. */
  double[] exposedShares() {
    int[] kernels =
        Arrays.stream(byStart())
            .filter(activity -> problem.machines[activity] == Problem.COMPUTE)
            .toArray();
    long[] begins = Arrays.stream(kernels).mapToLong(kernel -> starts[kernel]).toArray();
    long[] busyBefore = new long[kernels.length + 1];
    for (int i = 0; i < kernels.length; i++) {
      busyBefore[i + 1] = busyBefore[i] + problem.ticks[kernels[i]];
    }
    LongUnaryOperator busyUntil =
        time -> {
          int found = Arrays.binarySearch(begins, time);
          int begun = found >= 0 ? found : -found - 1;
          return busyBefore[begun] - (begun == 0 ? 0 : Math.max(0, end(kernels[begun - 1]) - time));
        };
    double[] shares = new double[starts.length];
    Arrays.setAll(
        shares,
        activity ->
            1
                - (double)
                        (busyUntil.applyAsLong(end(activity))
                            - busyUntil.applyAsLong(starts[activity]))
                    / (double) problem.ticks[activity]);
    return shares;
  }
}
