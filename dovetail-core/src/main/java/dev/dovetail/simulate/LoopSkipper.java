package dev.dovetail.simulate;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Skips the iterations of one long loop.
 *
 * <p>It looks at the loop's device and at all that it has lately met, directly or not. If they are
 * back where they were some iterations ago, with the same work in flight and as far along, that
 * period recurs until one of their loops, or some longer work, ends. They then move ahead by whole
 * periods, while other devices go on at their own pace. States are saved at doubling distances
 * (Brent's cycle finding), so any period is found.
 */
final class LoopSkipper {
  /** From this distance on, a period counts even if its work is not exactly as far along. */
  private static final int PATIENCE_ITERATIONS = 256;

  private static final double TOLERANCE = 1e-9;

  private final Agenda agenda;
  private final TimedDevice watched;
  private Map<TimedDevice, Saved> saved = Map.of();
  private double savedMicros;
  private long savedSerial;
  private long iterationsSinceSaved;
  private long iterationsToSave = 1;

  /** A device's place in its loops, and how much is left of each of its tasks. */
  private record State(List<Place> places, List<TimedTask> tasks, List<Part> parts) {
    static State of(TimedDevice device, double nowMicros) {
      var places = new ArrayList<Place>();
      device.strand.stack.forEach(
          level -> places.add(new Place(level, level.next, level.iteration)));
      List<TimedTask> tasks = device.tasks();
      var parts = new ArrayList<Part>();
      for (TimedTask task : tasks) {
        double waitedMicros = task.waiter == null ? 0 : nowMicros - task.waiter.blockedMicros;
        task.parts.forEach(part ->
            parts.add(new Part(part, part.absent, part.leftMicros(nowMicros), waitedMicros)));
      }
      return new State(places, tasks, parts);
    }
  }

  private record Place(Strand.Level level, int next, long iteration) {}

  private record Part(JointWork work, int absent, double leftMicros, double waitedMicros) {}

  private record Saved(
      State state, double busyMicros, Map<ThunkRef, Wait> waits, Observer.Period period) {}

  LoopSkipper(Agenda agenda, TimedDevice watched) {
    this.agenda = agenda;
    this.watched = watched;
    savedSerial = agenda.nextSerial();
  }

  /** Call between two iterations. True if the device has moved ahead, and goes on from there. */
  boolean skips(ThunkRef loop, double nowMicros) {
    // One device watches for all that it meets.
    for (var partner : watched.partners.entrySet()) {
      if (partner.getValue() > savedSerial
          && partner.getKey().id < watched.id
          && isInLongLoop(partner.getKey())) {
        savedSerial = agenda.nextSerial();
        saved = Map.of();
        return false;
      }
    }
    var states = new LinkedHashMap<TimedDevice, State>();
    circle().forEach(device -> states.put(device, State.of(device, nowMicros)));
    long periods = saved.keySet().containsAll(states.keySet()) ? periodsLeft(states, nowMicros) : 0;
    if (periods > 0) {
      var moved = new HashSet<JointWork>();
      states.forEach((device, state) -> skip(device, state, periods, loop, nowMicros, moved));
      saved = Map.of();
      iterationsToSave = 1;
    } else if (++iterationsSinceSaved >= iterationsToSave) {
      saved = new HashMap<>();
      states.forEach((device, state) ->
          saved.put(
              device,
              new Saved(
                  state,
                  device.busyMicros,
                  Map.copyOf(device.waits),
                  device.observer.mark(nowMicros))));
      savedMicros = nowMicros;
      savedSerial = agenda.nextSerial();
      iterationsSinceSaved = 0;
      iterationsToSave *= 2;
    }
    return periods > 0;
  }

  private static boolean isInLongLoop(TimedDevice device) {
    return device.strand.stack.stream().anyMatch(level -> level.watch != null);
  }

  /** The watched device, and those that have met it or each other since the last save. */
  private List<TimedDevice> circle() {
    var circle = new ArrayList<>(List.of(watched));
    var seen = new HashSet<>(circle);
    for (int i = 0; i < circle.size(); i++) {
      circle
          .get(i)
          .partners
          .forEach((partner, serial) -> {
            if (serial > savedSerial && seen.add(partner)) {
              circle.add(partner);
            }
          });
    }
    return circle;
  }

  /** How often the time since the last save is sure to recur; 0 if it is no period. */
  private long periodsLeft(Map<TimedDevice, State> states, double nowMicros) {
    double slackMicros =
        iterationsSinceSaved >= PATIENCE_ITERATIONS
            ? Double.POSITIVE_INFINITY
            : TOLERANCE * (nowMicros - savedMicros) + 16 * Math.ulp(nowMicros);
    long periods = Long.MAX_VALUE;
    for (var entry : states.entrySet()) {
      State then = requireNonNull(saved.get(entry.getKey())).state;
      periods = Math.min(periods, periodsLeft(then, entry.getValue(), slackMicros));
    }
    return periods == Long.MAX_VALUE ? 0 : periods;
  }

  @SuppressWarnings("ReferenceEquality") // The same command in a program, not an equal one.
  private static long periodsLeft(State then, State now, double slackMicros) {
    if (then.places.size() != now.places.size()
        || then.tasks.size() != now.tasks.size()
        || then.parts.size() != now.parts.size()) {
      return 0;
    }
    long periods = Long.MAX_VALUE;
    for (int i = 0; i < now.places.size(); i++) {
      Place before = then.places.get(i);
      Place after = now.places.get(i);
      long iterations = after.iteration - before.iteration;
      if (before.level.body != after.level.body
          || before.next != after.next
          || (before.level != after.level && iterations != 0)) {
        return 0;
      }
      periods =
          iterations == 0 ? periods : Math.min(periods, after.level.iterationsLeft() / iterations);
    }
    for (int i = 0; i < now.tasks.size(); i++) {
      if (then.tasks.get(i).command != now.tasks.get(i).command) {
        return 0;
      }
    }
    for (int i = 0; i < now.parts.size(); i++) {
      Part before = then.parts.get(i);
      Part after = now.parts.get(i);
      double doneMicros = before.leftMicros - after.leftMicros;
      double driftMicros =
          Math.abs(doneMicros) + Math.abs(before.waitedMicros - after.waitedMicros);
      if (before.absent != after.absent
          || (before.work != after.work && driftMicros > slackMicros)) {
        return 0;
      }
      if (before.work == after.work && doneMicros > 0) {
        periods = Math.min(periods, (long) (after.leftMicros / doneMicros));
      }
    }
    return periods;
  }

  private void skip(
      TimedDevice device,
      State now,
      long periods,
      ThunkRef loop,
      double nowMicros,
      Set<JointWork> moved) {
    Saved before = requireNonNull(saved.get(device));
    State then = before.state;
    double shiftMicros = (double) periods * (nowMicros - savedMicros);
    for (int i = 0; i < now.places.size(); i++) {
      Place place = now.places.get(i);
      place.level.iteration += periods * (place.iteration - then.places.get(i).iteration);
      if (place.level != then.places.get(i).level) {
        // An inner loop's watch would take the skipped time for that of its own iterations.
        place.level.watch = null;
      }
    }
    // Work that has lasted all through the period goes on, and keeps the time at which it began.
    for (TimedTask task : now.tasks) {
      if (task.serial > savedSerial) {
        task.shift(shiftMicros);
      }
    }
    for (int i = 0; i < now.parts.size(); i++) {
      Part part = now.parts.get(i);
      Part earlier = then.parts.get(i);
      if (part.work.isDue() && moved.add(part.work)) {
        double doneMicros = earlier.work == part.work ? earlier.leftMicros - part.leftMicros : 0;
        part.work.skip(agenda, shiftMicros, (double) periods * doneMicros);
      }
    }
    Strand strand = device.strand;
    if (strand.awaited == null || strand.awaited.serial > savedSerial) {
      strand.blockedMicros += shiftMicros;
    }
    if (strand.isDue()) {
      agenda.enter(strand, strand.dueMicros() + shiftMicros);
    }
    device.busyMicros += (double) periods * (device.busyMicros - before.busyMicros);
    device.waits.replaceAll((site, wait) ->
        wait.plus((double) periods, wait.plus(-1, before.waits.getOrDefault(site, Wait.NONE))));
    before.period.recurs(loop, nowMicros, periods);
  }
}
