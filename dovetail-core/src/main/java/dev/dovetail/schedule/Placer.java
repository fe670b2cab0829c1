package dev.dovetail.schedule;

import dev.dovetail.memory.Footprint;
import dev.dovetail.util.Adjacency;
import java.util.Arrays;
import java.util.stream.Stream;

/**
 * Turns a list of activities into a timetable: each in turn takes the earliest hole that its
 * predecessors, its machine and the memory cap allow, so none delays one listed before it.
 *
 * <p>An item counts as live for ever until its last toucher is placed. A list that fits when run
 * strictly in sequence therefore always fits here, and placing any timetable's activities by their
 * start times gives one that is no longer.
 */
final class Placer {
  private final Problem problem;
  private final Footprint footprint;
  private final IdleSpans[] idle;
  private final MemoryLevels levels = new MemoryLevels();
  private final long initialBytes;
  private final boolean capCanBind;
  private final int[] touches;
  private final long[] itemBegins;
  private final long[] itemEnds;
  private long overflowBytes;

  Placer(Problem problem) {
    this.problem = problem;
    footprint = problem.footprint;
    idle = Stream.generate(IdleSpans::new).limit(problem.pool.count()).toArray(IdleSpans[]::new);
    initialBytes = footprint.initialBytes();
    capCanBind = footprint.totalBytes() > problem.capBytes;
    touches = new int[footprint.itemCount()];
    itemBegins = new long[touches.length];
    itemEnds = new long[touches.length];
  }

  Problem problem() {
    return problem;
  }

  Timetable place(int[] list) {
    for (IdleSpans machine : idle) {
      machine.clear();
    }
    levels.clear(initialBytes);
    Arrays.fill(touches, 0);
    overflowBytes = 0;
    Adjacency predecessors = problem.predecessors;
    long[] ticks = problem.ticks;
    long[] starts = new long[list.length];
    long makespan = 0;
    for (int activity : list) {
      long start = problem.heads[activity];
      for (int i = predecessors.begin(activity), end = predecessors.end(activity); i < end; i++) {
        int predecessor = predecessors.item(i);
        start = Math.max(start, starts[predecessor] + ticks[predecessor]);
      }
      start = takeMachines(activity, capCanBind ? earliestWithMemory(activity, start) : start);
      if (capCanBind) {
        takeMemory(activity, start, start + ticks[activity]);
      }
      starts[activity] = start;
      makespan = Math.max(makespan, start + ticks[activity] + problem.tails[activity]);
    }
    return new Timetable(problem, starts, makespan, overflowBytes);
  }

  private long takeMachines(int activity, long from) {
    long length = problem.ticks[activity];
    int first = problem.firstMachine(activity);
    int limit = problem.machineLimit(activity);
    long start = from;
    for (long tried = -1; tried != start; ) {
      tried = start;
      for (int machine = first; machine < limit; machine++) {
        start = idle[machine].earliest(start, length);
      }
      tried = limit - first > 1 ? tried : start;
    }
    for (int machine = first; machine < limit; machine++) {
      idle[machine].take(start, length);
    }
    return start;
  }

  private long earliestWithMemory(int activity, long from) {
    Adjacency items = footprint.itemsOfNode();
    long newBytes = footprint.workingBytes(activity);
    long earlierBytes = 0;
    long allLiveFrom = from;
    for (int i = items.begin(activity), end = items.end(activity); i < end; i++) {
      int item = items.item(i);
      if (footprint.isInitial(item)) {
        continue;
      }
      if (touches[item] == 0) {
        newBytes += footprint.bytes(item);
      } else if (itemBegins[item] > from) {
        // In reversed time, any of an item's users can be the one that brings it to life.
        earlierBytes += footprint.bytes(item);
        allLiveFrom = Math.max(allLiveFrom, itemBegins[item]);
      }
    }
    long start = allLiveFrom;
    if (newBytes > 0) {
      overflowBytes += Math.max(0, levels.finalBytes() + newBytes - problem.capBytes);
      start = levels.earliestUnder(start, problem.capBytes - newBytes);
    }
    long ceiling = problem.capBytes - newBytes - earlierBytes;
    return earlierBytes == 0 || levels.finalBytes() > ceiling
        ? start
        : Math.min(start, levels.earliestUnder(from, ceiling));
  }

  private void takeMemory(int activity, long start, long end) {
    Adjacency items = footprint.itemsOfNode();
    long taken = footprint.workingBytes(activity);
    long released = taken;
    for (int i = items.begin(activity), limit = items.end(activity); i < limit; i++) {
      int item = items.item(i);
      long bytes = footprint.bytes(item);
      if (touches[item]++ == 0) {
        boolean initial = footprint.isInitial(item);
        taken += initial ? 0 : bytes;
        itemBegins[item] = initial ? 0 : start;
        itemEnds[item] = end;
      } else if (start < itemBegins[item]) {
        taken += bytes;
        levels.add(itemBegins[item], -bytes);
        itemBegins[item] = start;
      }
      itemEnds[item] = Math.max(itemEnds[item], end);
      if (touches[item] == footprint.toucherCount(item) && !footprint.isRetained(item)) {
        if (itemEnds[item] == end) {
          released += bytes;
        } else {
          levels.add(itemEnds[item], -bytes);
        }
      }
    }
    if (taken > 0) {
      levels.add(start, taken);
    }
    if (released > 0) {
      levels.add(end, -released);
    }
  }
}
