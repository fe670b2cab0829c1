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
  private final Whereabouts sites;

  /** For a run in which every device takes part. */
  public Stories() {
    this(IntStream::of);
  }

  /** For a run in which each device stands for several. */
  Stories(IntFunction<IntStream> standsFor) {
    this.standsFor = standsFor;
    sites = new Whereabouts(standsFor);
  }

  Whereabouts sites() {
    return sites;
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
            Finding.Kind.WAIT_CYCLE, "These devices wait for one another.", sites.ofWaiting(heads))
        : new Finding(
            Finding.Kind.UNMATCHED,
            "These devices wait for work that never comes: "
                + (gone.matches("\\d+") ? "device " + gone + " has" : "devices " + gone + " have")
                + " finished.",
            sites.ofWaiting(heads));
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
        List.of(sites.of(first), sites.of(second)));
  }

  /** One device's side of a mismatch, when the other side is in another process. */
  public Finding mismatch(Task task) {
    return new Finding(
        Finding.Kind.MISMATCH,
        "Operations match by order, and here "
            + task.issue.operation().signature()
            + " meets another kind or size.",
        List.of(sites.of(task)));
  }

  public Finding startsWithoutDone(List<Task> starts) {
    return new Finding(
        Finding.Kind.UNBALANCED_CARRY,
        "The program ends without a done for this start.",
        sites.ofWaiting(starts));
  }

  public Finding doneWithoutStart(Plan plan, Block block, int id, int device) {
    return new Finding(
        Finding.Kind.UNBALANCED_CARRY,
        "This done waits for a start that has not been issued: a loop that carries one needs a"
            + " first start before it.",
        List.of(sites.of(plan, block, id, standsFor.apply(device))));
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
        sites.ofWaiting(heads));
  }
}
