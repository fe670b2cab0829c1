package dev.dovetail.schedule;

import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Streams;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.IntHeap;
import dev.dovetail.util.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The streams beside the compute stream, as a {@link Pacer} fills them. */
final class StreamQueues {
  private final ActivityGraph graph;
  private final Kinds kinds;
  private final double[] machineEnds;
  private final double[] kindEnds;

  /** Two for each kind: its urgent work, then that which has time. */
  private final IntHeap[] ready;

  /** Queued activities grouped by their stream and their peers. This holds for any pace. */
  static final class Kinds {
    private final int[] ofActivity;
    private final int[] machines;
    private final int[][] rivals;

    /** The kinds that take less time than their rivals, and so should not keep those waiting. */
    private final BitSet rare = new BitSet();

    Kinds(ActivityGraph graph, double[] micros, Streams streams) {
      ofActivity = new int[graph.size()];
      var numbers = new HashMap<List<Object>, Integer>();
      var samples = new ArrayList<Thunk.Start>();
      var machineOfKind = new IntList();
      var totals = new ArrayList<Double>();
      for (int activity = 0; activity < graph.size(); activity++) {
        if (graph.isQueued(activity)
            && graph.block.thunk(graph.thunks[activity]) instanceof Thunk.Start start) {
          List<Peers> peers =
              streams.isOneQueue()
                  ? List.of()
                  : start.communications().stream().map(Communication::peers).toList();
          int kind =
              numbers.computeIfAbsent(
                  List.of(start.stream(), graph.machines[activity], peers), _ -> numbers.size());
          if (kind == samples.size()) {
            samples.add(start);
            machineOfKind.add(graph.machines[activity]);
            totals.add(0.0);
          }
          ofActivity[activity] = kind;
          totals.set(kind, totals.get(kind) + micros[activity]);
        }
      }
      machines = machineOfKind.toArray();
      rivals = new int[samples.size()][];
      for (int kind = 0; kind < rivals.length; kind++) {
        Thunk.Start own = samples.get(kind);
        rivals[kind] =
            IntStream.range(0, rivals.length)
                .filter(other -> streams.mayDeadlock(own, samples.get(other)))
                .toArray();
        rare.set(
            kind, totals.get(kind) < IntStream.of(rivals[kind]).mapToDouble(totals::get).sum());
      }
    }
  }

  StreamQueues(ActivityGraph graph, Kinds kinds) {
    this.graph = graph;
    this.kinds = kinds;
    machineEnds = new double[graph.pool.count()];
    kindEnds = new double[kinds.machines.length];
    ready = Stream.generate(IntHeap::new).limit(2L * kindEnds.length).toArray(IntHeap[]::new);
  }

  void offer(int activity, int rank, boolean hasTime) {
    ready[2 * kinds.ofActivity[activity] + (hasTime ? 1 : 0)].add(rank, activity);
  }

  /**
   * Hands over the ready work that may start now, by rank. Overdue work that has to wait holds back
   * whatever would keep it waiting longer.
   *
   * @param aheadMicros how long a queue may be for work that has time to join it
   * @param issue says whether it has taken the activity
   */
  void drain(double now, double aheadMicros, IntPredicate isOverdue, IntPredicate issue) {
    var closed = new BitSet();
    for (int heap = first(closed); heap >= 0; heap = first(closed)) {
      int kind = heap / 2;
      long rank = ready[heap].firstKey();
      int activity = ready[heap].removeFirst();
      double queuedMicros = machineEnds[kinds.machines[kind]] - now;
      boolean overdue = isOverdue.test(activity);
      boolean isBarred = kinds.rare.get(kind) && queuedMicros > 0;
      for (int rival : kinds.rivals[kind]) {
        isBarred |= kindEnds[rival] > now;
      }
      if (isBarred
          || (heap % 2 == 1 && !overdue && queuedMicros > aheadMicros)
          || !issue.test(activity)) {
        ready[heap].add(rank, activity);
        closed.set(heap);
        if (isBarred && overdue) {
          holdBack(kind, closed);
        }
      }
    }
  }

  private void holdBack(int kind, BitSet closed) {
    for (int other = 0; other < kindEnds.length; other++) {
      if (kinds.machines[other] == kinds.machines[kind]) {
        closed.set(2 * other, 2 * other + 2);
      }
    }
    for (int rival : kinds.rivals[kind]) {
      closed.set(2 * rival, 2 * rival + 2);
    }
  }

  private int first(BitSet closed) {
    int best = -1;
    for (int heap = 0; heap < ready.length; heap++) {
      if (!ready[heap].isEmpty()
          && !closed.get(heap)
          && (best < 0 || ready[heap].firstKey() < ready[best].firstKey())) {
        best = heap;
      }
    }
    return best;
  }

  /** Queues some work, and returns when it will end. */
  double start(int activity, double now, double micros) {
    int kind = kinds.ofActivity[activity];
    int machine = kinds.machines[kind];
    machineEnds[machine] = Math.max(now, machineEnds[machine]) + micros;
    kindEnds[kind] = machineEnds[machine];
    return kindEnds[kind];
  }

  /** When next some kind of work will have ended; infinite if none is running. */
  double nextEnd(double now) {
    double next = Double.POSITIVE_INFINITY;
    for (double end : kindEnds) {
      next = end > now ? Math.min(next, end) : next;
    }
    return next;
  }

  double lastEnd() {
    return Arrays.stream(machineEnds, 1, graph.pool.communicatingLimit()).max().orElse(0);
  }

  /** For how long the streams communicate within a span, summed over them. */
  double busyMicros(double from, double to) {
    double busy = 0;
    for (int machine = 1; machine < graph.pool.communicatingLimit(); machine++) {
      busy += Math.max(0, Math.min(to, machineEnds[machine]) - from);
    }
    return busy;
  }
}
