package dev.dovetail.schedule;

import dev.dovetail.memory.Footprint;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.function.IntToLongFunction;

/**
 * Activities with precedence, on machines that run one activity at a time, under a cap on live
 * memory. It reads the same with time reversed, so one algorithm can push activities towards either
 * end.
 */
final class Problem {
  static final int COMPUTE = 0;
  static final int NO_MACHINE = -1;

  /** Takes the compute stream and every stream that communicates. */
  static final int ALL_MACHINES = -2;

  /** Each activity's length: at least 1, so that start times alone give a legal order. */
  final long[] ticks;

  final int[] machines;
  final Machines pool;
  final Adjacency predecessors;
  final Adjacency successors;

  /** The earliest start of each activity. */
  final long[] heads;

  /** The time that must pass between each activity's end and the end of all. */
  final long[] tails;

  final Footprint footprint;
  final long capBytes;

  Problem(
      long[] ticks,
      int[] machines,
      Machines pool,
      Adjacency predecessors,
      Adjacency successors,
      long[] heads,
      long[] tails,
      Footprint footprint,
      long capBytes) {
    this.ticks = ticks;
    this.machines = machines;
    this.pool = pool;
    this.predecessors = predecessors;
    this.successors = successors;
    this.heads = heads;
    this.tails = tails;
    this.footprint = footprint;
    this.capBytes = capBytes;
  }

  static Problem of(ActivityGraph graph, double[] lengths, Footprint footprint, long capBytes) {
    // A time and an activity id are sorted as one long, with bits to spare for heads and tails.
    double ticksPerLength =
        Math.scalb(1.0, Long.SIZE - 6 - Math.max(16, idBits(lengths.length)))
            / Math.max(1e-9, Arrays.stream(lengths).sum());
    long[] ticks =
        Arrays.stream(lengths)
            .mapToLong(time -> Math.max(1, Math.round(time * ticksPerLength)))
            .toArray();
    long[] zeros = new long[ticks.length];
    return new Problem(
        ticks,
        graph.machines,
        graph.pool,
        graph.predecessors,
        graph.successors,
        zeros,
        zeros,
        footprint,
        capBytes);
  }

  int size() {
    return ticks.length;
  }

  Problem reversed() {
    return new Problem(
        ticks,
        machines,
        pool,
        successors,
        predecessors,
        tails,
        heads,
        footprint.reversed(),
        capBytes);
  }

  /** The first machine that an activity takes. */
  int firstMachine(int activity) {
    return machines[activity] == ALL_MACHINES ? COMPUTE : Math.max(0, machines[activity]);
  }

  /** One past the last machine that an activity takes. */
  int machineLimit(int activity) {
    return machines[activity] == ALL_MACHINES ? pool.communicatingLimit() : machines[activity] + 1;
  }

  /** The activities by ascending key; keys may not be negative. */
  int[] sortedBy(long[] keys) {
    int bits = idBits(size());
    long[] packed = new long[size()];
    for (int activity = 0; activity < packed.length; activity++) {
      packed[activity] = keys[activity] << bits | activity;
    }
    Arrays.sort(packed);
    int[] activities = new int[packed.length];
    for (int i = 0; i < activities.length; i++) {
      activities[i] = (int) (packed[i] & ((1L << bits) - 1));
    }
    return activities;
  }

  /**
   * The earliest that each activity could start if no machine were ever busy, given a legal order.
   */
  long[] earliestStarts(int[] order, IntToLongFunction length) {
    long[] starts = heads.clone();
    for (int activity : order) {
      for (int i = predecessors.begin(activity); i < predecessors.end(activity); i++) {
        starts[activity] =
            Math.max(
                starts[activity],
                starts[predecessors.item(i)] + length.applyAsLong(predecessors.item(i)));
      }
    }
    return starts;
  }

  /** A quick bound: the critical path, and each machine's load between its least head and tail. */
  long lowerBound(int[] order) {
    long[] before = earliestStarts(order, activity -> ticks[activity]);
    long[] after =
        reversed().earliestStarts(Permutations.reversed(order), activity -> ticks[activity]);
    long bound = 0;
    for (int machine = 0; machine < pool.count(); machine++) {
      long load = 0;
      long head = Long.MAX_VALUE;
      long tail = Long.MAX_VALUE;
      for (int activity = 0; activity < size(); activity++) {
        bound = Math.max(bound, before[activity] + ticks[activity] + after[activity]);
        if (firstMachine(activity) <= machine && machine < machineLimit(activity)) {
          load += ticks[activity];
          head = Math.min(head, before[activity]);
          tail = Math.min(tail, after[activity]);
        }
      }
      bound = load == 0 ? bound : Math.max(bound, head + load + tail);
    }
    return bound;
  }

  private static int idBits(int size) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(size);
  }
}
