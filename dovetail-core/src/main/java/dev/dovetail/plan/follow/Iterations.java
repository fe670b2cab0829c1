package dev.dovetail.plan.follow;

import dev.dovetail.eval.IntArray;
import dev.dovetail.plan.Block;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One device's way through one loop whose condition it can evaluate.
 *
 * <p>The loop is taken in passes of some period. Each pass supposes that the state goes on changing
 * as it did in the last; see {@link Drift}. If that proves true, all the passes that must go the
 * same way are taken at once. So the cost follows how often the loop changes its pattern, not its
 * trip count.
 */
final class Iterations {
  /** No job outlasts so many iterations, and counts below this cannot overflow. */
  private static final long FOR_EVER = 1L << 61;

  /** The longest period that is tried when no remainder suggests one. */
  private static final int LONGEST_TRIED_PERIOD = 32;

  /** A period needs one pass to learn the strides and one to try them; more allow for an edge. */
  private static final int PATIENCE = 4;

  /** How a loop is left. */
  enum Exit {
    ENDS,
    NEVER,
    /** Its condition is not known, or following it has cost too much. */
    UNKNOWN
  }

  private final Follower follower;
  private final Block block;
  private final int id;
  private final OptionalLong trips;
  private final int depth;
  private final List<Event> events = new ArrayList<>();
  private final Set<@Nullable Object> landings = new HashSet<>();
  private @Nullable Object state;

  /** The state one period ago, if the last pass had this period. */
  private @Nullable Object earlier;

  private long iteration;
  private long period = 1;
  private int vainPasses;
  private long triedPeriod = 1;

  /**
   * Prepares for the loop at an id of a block.
   *
   * @param trips empty if the condition decides
   * @param depth how many loops around it are being taken in this way
   */
  Iterations(
      Follower follower,
      Block block,
      int id,
      OptionalLong trips,
      int depth,
      @Nullable Object initial) {
    this.follower = follower;
    this.block = block;
    this.id = id;
    this.trips = trips;
    this.depth = depth;
    state = initial;
  }

  Exit run() {
    Optional<Exit> exit = Optional.empty();
    while (exit.isEmpty()) {
      exit = pass();
    }
    return exit.get();
  }

  List<Event> events() {
    return events;
  }

  /** How often the body has run. */
  long count() {
    return iteration;
  }

  @Nullable Object state() {
    return state;
  }

  private Optional<Exit> pass() {
    var horizon = new Drift.Horizon(depth, period);
    Object plain = state;
    Object before = States.drifting(state, earlier, horizon);
    Map<Operation, Long> executions = follower.executions.saved();
    long first = iteration;
    var repeats = new ArrayList<Event>();
    state = before;
    Optional<Exit> exit = Optional.empty();
    while (exit.isEmpty() && iteration < first + period) {
      exit = iterate(repeats);
    }
    long passes = 1;
    if (exit.isEmpty() && States.hasDrifted(before, state, horizon)) {
      long more = Math.min(horizon.passes - 1, follower.executions.repeatsLeft(executions));
      passes += Math.max(0, Math.min(more, (trips.orElse(FOR_EVER) - iteration) / period));
    }
    state = States.after(state, passes - 1, horizon);
    if (exit.isEmpty()
        && trips.isEmpty()
        && (Objects.equals(state, plain) || (passes > 1 && !landings.add(state)))) {
      exit = Optional.of(Exit.NEVER);
      passes = 1;
    }
    record(repeats, first, passes);
    follower.executions.repeat(executions, passes - 1);
    iteration += (passes - 1) * period;
    earlier = States.after(before, passes - 1, horizon);
    choosePeriod(horizon, passes);
    return exit;
  }

  private Optional<Exit> iterate(List<Event> repeats) {
    if (!follower.hasBudget()) {
      return Optional.of(Exit.UNKNOWN);
    }
    if (trips.isEmpty() && iteration >= FOR_EVER) {
      return Optional.of(Exit.NEVER);
    }
    var once = new ArrayList<Event>();
    Object test = follower.test(block, id, state, once);
    if (trips.isEmpty() && !(test instanceof IntArray)) {
      return Optional.of(Exit.UNKNOWN);
    }
    if (trips.isPresent()
        ? iteration == trips.getAsLong()
        : test instanceof IntArray holds && holds.first() == 0) {
      follower.lastTest(block, id, iteration, once).ifPresent(last -> append(repeats, last));
      return Optional.of(Exit.ENDS);
    }
    state = follower.body(block, id, state, once);
    append(repeats, new Event.Repeat(block, id, iteration++, 1, 0, once));
    return Optional.empty();
  }

  private void record(List<Event> repeats, long first, long passes) {
    if (passes == 1 || repeats.isEmpty()) {
      repeats.forEach(repeat -> append(events, (Event.Repeat) repeat));
    } else if (repeats.getFirst() instanceof Event.Repeat only && only.count() == period) {
      append(events, new Event.Repeat(block, id, first, passes * period, 0, only.body()));
    } else {
      events.add(new Event.Repeat(block, id, first, passes, period, repeats));
    }
  }

  private void append(List<Event> repeats, Event.Repeat next) {
    if (!repeats.isEmpty()
        && repeats.getLast() instanceof Event.Repeat last
        && last.period() == 0
        && last.firstIteration() + last.count() == next.firstIteration()
        && last.body().equals(next.body())) {
      repeats.set(
          repeats.size() - 1,
          new Event.Repeat(
              block, id, last.firstIteration(), last.count() + next.count(), 0, last.body()));
    } else if (!next.body().isEmpty()) {
      follower.chargeForKeeping(next.body());
      repeats.add(next);
    }
  }

  private void choosePeriod(Drift.Horizon horizon, long passes) {
    long next = period;
    vainPasses = passes > 1 ? 0 : vainPasses + 1;
    if (horizon.betterPeriod > period) {
      next = horizon.betterPeriod;
    } else if (vainPasses >= PATIENCE) {
      triedPeriod = triedPeriod % LONGEST_TRIED_PERIOD + 1;
      next = triedPeriod;
    }
    if (next != period) {
      period = next;
      earlier = null;
      vainPasses = 0;
    }
  }
}
