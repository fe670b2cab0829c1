package dev.dovetail.check;

import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.follow.Meeting;
import dev.dovetail.plan.follow.Task;
import dev.dovetail.result.Finding;
import dev.dovetail.util.Units;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Tells how a program hangs, in the same words whether that was proved or has just happened. */
public final class Stories {
  private final IntFunction<IntStream> standsFor;
  private final Whereabouts whereabouts;

  /** For a run in which every device takes part. */
  public Stories() {
    this(IntStream::of);
  }

  /** For a run in which each device stands for several. */
  Stories(IntFunction<IntStream> standsFor) {
    this.standsFor = standsFor;
    whereabouts = new Whereabouts(standsFor);
  }

  Whereabouts whereabouts() {
    return whereabouts;
  }

  /**
   * Tasks at the heads of their streams that can never end, given which devices have no work left.
   */
  public Finding stuck(List<Task> heads, IntPredicate hasLeft) {
    var seen = new HashSet<Meeting>();
    String gone =
        Whereabouts.ranges(
            heads.stream()
                .filter(task -> seen.addAll(task.openMeetings()))
                .flatMapToInt(Task::awaitedDevices)
                .filter(hasLeft)
                .distinct()
                .flatMap(standsFor));
    return gone.isEmpty()
        ? new Finding(
            Finding.Kind.WAIT_CYCLE,
            "These devices wait for one another.",
            whereabouts.ofWaiting(heads))
        : new Finding(
            Finding.Kind.UNMATCHED,
            "These devices wait for work that never comes: "
                + (gone.matches("\\d+") ? "device " + gone + " has" : "devices " + gone + " have")
                + " finished.",
            whereabouts.ofWaiting(heads));
  }

  public Finding mismatch(Task first, Task second) {
    String mine = first.issue.operation().signature();
    String theirs = second.issue.operation().signature();
    return new Finding(
        Finding.Kind.MISMATCH,
        "Operations match by order, and here "
            + mine
            + " meets "
            + theirs
            + (mine.equals(theirs) ? " with other bounds." : "."),
        List.of(whereabouts.of(first), whereabouts.of(second)));
  }

  /** One device's side of a mismatch, when the other side is in another process. */
  public Finding mismatch(Task task) {
    return new Finding(
        Finding.Kind.MISMATCH,
        "Operations match by order, and here "
            + task.issue.operation().signature()
            + " meets another kind or size.",
        List.of(whereabouts.of(task)));
  }

  public Finding startsWithoutDone(List<Task> starts) {
    return new Finding(
        Finding.Kind.UNBALANCED_CARRY,
        "The program ends without a done for this start.",
        whereabouts.ofWaiting(starts));
  }

  public Finding doneWithoutStart(Plan plan, Block block, int id, int device) {
    return new Finding(
        Finding.Kind.UNBALANCED_CARRY,
        "This done waits for a start that has not been issued: a loop that carries one needs a"
            + " first start before it.",
        List.of(whereabouts.of(plan, block, id, standsFor.apply(device))));
  }

  Finding endless(Plan plan, Block block, int id, int device) {
    return new Finding(
        Finding.Kind.ENDLESS_LOOP,
        "This loop never ends: its condition holds in every iteration.",
        List.of(whereabouts.of(plan, block, id, standsFor.apply(device))));
  }

  /** The tasks that were waiting when a run's time ran out. */
  public Finding timedOut(List<Task> heads, Duration timeout) {
    return new Finding(
        Finding.Kind.TIMEOUT,
        "The run did not end within "
            + Units.time(timeout.toNanos() / 1e3)
            + (heads.isEmpty()
                ? ", though no device in this process waits at an instruction."
                : "."),
        whereabouts.ofWaiting(heads));
  }
}
