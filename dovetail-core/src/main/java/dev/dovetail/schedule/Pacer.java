package dev.dovetail.schedule;

import dev.dovetail.util.IntHeap;
import dev.dovetail.util.IntList;
import dev.dovetail.util.Permutations;
import java.util.stream.IntStream;

/**
 * Orders a long block in one pass, as a device would run it: the most urgent kernel that need not
 * wait goes next, and a collective starts as soon as it can.
 *
 * <p>It plans with kernels that collectives hardly slow, and leaves slack wherever that is free.
 * What hides under those terms also hides where kernels are slower or links faster.
 */
final class Pacer {
  private static final double KERNEL_SLOWDOWN = 0.1;

  /** A wait is short if it is under this share of the kernel that would fill it. */
  private static final double SHORT_WAIT = 0.2;

  private static final int REFUSALS_PER_TURN = 8;

  private final ActivityGraph graph;
  private final double[] micros;
  private final Pace pace;
  private final Urgency urgency;
  private final Urgency.Times times;
  private final MemoryGuard guard;
  private final StreamQueues queues;
  private final int[] ranks;
  private final int[] byDue;
  private final int[] waiting;
  private final double[] readyAt;
  private final double[] slackEndsAt;
  private final IntList list = new IntList();

  /** Activities whose predecessors have been issued go through these in turn. */
  private final IntHeap unreleased = new IntHeap();

  private final IntHeap unfinished = new IntHeap();
  private final IntHeap inSlack = new IntHeap();
  private final IntHeap kernels = new IntHeap();

  private final IntList passedOver = new IntList();
  private int frontIndex;
  private double now;
  private boolean lacksMemory;

  Pacer(
      ActivityGraph graph,
      double[] micros,
      Urgency urgency,
      Pace pace,
      StreamQueues queues,
      MemoryGuard guard) {
    this.graph = graph;
    this.micros = micros;
    this.urgency = urgency;
    this.pace = pace;
    this.queues = queues;
    this.guard = guard;
    times = urgency.at(pace);
    ranks = Permutations.inverse(urgency.sorted(times.preferred()));
    byDue = urgency.sorted(times.due());
    waiting = IntStream.range(0, graph.size()).map(graph.predecessors::count).toArray();
    readyAt = new double[graph.size()];
    slackEndsAt = new double[graph.size()];
  }

  /** The activities in the order in which they are issued. */
  int[] list() {
    IntStream.range(0, waiting.length)
        .filter(activity -> waiting[activity] == 0)
        .forEach(this::admit);
    while (list.size() < waiting.length) {
      promote();
      lacksMemory = false;
      boolean started = startAll(0);
      int kernel = chooseKernel();
      if (kernel >= 0) {
        // What starts ahead of the kernel may take the memory that it was to have.
        if (pace.yields()
            && micros[kernel] > 0
            && startAll(micros[kernel])
            && !guard.allows(kernel)) {
          offer(kernel);
        } else {
          run(kernel);
        }
      } else if (!started) {
        idle();
      }
    }
    return list.toArray();
  }

  /** When the first activity that has not run is due. */
  private double front() {
    while (frontIndex + 1 < byDue.length && guard.hasRun(byDue[frontIndex])) {
      frontIndex++;
    }
    return times.due()[byDue[frontIndex]];
  }

  private void admit(int activity) {
    unreleased.add(urgency.ticks(times.released()[activity]), activity);
  }

  private void promote() {
    long front = urgency.ticks(front());
    while (!unreleased.isEmpty() && unreleased.firstKey() <= front) {
      int activity = unreleased.removeFirst();
      unfinished.add(urgency.ticks(readyAt[activity]), activity);
    }
    while (!unfinished.isEmpty() && unfinished.firstKey() <= urgency.ticks(now)) {
      int activity = unfinished.removeFirst();
      if (slackEndsAt[activity] > now) {
        inSlack.add(urgency.ticks(slackEndsAt[activity]), activity);
      } else {
        offer(activity);
      }
    }
    while (!inSlack.isEmpty() && inSlack.firstKey() <= urgency.ticks(now)) {
      offer(inSlack.removeFirst());
    }
  }

  private void offer(int activity) {
    if (graph.isQueued(activity)) {
      queues.offer(
          activity, ranks[activity], urgency.isEarly(activity) || times.relaxed().get(activity));
    } else {
      kernels.add(ranks[activity], activity);
    }
  }

  /** Issues the queued work that may start ahead of a kernel of some length. */
  private boolean startAll(double kernelMicros) {
    int before = list.size();
    double front = front();
    queues.drain(
        now,
        pace.yields() ? kernelMicros : Double.POSITIVE_INFINITY,
        activity -> times.due()[activity] <= front,
        activity -> {
          boolean goes = guard.hasRun(activity) || guard.allows(activity);
          lacksMemory |= !goes;
          if (goes && !guard.hasRun(activity)) {
            run(activity);
          }
          return goes;
        });
    return list.size() > before;
  }

  private int chooseKernel() {
    int chosen = -1;
    double front = front();
    double waitMicros =
        unfinished.isEmpty()
            ? Double.POSITIVE_INFINITY
            : unfinished.firstKey() / urgency.ticksPerMicro - now;
    while (chosen < 0 && !kernels.isEmpty() && passedOver.size() < REFUSALS_PER_TURN) {
      int activity = kernels.removeFirst();
      if (guard.hasRun(activity)) {
        continue;
      }
      if (pace.isThrifty()
          && times.due()[activity] > front
          && waitMicros < SHORT_WAIT * micros[activity]) {
        passedOver.add(activity);
      } else if (guard.allows(activity)) {
        chosen = activity;
      } else {
        lacksMemory = true;
        passedOver.add(activity);
      }
    }
    while (!passedOver.isEmpty()) {
      kernels.add(ranks[passedOver.last()], passedOver.removeLast());
    }
    return chosen;
  }

  /** Nothing may run now: gives up slack if memory is short, else lets time pass. */
  private void idle() {
    int next = guard.next();
    double event =
        Math.min(
            queues.nextEnd(now),
            unfinished.isEmpty()
                ? Double.POSITIVE_INFINITY
                : (unfinished.firstKey() + 1) / urgency.ticksPerMicro);
    if (lacksMemory && readyAt[next] <= now && !graph.isQueued(next)) {
      run(next);
    } else if (!inSlack.isEmpty() && (lacksMemory || event == Double.POSITIVE_INFINITY)) {
      offer(inSlack.removeFirst());
    } else if (event < Double.POSITIVE_INFINITY) {
      now = Math.max(event, Math.nextUp(now));
    } else {
      run(next);
    }
  }

  private void run(int activity) {
    guard.run(activity);
    list.add(activity);
    now = Math.max(now, readyAt[activity]);
    double end;
    if (graph.isQueued(activity)) {
      end = queues.start(activity, now, micros[activity] * (1 + KERNEL_SLOWDOWN));
    } else {
      now =
          graph.machines[activity] == Problem.ALL_MACHINES ? Math.max(now, queues.lastEnd()) : now;
      now += micros[activity] + KERNEL_SLOWDOWN * queues.busyMicros(now, now + micros[activity]);
      end = now;
    }
    double slack = times.relaxed().get(activity) ? pace.reach() * urgency.unitMicros : 0;
    for (int i = graph.successors.begin(activity); i < graph.successors.end(activity); i++) {
      int later = graph.successors.item(i);
      readyAt[later] = Math.max(readyAt[later], end);
      slackEndsAt[later] = Math.max(slackEndsAt[later], end + slack);
      if (--waiting[later] == 0) {
        admit(later);
      }
    }
  }
}
