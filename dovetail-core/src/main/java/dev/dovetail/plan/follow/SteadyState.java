package dev.dovetail.plan.follow;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Skips the rounds of long loops. If every device is back where it was some rounds ago, with the
 * same work in flight, those rounds will recur until a loop ends. Snapshots are taken at doubling
 * distances (Brent's cycle finding), so any period is found.
 */
final class SteadyState {
  private static final int WORTH_SKIPPING = 8;

  private final List<Device> devices;
  private final double[] totals;
  private List<Snapshot> saved = List.of();
  private double[] savedTotals = {};
  private long roundsSinceSaved;
  private long roundsToSave = 1;
  private long moves;

  /** A device's position apart from its iterations, and then the figures that advance. */
  private record Snapshot(
      List<Object> position, List<Long> iterations, double nowMicros, double computeMicros) {}

  SteadyState(List<Device> devices, double[] totals) {
    this.devices = devices;
    this.totals = totals;
  }

  /**
   * Call between rounds, with the number of devices that moved. Returns the work that it did.
   *
   * @param impatient whether to skip although the clocks do not yet advance at one rate
   */
  long skipIfRepeating(int moved, boolean impatient) {
    // Looking costs as much as a round of every device, so rounds of a few are looked at rarely.
    moves += moved;
    if (moves < devices.size()) {
      return 0;
    }
    moves = 0;
    List<Snapshot> current = devices.stream().map(SteadyState::snapshot).toList();
    long periods = saved.isEmpty() ? 0 : periodsLeft(current, impatient);
    if (periods >= WORTH_SKIPPING) {
      // The last periods run for real, so that what is in flight knows its iteration.
      skip(current, periods - 2);
      saved = List.of();
      roundsToSave = 1;
    } else if (++roundsSinceSaved >= roundsToSave) {
      saved = current;
      savedTotals = totals.clone();
      roundsSinceSaved = 0;
      roundsToSave = Math.min(2 * roundsToSave, 64);
    }
    return current.stream().mapToLong(snapshot -> snapshot.position.size()).sum();
  }

  private long periodsLeft(List<Snapshot> current, boolean impatient) {
    long periods = Long.MAX_VALUE;
    double rate = Double.NaN;
    for (int index = 0; index < devices.size(); index++) {
      Device device = devices.get(index);
      Snapshot now = current.get(index);
      Snapshot then = saved.get(index);
      if (!now.position.equals(then.position)) {
        return 0;
      }
      int changed = 0;
      for (int depth = 0; depth < now.iterations.size(); depth++) {
        long step = now.iterations.get(depth) - then.iterations.get(depth);
        if (step < 0 || (step > 0 && ++changed > 1)) {
          return 0;
        }
        periods =
            step == 0
                ? periods
                : Math.min(
                    periods,
                    (device.stack.get(depth).passes() - 1 - now.iterations.get(depth)) / step);
      }
      if (changed > 0) {
        double elapsed = now.nowMicros - then.nowMicros;
        rate = Double.isNaN(rate) ? elapsed : rate;
        if (!impatient && Math.abs(elapsed - rate) > 1e-9 * rate) {
          return 0;
        }
      }
    }
    return periods == Long.MAX_VALUE ? 0 : periods;
  }

  private void skip(List<Snapshot> current, long periods) {
    for (int index = 0; index < devices.size(); index++) {
      Device device = devices.get(index);
      Snapshot now = current.get(index);
      Snapshot then = saved.get(index);
      for (int depth = 0; depth < now.iterations.size(); depth++) {
        device.stack.get(depth).pass +=
            periods * (now.iterations.get(depth) - then.iterations.get(depth));
      }
      double shift = (double) periods * (now.nowMicros - then.nowMicros);
      device.nowMicros += shift;
      device.computeMicros += (double) periods * (now.computeMicros - then.computeMicros);
      device.streamFreeAt.replaceAll((_, time) -> time + shift);
      for (Task task : device.inFlight) {
        task.readyAt += shift;
        task.endsAt += shift;
      }
    }
    Arrays.setAll(totals, i -> totals[i] + (double) periods * (totals[i] - savedTotals[i]));
  }

  private static Snapshot snapshot(Device device) {
    var position = new ArrayList<Object>();
    device.stack.forEach(level -> position.add(level.next));
    device.inFlight.forEach(task -> position.add(List.of(task.issue, task.unmet)));
    device
        .queued()
        .forEach(task -> position.add(List.of(task.issue, task.unmet, task.after == null)));
    return new Snapshot(
        position,
        device.stack.stream().map(level -> level.pass).toList(),
        device.nowMicros,
        device.computeMicros);
  }
}
