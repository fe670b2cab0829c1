package dev.dovetail.schedule;

import dev.dovetail.util.IntHeap;
import dev.dovetail.util.IntList;
import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Builds lists that follow a preference as far as precedence and the memory cap allow. */
final class Dispatcher {
  private static final int REFUSALS_PER_TURN = 4;

  private final Problem problem;
  private final int[] ranks;
  private final MemoryGuard guard;
  private final int[] waiting;
  private final IntList list = new IntList();
  private final IntList refused = new IntList();

  /** The preference may be any permutation; the reference is a legal list that needs little. */
  Dispatcher(Problem problem, int[] preference, int[] reference) {
    this.problem = problem;
    ranks = Permutations.inverse(preference);
    guard = new MemoryGuard(problem.footprint, problem.capBytes, reference);
    waiting = IntStream.range(0, problem.size()).map(problem.predecessors::count).toArray();
  }

  /** Takes activities by preference alone. */
  int[] inSequence() {
    var ready = new IntHeap();
    IntStream.range(0, waiting.length)
        .filter(activity -> waiting[activity] == 0)
        .forEach(activity -> ready.add(ranks[activity], activity));
    while (list.size() < waiting.length) {
      int activity = choose(ready);
      run(activity < 0 ? guard.next() : activity, next -> ready.add(ranks[next], next));
    }
    return list.toArray();
  }

  /** Simulates the machines, and never lets one idle while it has an activity that may run. */
  int[] withoutDelay() {
    long[] readyAt = new long[waiting.length];
    // Activities that need no machine queue at one more, which they do not occupy.
    long[] freeAt = new long[problem.pool.count() + 1];
    IntHeap[] ready = Stream.generate(IntHeap::new).limit(freeAt.length).toArray(IntHeap[]::new);
    var pending = new IntHeap();
    IntStream.range(0, waiting.length)
        .filter(activity -> waiting[activity] == 0)
        .forEach(activity -> pending.add(0, activity));
    long now = 0;
    while (list.size() < waiting.length) {
      while (!pending.isEmpty() && pending.firstKey() <= now) {
        int activity = pending.removeFirst();
        ready[queueOf(activity)].add(ranks[activity], activity);
      }
      int activity = -1;
      long nextEvent = pending.isEmpty() ? Long.MAX_VALUE : pending.firstKey();
      for (int machine = freeAt.length - 1; machine >= 0 && activity < 0; machine--) {
        if (freeAt[machine] > now) {
          nextEvent = Math.min(nextEvent, freeAt[machine]);
        } else if ((activity = choose(ready[machine])) < 0
            && queueOf(guard.next()) == machine
            && readyAt[guard.next()] <= now) {
          activity = guard.next();
        }
      }
      if (activity < 0) {
        now = nextEvent;
        continue;
      }
      long end = now;
      for (int machine = problem.firstMachine(activity);
          machine < problem.machineLimit(activity);
          machine++) {
        end = Math.max(end, Math.max(now, freeAt[machine]) + problem.ticks[activity]);
      }
      Arrays.fill(freeAt, problem.firstMachine(activity), problem.machineLimit(activity), end);
      for (int i = problem.successors.begin(activity); i < problem.successors.end(activity); i++) {
        readyAt[problem.successors.item(i)] = Math.max(readyAt[problem.successors.item(i)], end);
      }
      run(activity, next -> pending.add(readyAt[next], next));
    }
    return list.toArray();
  }

  private int queueOf(int activity) {
    return problem.machines[activity] == Problem.NO_MACHINE
        ? problem.pool.count()
        : problem.firstMachine(activity);
  }

  /**
   * Removes the most preferred activity that the guard allows, of the first few; -1 if there is
   * none.
   */
  private int choose(IntHeap ready) {
    int chosen = -1;
    while (chosen < 0 && !ready.isEmpty() && refused.size() < REFUSALS_PER_TURN) {
      int activity = ready.removeFirst();
      if (guard.hasRun(activity)) {
        continue;
      }
      if (guard.allows(activity)) {
        chosen = activity;
      } else {
        refused.add(activity);
      }
    }
    while (!refused.isEmpty()) {
      ready.add(ranks[refused.last()], refused.removeLast());
    }
    return chosen;
  }

  private void run(int activity, IntConsumer onReady) {
    guard.run(activity);
    list.add(activity);
    for (int i = problem.successors.begin(activity); i < problem.successors.end(activity); i++) {
      if (--waiting[problem.successors.item(i)] == 0) {
        onReady.accept(problem.successors.item(i));
      }
    }
  }
}
