package dev.dovetail.check;

import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Step;
import dev.dovetail.plan.follow.Device;
import dev.dovetail.plan.follow.Event;
import dev.dovetail.plan.follow.Guess;
import dev.dovetail.plan.follow.Itineraries;
import dev.dovetail.plan.follow.Machine;
import dev.dovetail.plan.follow.Marks;
import dev.dovetail.plan.follow.Meeting;
import dev.dovetail.plan.follow.Operation;
import dev.dovetail.plan.follow.Task;
import dev.dovetail.result.Finding;
import dev.dovetail.result.HangCheck;
import dev.dovetail.result.Verdict;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Proves a job free of hangs, or shows one.
 *
 * <p>Control flow that data decides is traced in every way, one after another. That proves it safe
 * if each collective in it has a group that agrees on the decision, and meets only its like: whole
 * meetings can then be left out or repeated without changing what else matches.
 */
public final class HangChecker implements Machine.Observer {
  private final Itineraries itineraries;
  private final Stories stories;
  private final Whereabouts sites;
  private final Map<Object, Finding> doubts = new LinkedHashMap<>();
  private final List<Finding> faults = new ArrayList<>();
  private final List<Plan> plans;
  private final Marks marks;
  private final boolean streamsAreCertain;
  private final int deviceCount;
  private final Optional<Finding> divergence;
  private boolean guessesMatter;
  private Optional<Guess> anyGuess = Optional.empty();

  private HangChecker(List<Plan> plans, Marks marks) {
    this.marks = marks;
    streamsAreCertain =
        plans.stream().allMatch(plan -> plan.streams().areCertain(marks == Marks.RECOMPILED));
    divergence =
        plans.size() > 1
            ? Divergence.find(plans, new Whereabouts(IntStream::of))
            : Optional.empty();
    this.plans = divergence.isEmpty() ? plans.subList(0, 1) : plans;
    itineraries = Itineraries.matching(this.plans, marks);
    stories = new Stories(itineraries.symmetry()::devices);
    sites = stories.sites();
    deviceCount = plans.getFirst().grid().deviceCount();
  }

  /** Checks one plan, or those of a job's processes, which share its devices evenly in order. */
  public static HangCheck check(List<Plan> plans, List<String> notes) {
    return new HangChecker(plans, Marks.AS_WRITTEN).runInEveryTurn(notes);
  }

  /** Checks a plan as it would run once XLA's back end has marked collectives synchronous anew. */
  public static HangCheck checkRecompiled(Plan plan) {
    return new HangChecker(List.of(plan), Marks.RECOMPILED).runInEveryTurn(List.of());
  }

  /** What ends in one queue ends in several, so that case stands for however the turns may fall. */
  private HangCheck runInEveryTurn(List<String> notes) {
    HangCheck predicted = run(notes);
    if (predicted.verdict() != Verdict.SAFE || streamsAreCertain) {
      return predicted;
    }
    HangCheck worst =
        new HangChecker(plans.stream().map(Plan::withUnsureStreamsMerged).toList(), marks)
            .run(notes);
    return worst.verdict() == Verdict.SAFE
        ? predicted
        : new HangCheck(
            Verdict.UNKNOWN,
            deviceCount,
            Stream.concat(
                    Stream.of(
                        new Finding(
                            Finding.Kind.UNCERTAIN_STREAMS,
                            "XLA deals out its streams in an order that this module does not fix."
                                + " What follows happens if the operations share one.",
                            List.of())),
                    worst.findings().stream())
                .toList(),
            notes);
  }

  private HangCheck run(List<String> notes) {
    itineraries.issues().stream()
        .filter(
            issue -> !issue.guesses().isEmpty() && issue.operation().communication().isPresent())
        .forEach(this::requireAgreement);
    var machine = new Machine(itineraries, this);
    switch (machine.run()) {
      case AT_REST -> explain(machine);
      case TOO_LONG ->
          doubts.put(
              machine,
              new Finding(
                  Finding.Kind.TOO_LONG,
                  "The devices never settle into a pattern that repeats, and there are too many"
                      + " operations to follow one by one.",
                  List.of()));
      case CLASH -> {}
    }
    Verdict verdict =
        !faults.isEmpty() && !guessesMatter
            ? Verdict.DEADLOCK
            : faults.isEmpty() && doubts.isEmpty() ? Verdict.SAFE : Verdict.UNKNOWN;
    if (verdict == Verdict.SAFE) {
      Stream<String> differ =
          divergence.stream()
              .map(_ -> "The processes' modules differ, but their operations match.");
      return new HangCheck(
          verdict, deviceCount, List.of(), Stream.concat(notes.stream(), differ).toList());
    }
    // What follows a doubtful decision may never happen, so the doubt comes first.
    Stream<Finding> found =
        guessesMatter
            ? Stream.concat(doubts.values().stream(), faults.stream())
            : Stream.concat(faults.stream(), doubts.values().stream());
    return new HangCheck(
        verdict, deviceCount, Stream.concat(divergence.stream(), found).toList(), notes);
  }

  private void requireAgreement(Event.Issue issue) {
    anyGuess = Optional.of(issue.guesses().getFirst());
    for (Guess guess : issue.guesses()) {
      if (!doubts.containsKey(guess.block().step(guess.id()).instruction())
          && !guess
              .decider()
              .agreement()
              .covers(issue.operation().communication().orElseThrow().peers())) {
        doubt(
            guess,
            issue.operation().plan(),
            "and the devices of "
                + issue.operation().instruction().name()
                + " need not agree on it");
      } else if (divergence.isPresent()) {
        // Agreement is worked out within one module, as if every device ran that one.
        doubt(
            guess,
            issue.operation().plan(),
            "and processes with different modules need not agree on it");
      }
    }
  }

  private void doubt(Guess guess, Plan plan, String why) {
    guessesMatter = true;
    Step step = guess.block().step(guess.id());
    String value =
        step instanceof Step.Loop loop
            ? loop.condition().computation().root().name()
            : step.instruction().operands().getFirst();
    String origin =
        guess.decider().origin().isEmpty()
            ? "values that Dovetail does not evaluate"
            : guess.decider().origin();
    doubts.computeIfAbsent(
        step.instruction(),
        _ ->
            new Finding(
                Finding.Kind.DATA_DEPENDENT,
                value
                    + " decides "
                    + step.instruction().name()
                    + ". It depends on "
                    + origin
                    + ", "
                    + why
                    + ".",
                List.of(
                    sites.of(plan, guess.block(), guess.id(), IntStream.range(0, deviceCount)))));
  }

  private void fault(Finding finding, List<Task> involved) {
    involved.stream()
        .filter(task -> !task.issue.guesses().isEmpty())
        .findFirst()
        .ifPresent(task ->
            doubt(
                task.issue.guesses().getLast(),
                task.issue.operation().plan(),
                "and for some values the program hangs"));
    faults.add(finding);
  }

  private void explain(Machine machine) {
    List<Device> devices = machine.devices();
    machine
        .heldUp()
        .ifPresent(call ->
            doubts.put(
                call,
                new Finding(
                    Finding.Kind.WAIT_CYCLE,
                    "This async call waits for work that is issued after it. XLA may issue nothing"
                        + " more until it has passed the loops and conditionals in the call.",
                    List.of(sites.of(call)))));
    List<Task> stuck = devices.stream().flatMap(device -> device.heads().stream()).toList();
    if (!stuck.isEmpty()) {
      fault(
          stories.stuck(
              stuck,
              id -> machine.device(id).hasFinished() && machine.device(id).heads().isEmpty()),
          devices.stream().flatMap(device -> device.queued().stream()).toList());
    }
    List<Task> unfinished =
        devices.stream()
            .filter(Device::hasFinished)
            .flatMap(device -> device.inFlight().stream().limit(1))
            .toList();
    if (!unfinished.isEmpty()) {
      fault(stories.startsWithoutDone(unfinished), unfinished);
    }
  }

  @Override
  public void beside(Task other, Task task) {
    Operation operation = task.issue.operation();
    boolean shareQueue =
        streamsAreCertain
            ? other.issue.stream() == task.issue.stream()
            : operation.plan().streams().shareQueue(other.issue.stream(), task.issue.stream());
    if (!shareQueue
        && !Communication.areSafeTogether(
            operation.communication().stream().toList(),
            other.issue.operation().communication().stream().toList())) {
      doubts.computeIfAbsent(
          List.of(operation, other.issue.operation()),
          _ ->
              new Finding(
                  Finding.Kind.OVERLAPPING_RANKS,
                  "These are in flight on different streams, and their groups differ yet share"
                      + " two devices. Their kernels may start in either order, which can"
                      + " deadlock.",
                  List.of(sites.of(other), sites.of(task))));
    }
  }

  @Override
  public void mismatched(Task first, Task second) {
    fault(stories.mismatch(first, second), List.of(first, second));
  }

  @Override
  public void matched(Meeting meeting, Task second) {
    Task first = meeting.first();
    if (anyGuess.isEmpty()) {
      return;
    }
    // Agreement rests on a group running one instruction; a send and its receive are always two.
    boolean aligned =
        first.issue.operation().communication().orElseThrow().isSendOrReceive()
            || first
                .issue
                .operation()
                .instruction()
                .name()
                .equals(second.issue.operation().instruction().name());
    if (!first.sharesGuessesWith(second) || !aligned) {
      Guess guess =
          Stream.concat(first.issue.guesses().stream(), second.issue.guesses().stream())
              .findFirst()
              .or(() -> anyGuess)
              .orElseThrow();
      doubt(
          guess,
          first.issue.operation().plan(),
          "and whether "
              + first.issue.operation().instruction().name()
              + " meets "
              + second.issue.operation().instruction().name()
              + " may hang on it");
    }
  }

  @Override
  public void doneWithoutStart(int device, Event.AwaitCarried done) {
    Plan plan = planOf(device);
    doubtAny(done.guesses(), plan);
    faults.add(stories.doneWithoutStart(plan, done.block(), done.id(), device));
  }

  @Override
  public void neverLeaves(int device, Event.Endless loop) {
    doubtAny(loop.guesses(), planOf(device));
    faults.add(
        new Finding(
            Finding.Kind.ENDLESS_LOOP,
            "This loop never ends: its condition holds, and nothing that it reads changes.",
            List.of(
                sites.of(
                    planOf(device),
                    loop.block(),
                    loop.id(),
                    itineraries.symmetry().devices(device)))));
  }

  private void doubtAny(List<Guess> guesses, Plan plan) {
    guesses.stream()
        .findFirst()
        .ifPresent(guess -> doubt(guess, plan, "and for some values the program hangs"));
  }

  private Plan planOf(int device) {
    return plans.get(device / (deviceCount / plans.size()));
  }
}
