package dev.dovetail.schedule;

import java.util.SplittableRandom;
import java.util.function.Consumer;

/**
 * Improves timetables of one problem.
 *
 * <p>Its core is forward-backward improvement (Li and Willis, 1992): push every activity as late as
 * it can go, latest first, then as early. Each pass lets activities with slack move out of the way
 * of critical ones, and none can lengthen the timetable. Random moves in the list between passes
 * take it out of local optima.
 */
final class Improver {
  /** At first a move may lose about this share of the gap to the target; by the end, nothing. */
  private static final double TEMPERATURE = 0.02;

  private final Placer forward;
  private final Placer backward;
  private long work;

  Improver(Problem problem) {
    forward = new Placer(problem);
    backward = new Placer(problem.reversed());
  }

  Problem problem() {
    return forward.problem();
  }

  Problem reversedProblem() {
    return backward.problem();
  }

  /** The number of activity placements so far: the measure of effort. */
  long work() {
    return work;
  }

  Timetable place(int[] list) {
    return place(forward, list);
  }

  Timetable placeBackward(int[] reversedList) {
    return place(backward, reversedList);
  }

  /**
   * Pushes a timetable's activities to the other end. The result runs in the opposite direction.
   */
  Timetable bounce(Timetable timetable) {
    Placer other = opposite(timetable);
    return place(other, timetable.mirrored(other.problem()).byStart());
  }

  /** Bounces until that stops helping, at most so many times, and returns a forward timetable. */
  Timetable settle(Timetable timetable, int maxBounces) {
    Timetable current = timetable;
    for (int bounces = 1; ; bounces++) {
      Timetable next = bounce(current);
      if (isForward(next) && (bounces >= maxBounces || !next.isBetterThan(current))) {
        return isForward(timetable) && timetable.isBetterThan(next) ? timetable : next;
      }
      current = next;
    }
  }

  /** Searches from a timetable until the work is spent or the target is met. */
  Timetable search(
      Timetable from,
      long workBudget,
      long targetMakespan,
      SplittableRandom random,
      Consumer<Timetable> onEach) {
    long stop = work + workBudget;
    Timetable best = from;
    Timetable current = from;
    Timetable mirror = from.mirrored(opposite(from).problem());
    int[] list = mirror.byStart();
    double scale = TEMPERATURE * Math.max(0, from.makespan - targetMakespan);
    while (work < stop && (best.overflowBytes > 0 || best.makespan > targetMakespan)) {
      Placer placer = opposite(current);
      Timetable next = place(placer, Moves.perturbed(list, placer.problem(), random));
      if (next.overflowBytes > current.overflowBytes) {
        continue;
      }
      if (next.makespan != current.makespan) {
        next = bounce(next);
      }
      onEach.accept(next);
      double allowance = -scale * (stop - work) / workBudget * Math.log(1 - random.nextDouble());
      if (next.overflowBytes < current.overflowBytes
          || (next.overflowBytes == current.overflowBytes
              && next.makespan - current.makespan <= allowance)) {
        current = next;
        list = next.mirrored(opposite(next).problem()).byStart();
        best = best.isBetterThan(next) ? best : next;
      }
    }
    return asForward(best);
  }

  Timetable asForward(Timetable timetable) {
    return isForward(timetable) ? timetable : bounce(timetable);
  }

  @SuppressWarnings("ReferenceEquality") // The two directions are two objects.
  private boolean isForward(Timetable timetable) {
    return timetable.problem == forward.problem();
  }

  private Placer opposite(Timetable timetable) {
    return isForward(timetable) ? backward : forward;
  }

  private Timetable place(Placer placer, int[] list) {
    work += list.length + 1;
    return placer.place(list);
  }
}
