package dev.dovetail.check;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import dev.dovetail.plan.follow.Agreement;
import dev.dovetail.plan.follow.Device;
import dev.dovetail.plan.follow.Event;
import dev.dovetail.plan.follow.Guess;
import dev.dovetail.plan.follow.Itineraries;
import dev.dovetail.plan.follow.Machine;
import dev.dovetail.plan.follow.Marks;
import dev.dovetail.plan.follow.Operation;
import dev.dovetail.plan.follow.Task;
import dev.dovetail.result.Finding;
import dev.dovetail.result.Verdict;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One run of a job's itineraries against the matching rules.
 *
 * <p>Control flow that data decides is followed in every way, one after another. That proves it
 * safe if each collective in it has a group that agrees on the decision, and meets only its like:
 * whole meetings can then be left out or repeated without changing what else matches.
 */
final class Matching implements Machine.Observer {
  private static final String HANGS_FOR_SOME = "and for some values the program hangs";

  private final List<Plan> plans;
  private final Itineraries itineraries;
  private final Stories stories;
  private final Whereabouts whereabouts;
  private final boolean streamsAreCertain;
  private final Map<Object, Finding> doubts = new LinkedHashMap<>();
  private final List<Finding> faults = new ArrayList<>();
  private final Set<Instruction> outOfLockstep = new HashSet<>();
  private final Encounters.Builder encounters = new Encounters.Builder();
  private final Map<List<Object>, Operation> uncountedPartners = new HashMap<>();
  private final Map<Operation, Guess> firstGuesses = new HashMap<>();
  private final Map<List<Object>, Boolean> covered = new HashMap<>();
  private boolean restsOnAgreement;
  private boolean guessesMatter;
  private boolean isTooLong;

  private Matching(List<Plan> plans, Marks marks, Set<Instruction> knownOutOfLockstep) {
    this.plans = plans;
    itineraries = Itineraries.matching(plans, marks, knownOutOfLockstep);
    stories = new Stories(itineraries.symmetry()::devices);
    whereabouts = stories.whereabouts();
    streamsAreCertain =
        plans.stream().allMatch(plan -> plan.streams().areCertain(marks == Marks.RECOMPILED));
  }

  /**
   * Runs one plan, or the differing ones of a job's processes.
   *
   * <p>A collective makes its devices agree only if they meet in the same execution of it, which
   * only a run shows. So a run that finds others is made again without their agreement. Their
   * number can only grow, so this ends.
   */
  static Matching of(List<Plan> plans, Marks marks) {
    var outOfLockstep = new HashSet<Instruction>();
    while (true) {
      var matching = new Matching(plans, marks, Set.copyOf(outOfLockstep));
      matching.run();
      if (!matching.restsOnAgreement || !outOfLockstep.addAll(matching.outOfLockstep)) {
        return matching;
      }
    }
  }

  Verdict verdict() {
    if (!faults.isEmpty() && !guessesMatter) {
      return Verdict.DEADLOCK;
    }
    return faults.isEmpty() && doubts.isEmpty() ? Verdict.SAFE : Verdict.UNKNOWN;
  }

  /** What follows a doubtful decision may never happen, so then the doubt comes first. */
  List<Finding> findings() {
    return guessesMatter
        ? Stream.concat(doubts.values().stream(), faults.stream()).toList()
        : Stream.concat(faults.stream(), doubts.values().stream()).toList();
  }

  boolean streamsAreCertain() {
    return streamsAreCertain;
  }

  /** Whether every device issues the same operations, whatever the data. */
  boolean isUniform() {
    return itineraries.areAllTheSame() && !restsOnAgreement;
  }

  Encounters encounters() {
    boolean isComplete = !guessesMatter && !isTooLong && faults.isEmpty();
    return encounters.build(
        findings().stream()
            .filter(finding -> !isComplete && finding.kind() != Finding.Kind.OVERLAPPING_RANKS)
            .map(Finding::message)
            .findFirst());
  }

  private void run() {
    for (Event.Issue issue : itineraries.issues()) {
      restsOnAgreement |= !issue.guesses().isEmpty() || !issue.context().substitutes().isEmpty();
      issue.guesses().stream()
          .findFirst()
          .ifPresent(guess -> firstGuesses.putIfAbsent(issue.operation(), guess));
      issue
          .operation()
          .communication()
          .ifPresent(one ->
              issue
                  .guesses()
                  .forEach(guess -> requireAgreement(guess, issue.operation(), one.peers())));
    }
    var machine = new Machine(itineraries, this);
    switch (machine.run()) {
      case AT_REST -> explain(machine);
      case TOO_LONG -> {
        isTooLong = true;
        doubts.put(
            machine,
            new Finding(
                Finding.Kind.TOO_LONG,
                "The devices never settle into a pattern that repeats, and there are too many"
                    + " operations to follow one by one.",
                List.of()));
      }
      case CLASH -> {}
    }
  }

  private void requireAgreement(Guess guess, Operation operation, Peers peers) {
    Agreement agreement = guess.decider().agreement();
    if (!covered.computeIfAbsent(List.of(agreement, peers), _ -> agreement.covers(peers))) {
      doubt(
          guess,
          operation.plan(),
          "and the devices of " + operation.instruction().name() + " need not agree on it");
    } else if (plans.size() > 1) {
      // Agreement is worked out within one module, as if every device ran that one.
      doubt(guess, operation.plan(), "and processes with different modules need not agree on it");
    }
  }

  private void doubt(Guess guess, Plan plan, String why) {
    guessesMatter = true;
    Thunk thunk = guess.block().thunk(guess.id());
    String value =
        thunk instanceof Thunk.Loop loop
            ? loop.condition().computation().root().name()
            : thunk.instruction().operands().getFirst();
    String origin =
        guess.decider().origin().isEmpty()
            ? "values that Dovetail does not evaluate"
            : guess.decider().origin();
    doubts.computeIfAbsent(
        thunk.instruction(),
        _ ->
            new Finding(
                Finding.Kind.DATA_DEPENDENT,
                value
                    + " decides "
                    + thunk.instruction().name()
                    + ". It depends on "
                    + origin
                    + ", "
                    + why
                    + ".",
                List.of(
                    whereabouts.of(
                        plan,
                        guess.block(),
                        guess.id(),
                        IntStream.range(0, plan.grid().deviceCount())))));
  }

  /** The guess that decides whether a task is issued, or whether its windows are open. */
  private Optional<Guess> guessBehind(Task task) {
    List<Guess> guesses = task.issue.guesses();
    return guesses.isEmpty()
        ? Optional.ofNullable(firstGuesses.get(task.issue.operation()))
            .filter(_ -> task.issue.execution() < 0)
        : Optional.of(guesses.getLast());
  }

  private void doubtAny(List<Task> tasks, String why) {
    for (Task task : tasks) {
      Optional<Guess> guess = guessBehind(task);
      if (guess.isPresent()) {
        doubt(guess.get(), task.issue.operation().plan(), why);
        return;
      }
    }
  }

  private void fault(Finding finding, List<Task> involved) {
    doubtAny(involved, HANGS_FOR_SOME);
    faults.add(finding);
  }

  private void explain(Machine machine) {
    List<Device> devices = machine.devices();
    List<Task> stuck = devices.stream().flatMap(device -> device.heads().stream()).toList();
    if (!stuck.isEmpty()) {
      fault(
          stories.stuck(
              stuck,
              id -> machine.device(id).hasFinished() && machine.device(id).queued().isEmpty()),
          Stream.concat(
                  stuck.stream(), devices.stream().flatMap(device -> device.queued().stream()))
              .toList());
    } else {
      machine
          .heldUp()
          .ifPresent(call ->
              doubts.put(
                  call,
                  new Finding(
                      Finding.Kind.WAIT_CYCLE,
                      "This async call waits for work that is issued after it, but XLA may issue"
                          + " nothing more until it has passed the call's loops and conditionals.",
                      List.of(whereabouts.of(call)))));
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
  public void beside(Task earlier, Task task) {
    Operation operation = task.issue.operation();
    boolean shareQueue =
        streamsAreCertain
            ? earlier.issue.stream() == task.issue.stream()
            : operation.plan().streams().shareQueue(earlier.issue.stream(), task.issue.stream());
    if (!shareQueue
        && !Communication.areSafeTogether(
            operation.communication().stream().toList(),
            earlier.issue.operation().communication().stream().toList())) {
      doubts.computeIfAbsent(
          List.of(operation, earlier.issue.operation()),
          _ ->
              new Finding(
                  Finding.Kind.OVERLAPPING_RANKS,
                  "These are in flight on different streams, and their groups differ yet share two"
                      + " devices. Their kernels may start in either order, which can deadlock.",
                  List.of(whereabouts.of(earlier), whereabouts.of(task))));
    }
  }

  @Override
  public void mismatched(Task first, Task second) {
    fault(stories.mismatch(first, second), List.of(first, second));
  }

  @Override
  public void matched(Task first, Task second) {
    boolean inOneExecution = first.sharesExecutionWith(second);
    if (inOneExecution && first.issue.operation().equals(second.issue.operation())) {
      return;
    }
    for (Operation one : candidates(first)) {
      for (Operation other : candidates(second)) {
        if (!inOneExecution || one.block().equals(other.block())) {
          encounters.add(one, other, inOneExecution);
        }
        outOfLockstep.add(one.communication().orElseThrow().operation());
        outOfLockstep.add(other.communication().orElseThrow().operation());
      }
    }
    if (!first.sharesGuessesWith(second)
        || changesPartner(first, second)
        || changesPartner(second, first)) {
      doubtAny(
          List.of(first, second),
          "and whether "
              + first.issue.operation().instruction().name()
              + " meets "
              + second.issue.operation().instruction().name()
              + " may hang on it");
    }
  }

  private static List<Operation> candidates(Task task) {
    return Stream.concat(
            Stream.of(task.issue.operation()), task.issue.context().substitutes().stream())
        .toList();
  }

  /** Windows that cannot be counted stay in lockstep only between one send and one receive. */
  private boolean changesPartner(Task task, Task partner) {
    Operation operation = partner.issue.operation();
    return task.issue.execution() < 0
        && !uncountedPartners
            .computeIfAbsent(List.of(task.device, task.issue.operation()), _ -> operation)
            .equals(operation);
  }

  @Override
  public void doneWithoutStart(int device, Event.AwaitCarried done) {
    Plan plan = planOf(device);
    done.guesses().stream().findFirst().ifPresent(guess -> doubt(guess, plan, HANGS_FOR_SOME));
    faults.add(stories.doneWithoutStart(plan, done.block(), done.id(), device));
  }

  @Override
  public void awaitsCarried(Task start, Event.AwaitCarried done) {
    if (!start.issue.guesses().equals(done.guesses())) {
      Guess guess = (done.guesses().isEmpty() ? start.issue.guesses() : done.guesses()).getLast();
      doubt(
          guess,
          start.issue.operation().plan(),
          "and whether "
              + start.issue.operation().instruction().name()
              + " gets its done may hang on it");
    }
  }

  @Override
  public void neverLeaves(int device, Event.Endless loop) {
    loop.guesses().stream()
        .findFirst()
        .ifPresent(guess -> doubt(guess, planOf(device), HANGS_FOR_SOME));
    faults.add(stories.endless(planOf(device), loop.block(), loop.id(), device));
  }

  private Plan planOf(int device) {
    return plans.get(device / (plans.getFirst().grid().deviceCount() / plans.size()));
  }
}
