package dev.dovetail.schedule;

import dev.dovetail.util.Adjacency;
import dev.dovetail.util.IntList;
import java.util.SplittableRandom;

/** Random changes to a list of activities that keep it legal. */
final class Moves {
  private Moves() {}

  static int[] perturbed(int[] list, Problem problem, SplittableRandom random) {
    int[] changed = list.clone();
    for (int moves = 1 + random.nextInt(3); moves > 0 && list.length > 1; moves--) {
      int from = pick(changed, problem, random);
      int distance = (int) Math.pow(list.length, Math.sqrt(random.nextDouble()));
      if (random.nextBoolean()) {
        move(changed, from, Math.max(0, from - distance), problem.predecessors);
      } else {
        move(changed, from, Math.min(list.length - 1, from + distance), problem.successors);
      }
    }
    return changed;
  }

  /** A place in the list; half the time that of queued work, or else of a long kernel. */
  private static int pick(int[] list, Problem problem, SplittableRandom random) {
    int place = random.nextInt(list.length);
    if (random.nextBoolean()) {
      for (int tries = 0; tries < 32 && problem.machines[list[place]] <= Problem.COMPUTE; tries++) {
        place = random.nextInt(list.length);
      }
      return place;
    }
    int other = random.nextInt(list.length);
    return problem.ticks[list[other]] > problem.ticks[list[place]] ? other : place;
  }

  /** Moves an activity to another place, and with it those in between that are tied to it. */
  private static void move(int[] list, int from, int to, Adjacency tied) {
    int direction = to < from ? -1 : 1;
    boolean[] moves = new boolean[list.length];
    moves[list[from]] = true;
    var moved = new IntList();
    int kept = from;
    for (int place = from; place != to + direction; place += direction) {
      int activity = list[place];
      if (moves[activity]) {
        moved.add(activity);
        for (int i = tied.begin(activity); i < tied.end(activity); i++) {
          moves[tied.item(i)] = true;
        }
      } else {
        list[kept] = activity;
        kept += direction;
      }
    }
    for (int i = 0; i < moved.size(); i++) {
      list[kept + i * direction] = moved.get(i);
    }
  }
}
