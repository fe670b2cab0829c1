package dev.dovetail.schedule;

import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.IntToDoubleFunction;

/**
 * When each activity of a block is due, as the time that its kernels take up to there in the
 * block's own order. What lies on the critical path is due where it stands. The rest may wait, but
 * not for long: a scatter that is put off leaves its link idle now, and overloads it later.
 */
final class Urgency {
  /** A pace's unit, in kernels of typical length. */
  private static final int KERNELS_PER_UNIT = 8;

  /** A chain of collectives that may all wait gets the delay so many times at most. */
  private static final int MAX_DELAYS = 3;

  /** The step's last kernels are those with a path of at most this share of what is left. */
  private static final double LAST_SHARE = 0.1;

  private final ActivityGraph graph;
  private final double[] micros;
  private final double[] places;

  /** The place at which the critical path would come to wait for each activity. */
  private final double[] latest;

  private final int[] byTail;

  /** The queued activities that need next to no kernels before them, and those kernels. */
  private final BitSet early = new BitSet();

  final double unitMicros;
  final double ticksPerMicro;

  /**
   * The times for one pace.
   *
   * @param due when each activity should have run
   * @param preferred the lower, the sooner it is taken
   * @param released it may run once all that is due before then has
   * @param relaxed the queued activities whose results nothing needs soon
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared, and never leaves the package.
  record Times(double[] due, double[] preferred, double[] released, BitSet relaxed) {}

  Urgency(ActivityGraph graph, double[] micros) {
    this.graph = graph;
    this.micros = micros;
    int size = graph.size();
    places = new double[size];
    double total = 0;
    double squares = 0;
    double[] heads = new double[size];
    for (int activity = 0; activity < size; activity++) {
      places[activity] = total;
      total += kernelMicros(activity);
      squares += kernelMicros(activity) * kernelMicros(activity);
      for (int i = graph.predecessors.begin(activity); i < graph.predecessors.end(activity); i++) {
        int earlier = graph.predecessors.item(i);
        heads[activity] = Math.max(heads[activity], heads[earlier] + kernelMicros(earlier));
      }
      early.set(activity, graph.isQueued(activity) && heads[activity] <= micros[activity]);
    }
    unitMicros = KERNELS_PER_UNIT * squares / Math.max(total, 1e-9);
    // A time and a place in a list are sorted as one long.
    ticksPerMicro =
        Math.scalb(1.0, Long.SIZE - 10) / (size + 1) / Math.max(1e-9, Arrays.stream(micros).sum());
    double[] tails = tails(activity -> early.get(activity) ? 0 : micros[activity]);
    double[] longestFrom = new double[size + 1];
    for (int activity = size - 1; activity >= 0; activity--) {
      longestFrom[activity] = Math.max(longestFrom[activity + 1], tails[activity]);
    }
    double[] queuedTails = tailsWithQueues(total);
    byTail = Permutations.byKey(size, activity -> (long) (-queuedTails[activity] * ticksPerMicro));
    latest = new double[size];
    for (int activity = 0; activity < size; activity++) {
      double alone = places[lastWithAtLeast(longestFrom, size, tails[activity])];
      double queued = places[lastWithAtLeast(longestFrom, size, queuedTails[activity])];
      latest[activity] = Math.min(alone, Math.max(queued, places[activity]));
    }
  }

  /** Each activity's longest path to the end, itself included. */
  private double[] tails(IntToDoubleFunction length) {
    double[] tails = new double[graph.size()];
    for (int activity = tails.length - 1; activity >= 0; activity--) {
      tails[activity] = longestAfter(activity, tails) + length.applyAsDouble(activity);
    }
    return tails;
  }

  private double longestAfter(int activity, double[] tails) {
    double longest = 0;
    for (int i = graph.successors.begin(activity); i < graph.successors.end(activity); i++) {
      longest = Math.max(longest, tails[graph.successors.item(i)]);
    }
    return longest;
  }

  /**
   * The tails, if the collectives that only the step's last kernels need keep their turns on their
   * streams. Each then has all the later ones to go after it.
   */
  private double[] tailsWithQueues(double totalMicros) {
    double[] kernelTails = tails(this::kernelMicros);
    double[] queued = new double[graph.size()];
    double[] nextOnMachine = new double[graph.pool.count()];
    for (int activity = queued.length - 1; activity >= 0; activity--) {
      queued[activity] = longestAfter(activity, queued);
      if (graph.isQueued(activity)
          && !early.get(activity)
          && kernelTails[activity]
              <= Math.max(unitMicros, LAST_SHARE * (totalMicros - places[activity]))) {
        queued[activity] = Math.max(queued[activity], nextOnMachine[graph.machines[activity]]);
        nextOnMachine[graph.machines[activity]] = queued[activity] + micros[activity];
      }
      queued[activity] += early.get(activity) ? 0 : micros[activity];
    }
    return queued;
  }

  private static int lastWithAtLeast(double[] falling, int size, double value) {
    int low = 0;
    for (int high = size - 1; low < high; ) {
      int middle = (low + high + 1) >>> 1;
      if (falling[middle] >= value) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }

  private double kernelMicros(int activity) {
    return graph.isQueued(activity) ? 0 : micros[activity];
  }

  /** Not to be changed. */
  int[] longestTailFirst() {
    return byTail;
  }

  boolean isEarly(int activity) {
    return early.get(activity);
  }

  Times at(Pace pace) {
    int size = graph.size();
    double delay = pace.delay() * unitMicros;
    double[] due = new double[size];
    int[] delays = new int[size];
    var relaxed = new BitSet();
    for (int activity = 0; activity < size; activity++) {
      delays[activity] = 1;
      for (int i = graph.predecessors.begin(activity); i < graph.predecessors.end(activity); i++) {
        int earlier = graph.predecessors.item(i);
        delays[activity] =
            Math.clamp(
                delays[earlier] + (relaxed.get(earlier) ? 1 : 0), delays[activity], MAX_DELAYS);
      }
      due[activity] = Math.min(latest[activity], places[activity] + delays[activity] * delay);
      relaxed.set(
          activity,
          graph.isQueued(activity) && !early.get(activity) && due[activity] < latest[activity]);
    }
    double[] preferred = new double[size];
    double[] released = new double[size];
    for (int activity = size - 1; activity >= 0; activity--) {
      double soonest = Double.POSITIVE_INFINITY;
      for (int i = graph.successors.begin(activity); i < graph.successors.end(activity); i++) {
        int later = graph.successors.item(i);
        due[activity] = Math.min(due[activity], due[later]);
        soonest = Math.min(soonest, preferred[later]);
      }
      double ahead = early.get(activity) ? pace.lead() * unitMicros + 2 * micros[activity] : 0;
      preferred[activity] = Math.min(soonest, due[activity] - ahead);
      // What is preferred ahead of its turn is taken as soon as it is released.
      released[activity] =
          preferred[activity] < due[activity]
              ? preferred[activity]
              : Math.min(places[activity], due[activity]) - pace.reach() * unitMicros;
    }
    return new Times(due, preferred, released, relaxed);
  }
}
