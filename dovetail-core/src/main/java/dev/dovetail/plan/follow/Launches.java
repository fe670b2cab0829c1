package dev.dovetail.plan.follow;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Step;
import dev.dovetail.plan.Synchronization;
import dev.dovetail.util.Permutations;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;

/**
 * The events of a block's own steps, which are the same in every execution but for their labels.
 */
public final class Launches {
  private final Block block;
  private final List<List<Event>> events = new ArrayList<>();
  private boolean haveWindows;
  private boolean awaitCarried;

  Launches(Plan plan, Block block, Marks marks, Optional<double[]> micros) {
    this.block = block;
    BitSet synchronous =
        marks == Marks.RECOMPILED
            ? Synchronization.turning(block, Permutations.identity(block.size()))
            : new BitSet();
    var started = new HashMap<Integer, List<Operation>>();

    for (int id = 0; id < block.size(); id++) {
      var here = new ArrayList<Event>(0);
      events.add(here);
      double workMicros = micros.isPresent() ? micros.get()[id] : 0;
      List<Operation> operations = operations(plan, id, micros.isPresent());
      haveWindows |= operations.stream().anyMatch(Operation::hasWindows);
      switch (block.step(id)) {
        case Step.Start start when start.isSync() -> runAtOnce(operations, here);
        case Step.Start start -> {
          started.put(id, operations);

          if (!synchronous.get(id)) {
            operations.forEach(
                operation -> here.add(new Event.Issue(operation, start.stream(), 0, List.of())));
          }
        }
        case Step.Done(_, int startId) when startId >= 0 && synchronous.get(startId) ->
            runAtOnce(started.getOrDefault(startId, List.of()), here);
        case Step.Done(_, int startId) when startId >= 0 ->
            started
                .getOrDefault(startId, List.of())
                .forEach(operation -> here.add(new Event.Await(operation)));
        case Step.Done(Instruction done, _) when !done.flag("is_host_transfer") -> {
          awaitCarried = true;
          here.add(new Event.AwaitCarried(block, id, List.of()));
        }
        case Step.Collective _ -> runAtOnce(operations, here);
        case Step.Compute _ when workMicros > 0 -> here.add(new Event.Work(workMicros));
        default -> {}
      }
    }
  }

  /** For each step of a block, the communications that it issues, each with its stream. */
  public static List<List<Event.Issue>> issues(Plan plan, Block block) {
    return new Launches(plan, block, Marks.AS_WRITTEN, Optional.empty())
        .events.stream().map(events -> Traces.issues(events).toList()).toList();
  }

  List<Event> at(int id) {
    return events.get(id);
  }

  boolean emitsAt(int id) {
    return !events.get(id).isEmpty();
  }

  boolean haveWindows() {
    return haveWindows;
  }

  boolean awaitCarried() {
    return awaitCarried;
  }

  private List<Operation> operations(Plan plan, int id, boolean timed) {
    Step step = block.step(id);
    if (step.communications().isEmpty()) {
      return timed && step instanceof Step.Start start && start.doneId() >= 0
          ? List.of(new Operation(plan, block, id, Optional.empty()))
          : List.of();
    }
    return step.communications().stream()
        .map(one -> new Operation(plan, block, id, Optional.of(one)))
        .toList();
  }

  private static void runAtOnce(List<Operation> operations, List<Event> events) {
    for (Operation operation : operations) {
      events.add(new Event.Issue(operation, Event.COMPUTE_STREAM, 0, List.of()));
      events.add(new Event.Await(operation));
    }
  }
}
