package dev.dovetail.plan.follow;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Skips the rounds of long loops. If every device is back where it was some rounds ago, with the
 * same work in flight, those rounds will recur until a loop ends.
 *
 * <p>A watch saves a snapshot at doubling distances (Brent's cycle finding), so it finds any
 * period. Each further watch sees only the states in which the one before has just skipped, and so
 * finds the period of the next loop out.
 */
final class SteadyState {
  private static final int WORTH_SKIPPING = 8;

  /** The last periods run for real, so that what is in flight at the end was truly issued. */
  private static final int PERIODS_KEPT = 2;

  private final List<Device> devices;
  private final List<Watch> watches = new ArrayList<>();
  private long moves;

  /**
   * A device's position, and then the figures that advance.
   *
   * @param passes for each level of its stack
   * @param iterations for each of its {@link #tasks}
   */
  private record Snapshot(List<Object> position, List<Long> passes, List<long[]> iterations) {}

  private static final class Watch {
    List<Snapshot> saved = List.of();
    long looksSinceSaved;
    long looksToSave = 1;
  }

  SteadyState(List<Device> devices) {
    this.devices = devices;
  }

  /** Call between rounds, with the number of devices that moved. Returns the work that it did. */
  long skipIfRepeating(int moved) {
    // Looking costs as much as a round of every device, so rounds of a few are looked at rarely.
    moves += moved;
    if (moves < devices.size()) {
      return 0;
    }
    moves = 0;
    long work = 0;
    for (int level = 0; ; level++) {
      List<Snapshot> current = devices.stream().map(SteadyState::snapshot).toList();
      work += current.stream().mapToLong(snapshot -> 1 + snapshot.position.size()).sum();
      if (level == watches.size()) {
        watches.add(new Watch());
      }
      if (!skips(watches.get(level), current)) {
        return work;
      }
      watches.set(level, new Watch());
    }
  }

  private boolean skips(Watch watch, List<Snapshot> current) {
    long periods = watch.saved.isEmpty() ? 0 : periodsLeft(watch.saved, current);
    if (periods >= WORTH_SKIPPING) {
      for (int index = 0; index < devices.size(); index++) {
        skip(
            devices.get(index), watch.saved.get(index), current.get(index), periods - PERIODS_KEPT);
      }
      return true;
    }
    if (++watch.looksSinceSaved >= watch.looksToSave) {
      watch.saved = current;
      watch.looksSinceSaved = 0;
      watch.looksToSave *= 2;
    }
    return false;
  }

  private long periodsLeft(List<Snapshot> saved, List<Snapshot> current) {
    long periods = Long.MAX_VALUE;
    for (int index = 0; index < devices.size(); index++) {
      Snapshot now = current.get(index);
      Snapshot then = saved.get(index);
      if (!now.position.equals(then.position)) {
        return 0;
      }
      int changed = 0;
      for (int depth = 0; depth < now.passes.size(); depth++) {
        long advance = now.passes.get(depth) - then.passes.get(depth);
        if (advance < 0 || (advance > 0 && ++changed > 1)) {
          return 0;
        }
        if (advance > 0) {
          long left = devices.get(index).stack.get(depth).passes() - 1 - now.passes.get(depth);
          periods = Math.min(periods, left / advance);
        }
      }
    }
    return periods == Long.MAX_VALUE ? 0 : periods;
  }

  private static void skip(Device device, Snapshot then, Snapshot now, long periods) {
    for (int depth = 0; depth < now.passes.size(); depth++) {
      device.stack.get(depth).pass += periods * (now.passes.get(depth) - then.passes.get(depth));
    }
    List<Task> tasks = tasks(device);
    for (int index = 0; index < tasks.size(); index++) {
      long[] earlier = then.iterations.get(index);
      long[] later = now.iterations.get(index);
      tasks.get(index).iterations =
          IntStream.range(0, later.length)
              .mapToLong(loop -> later[loop] + periods * (later[loop] - earlier[loop]))
              .toArray();
    }
  }

  private static List<Task> tasks(Device device) {
    return Stream.concat(device.inFlight.stream(), device.queued().stream()).toList();
  }

  private static Snapshot snapshot(Device device) {
    var position = new ArrayList<Object>(List.of(device.inFlight.size()));
    device.stack.forEach(level -> position.add(level.next));
    List<Task> tasks = tasks(device);
    tasks.forEach(task ->
        position.add(
            List.of(
                task.issue, task.unmet, task.ended, task.after == null, task.iterations.length)));
    return new Snapshot(
        position,
        device.stack.stream().map(level -> level.pass).toList(),
        tasks.stream().map(task -> task.iterations).toList());
  }
}
