package dev.dovetail.schedule;

import dev.dovetail.memory.Footprint;
import dev.dovetail.util.Adjacency;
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

  /** The queued activities that need next to no kernels before them, such as gathers of weights. */
  private final BitSet early = new BitSet();

  /** The activities that only the step's last kernels need, such as gradients and their sums. */
  private final BitSet late = new BitSet();

  /** The kernels that wait for no collective and make little, so that they can fill any wait. */
  private final BitSet handy = new BitSet();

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

  /** Kernels that make so many bytes in all may run any time before their turn. */
  Urgency(ActivityGraph graph, double[] micros, Footprint footprint, long spareBytes) {
    this.graph = graph;
    this.micros = micros;
    int size = graph.size();
    // A time and a place in a list are sorted as one long.
    ticksPerMicro =
        Math.scalb(1.0, Long.SIZE - 12) / (size + 1) / Math.max(1e-9, Arrays.stream(micros).sum());
    double[] own = new double[size + 1];
    double squares = 0;
    for (int activity = 0; activity < size; activity++) {
      own[activity + 1] = own[activity] + kernelMicros(activity);
      squares += kernelMicros(activity) * kernelMicros(activity);
    }
    unitMicros = KERNELS_PER_UNIT * squares / Math.max(own[size], 1e-9);
    classify(own);
    findHandy(footprint, spareBytes);
    places = withLateWorkAdvanced(own);
    double[] tails = tails(activity -> early.get(activity) ? 0 : micros[activity]);
    double[] longestFrom = new double[size + 1];
    for (int activity = size - 1; activity >= 0; activity--) {
      longestFrom[activity] = Math.max(longestFrom[activity + 1], tails[activity]);
    }
    double[] queuedTails = tailsWithQueues();
    byTail = Permutations.byKey(size, activity -> -ticks(queuedTails[activity]));
    latest = new double[size];
    for (int activity = 0; activity < size; activity++) {
      double alone = own[lastWithAtLeast(longestFrom, size, tails[activity])];
      double queued = own[lastWithAtLeast(longestFrom, size, queuedTails[activity])];
      latest[activity] = Math.min(alone, Math.max(queued, places[activity]));
    }
  }

  long ticks(double time) {
    return (long) (time * ticksPerMicro);
  }

  private double kernelMicros(int activity) {
    return graph.isQueued(activity) ? 0 : micros[activity];
  }

  private void classify(double[] own) {
    double[] ends = new double[graph.size()];
    double[] kernelTails = tails(this::kernelMicros);
    for (int activity = 0; activity < ends.length; activity++) {
      ends[activity] = most(graph.predecessors, activity, ends) + kernelMicros(activity);
      early.set(activity, graph.isQueued(activity) && ends[activity] <= micros[activity]);
      late.set(
          activity,
          !early.get(activity)
              && kernelTails[activity] - kernelMicros(activity)
                  <= Math.max(unitMicros, LAST_SHARE * (own[ends.length] - own[activity])));
    }
  }

  private void findHandy(Footprint footprint, long spareBytes) {
    Footprint.Tally tally = footprint.new Tally();
    long leftBytes = spareBytes;
    for (int activity = 0; activity < graph.size(); activity++) {
      boolean isFree =
          graph.machines[activity] == Problem.COMPUTE
              || graph.machines[activity] == Problem.NO_MACHINE;
      for (int i = graph.predecessors.begin(activity);
          isFree && i < graph.predecessors.end(activity);
          i++) {
        isFree = handy.get(graph.predecessors.item(i));
      }
      long bytes = Math.max(0, tally.growth(activity));
      if (isFree && bytes <= leftBytes / 2) {
        handy.set(activity);
        leftBytes -= bytes;
      }
      tally.run(activity);
    }
  }

  /** XLA may leave a large gradient to the end, where its sum has nothing to hide behind. */
  private double[] withLateWorkAdvanced(double[] own) {
    double[] advanced = new double[graph.size()];
    double[] ends = new double[graph.size()];
    for (int activity = 0; activity < advanced.length; activity++) {
      double available = most(graph.predecessors, activity, ends);
      advanced[activity] = late.get(activity) && available > unitMicros ? available : own[activity];
      ends[activity] = advanced[activity] + kernelMicros(activity);
    }
    return advanced;
  }

  /** Each activity's longest path to the end, itself included. */
  private double[] tails(IntToDoubleFunction length) {
    double[] tails = new double[graph.size()];
    for (int activity = tails.length - 1; activity >= 0; activity--) {
      tails[activity] = most(graph.successors, activity, tails) + length.applyAsDouble(activity);
    }
    return tails;
  }

  private static double most(Adjacency neighbours, int activity, double[] values) {
    double most = 0;
    for (int i = neighbours.begin(activity); i < neighbours.end(activity); i++) {
      most = Math.max(most, values[neighbours.item(i)]);
    }
    return most;
  }

  /**
   * The tails, if late collectives keep their turns. Each then has all later ones to go after it.
   */
  private double[] tailsWithQueues() {
    double[] tails = new double[graph.size()];
    double[] nextOnMachine = new double[graph.pool.count()];
    int[] inTurn =
        Permutations.topological(
            graph.predecessors,
            graph.successors,
            each -> ticks(places[each]) * tails.length + each);
    for (int activity : Permutations.reversed(inTurn)) {
      tails[activity] = most(graph.successors, activity, tails);
      if (graph.isQueued(activity) && late.get(activity)) {
        tails[activity] = Math.max(tails[activity], nextOnMachine[graph.machines[activity]]);
        nextOnMachine[graph.machines[activity]] = tails[activity] + micros[activity];
      }
      tails[activity] += early.get(activity) ? 0 : micros[activity];
    }
    return tails;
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

  /** The activities by some time, then the longest tail first. */
  int[] sorted(double[] times) {
    int[] order = Permutations.byKey(byTail.length, place -> ticks(times[byTail[place]]));
    Arrays.setAll(order, place -> byTail[order[place]]);
    return order;
  }

  boolean isEarly(int activity) {
    return early.get(activity);
  }

  Times at(Pace pace) {
    var relaxed = new BitSet();
    double[] due = due(pace.reach() * unitMicros, relaxed);
    double[] preferred = due.clone();
    // Early work starts in time for all that its stream has to bring after it.
    double[] nextOnMachine = new double[graph.pool.count()];
    Arrays.fill(nextOnMachine, Double.POSITIVE_INFINITY);
    int[] fetches = early.stream().toArray();
    for (int place :
        Permutations.reversed(Permutations.byKey(fetches.length, i -> ticks(due[fetches[i]])))) {
      int activity = fetches[place];
      int machine = graph.machines[activity];
      nextOnMachine[machine] = Math.min(nextOnMachine[machine], due[activity]) - micros[activity];
      preferred[activity] = nextOnMachine[machine] - pace.lead() * unitMicros;
    }
    handBack(preferred);
    double[] released = new double[due.length];
    // What is preferred ahead of its turn is taken as soon as it is released.
    Arrays.setAll(
        released,
        activity ->
            handy.get(activity)
                ? Math.min(0, preferred[activity])
                : preferred[activity] < due[activity]
                    ? preferred[activity]
                    : Math.min(places[activity], due[activity]) - pace.reach() * unitMicros);
    return new Times(due, preferred, released, relaxed);
  }

  private double[] due(double delayMicros, BitSet relaxed) {
    double[] due = new double[graph.size()];
    double[] delays = new double[due.length];
    for (int activity = 0; activity < due.length; activity++) {
      delays[activity] = Math.clamp(most(graph.predecessors, activity, delays), 1, MAX_DELAYS);
      due[activity] = Math.min(latest[activity], places[activity] + delays[activity] * delayMicros);
      if (graph.isQueued(activity) && !early.get(activity) && due[activity] < latest[activity]) {
        relaxed.set(activity);
        delays[activity]++;
      }
    }
    handBack(due);
    return due;
  }

  /** Gives each activity a time no later than those of all that need it. */
  private void handBack(double[] times) {
    for (int activity = times.length - 1; activity >= 0; activity--) {
      for (int i = graph.successors.begin(activity); i < graph.successors.end(activity); i++) {
        times[activity] = Math.min(times[activity], times[graph.successors.item(i)]);
      }
    }
  }
}
