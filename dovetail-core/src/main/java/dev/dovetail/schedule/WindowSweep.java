package dev.dovetail.schedule;

import dev.dovetail.memory.Footprint;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.IntList;
import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * Searches a long timetable a window at a time, so that a move costs the window's size and not the
 * whole problem's. What lies before the window is pushed early and what lies after it late; both
 * then only give the window's activities their heads and tails, and any gain inside is a gain
 * overall.
 */
final class WindowSweep {
  private final Problem problem;
  private final Timetable late;
  private final int[] list;
  private final int[] places;
  private final long[] ends;
  private final long[] machineFree;
  private final long[][] machineNeeded;
  private final Footprint.Tally tally;
  private final int[] localIds;

  /** Prepares to sweep a timetable whose activities are as late as they can be. */
  WindowSweep(Timetable late) {
    this.problem = late.problem;
    this.late = late;
    list = late.byStart();
    places = Permutations.inverse(list);
    ends = new long[list.length];
    machineFree = new long[problem.pool.count()];
    machineNeeded = new long[problem.pool.count()][list.length + 1];
    for (int machine = 0; machine < problem.pool.count(); machine++) {
      machineNeeded[machine][list.length] = late.makespan;
      for (int place = list.length - 1; place >= 0; place--) {
        int activity = list[place];
        machineNeeded[machine][place] =
            problem.firstMachine(activity) <= machine && machine < problem.machineLimit(activity)
                ? late.starts[activity]
                : machineNeeded[machine][place + 1];
      }
    }
    tally = problem.footprint.new Tally();
    localIds = new int[list.length];
  }

  /** Sweeps once, spending about so much work, and returns the new list. */
  int[] sweep(int windowSize, long workBudget, SplittableRandom random) {
    long unspent = workBudget;
    for (int from = 0; from < list.length; ) {
      int to = Math.min(list.length, from + windowSize);
      int[] activities = Arrays.copyOfRange(list, from, to);
      var improver = new Improver(window(activities, from, to));
      int[] given = Permutations.identity(activities.length);
      long share = unspent / (1 + 2L * (list.length - to) / windowSize);
      Timetable best =
          improver.search(
              improver.place(given),
              share,
              improver.problem().lowerBound(given) + activities.length,
              random,
              _ -> {});
      unspent -= improver.work();
      int[] order = best.byStart();
      int settled = to == list.length ? activities.length : windowSize / 2;
      for (int i = 0; i < order.length; i++) {
        int activity = activities[order[i]];
        list[from + i] = activity;
        places[activity] = from + i;
        if (i < settled) {
          settle(activity, best.end(order[i]));
        }
      }
      from += settled;
    }
    return list;
  }

  private void settle(int activity, long end) {
    ends[activity] = end;
    tally.run(activity);
    for (int machine = problem.firstMachine(activity);
        machine < problem.machineLimit(activity);
        machine++) {
      machineFree[machine] = Math.max(machineFree[machine], end);
    }
  }

  private Problem window(int[] activities, int from, int to) {
    long[] heads = new long[activities.length];
    long[] tails = new long[activities.length];
    var edges = new Adjacency.Builder();
    for (int local = 0; local < activities.length; local++) {
      int activity = activities[local];
      localIds[activity] = local;
      long deadline = late.makespan;
      for (int machine = problem.firstMachine(activity);
          machine < problem.machineLimit(activity);
          machine++) {
        heads[local] = Math.max(heads[local], machineFree[machine]);
        deadline = Math.min(deadline, machineNeeded[machine][to]);
      }
      for (int predecessor : problem.predecessors.of(activity)) {
        if (places[predecessor] < from) {
          heads[local] = Math.max(heads[local], ends[predecessor]);
        } else {
          edges.add(local, localIds[predecessor]);
        }
      }
      for (int successor : problem.successors.of(activity)) {
        deadline = places[successor] >= to ? Math.min(deadline, late.starts[successor]) : deadline;
      }
      tails[local] = late.makespan - deadline;
    }
    Adjacency predecessors = edges.build(activities.length);
    return new Problem(
        Arrays.stream(activities).mapToLong(activity -> problem.ticks[activity]).toArray(),
        Arrays.stream(activities).map(activity -> problem.machines[activity]).toArray(),
        problem.pool,
        predecessors,
        predecessors.inverted(activities.length),
        heads,
        tails,
        footprint(activities),
        problem.capBytes);
  }

  private Footprint footprint(int[] activities) {
    Footprint whole = problem.footprint;
    var touchesHere = new LinkedHashMap<Integer, IntList>();
    for (int local = 0; local < activities.length; local++) {
      for (int item : whole.itemsOfNode().of(activities[local])) {
        touchesHere.computeIfAbsent(item, _ -> new IntList()).add(local);
      }
    }
    var builder = new Footprint.Builder();
    long constantBytes = tally.liveBytes();
    for (Map.Entry<Integer, IntList> entry : touchesHere.entrySet()) {
      int item = entry.getKey();
      boolean initial = whole.isInitial(item) || tally.touches(item) > 0;
      boolean retained =
          whole.isRetained(item)
              || tally.touches(item) + entry.getValue().size() < whole.toucherCount(item);
      if (!initial || !retained) {
        constantBytes -= initial ? whole.bytes(item) : 0;
        int local = builder.addItem(whole.bytes(item), initial, retained);
        Arrays.stream(entry.getValue().toArray())
            .forEach(activity -> builder.touch(activity, local));
      }
    }
    return builder.build(
        constantBytes, Arrays.stream(activities).mapToLong(whole::workingBytes).toArray());
  }
}
