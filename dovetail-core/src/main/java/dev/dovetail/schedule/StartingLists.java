package dev.dovetail.schedule;

import dev.dovetail.util.Permutations;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToLongFunction;

/** The constructions that a search begins from, each made forwards and backwards in time. */
final class StartingLists {
  /** How much queued work counts against compute when tails are measured, in percent. */
  private static final int[] QUICK_WEIGHTS = {25};

  private static final int[] WEIGHTS = {25, 400, 100, 5};

  private StartingLists() {}

  /** Builds a list for one direction of a problem, given a lean list in that direction. */
  @FunctionalInterface
  interface Recipe {
    int[] list(Problem problem, int[] lean);
  }

  static List<Recipe> recipes(boolean thorough) {
    var recipes = new ArrayList<Recipe>();
    recipes.add((problem, lean) -> new Dispatcher(problem, lean, lean).withoutDelay());
    for (int weight : thorough ? WEIGHTS : QUICK_WEIGHTS) {
      recipes.add((problem, lean) ->
          new Dispatcher(problem, longestTailFirst(problem, lean, weight), lean).withoutDelay());
    }
    if (thorough) {
      recipes.add((_, lean) -> lean);
      recipes.add((problem, lean) ->
          new Dispatcher(problem, communicationFirst(problem, lean), lean).withoutDelay());
      recipes.add((problem, lean) ->
          new Dispatcher(problem, longestTailFirst(problem, lean, 400), lean).inSequence());
    }
    return recipes;
  }

  /** The activities by their longest path to the end. */
  private static int[] longestTailFirst(Problem problem, int[] legalOrder, int queuedPercent) {
    IntToLongFunction length =
        activity ->
            1
                + (problem.machines[activity] > Problem.COMPUTE
                    ? problem.ticks[activity] / 100 * queuedPercent
                    : problem.ticks[activity]);
    long[] tails = problem.reversed().earliestStarts(Permutations.reversed(legalOrder), length);
    Arrays.setAll(tails, activity -> tails[activity] + length.applyAsLong(activity));
    return Permutations.reversed(problem.sortedBy(tails));
  }

  /**
   * Queued work in the order given, each as soon as possible: only what it needs goes before it.
   */
  private static int[] communicationFirst(Problem problem, int[] list) {
    long[] deadlines = new long[list.length];
    for (int place = list.length - 1; place >= 0; place--) {
      int activity = list[place];
      long deadline = problem.machines[activity] > Problem.COMPUTE ? place : list.length;
      for (int successor : problem.successors.of(activity)) {
        deadline = Math.min(deadline, deadlines[successor] / list.length);
      }
      deadlines[activity] = deadline * list.length + place;
    }
    return Permutations.topological(
        problem.predecessors, problem.successors, activity -> deadlines[activity]);
  }
}
