package dev.dovetail.plan.follow;

import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Synchronization;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.Permutations;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;

/**
 * The events of a block's own thunks, which are the same in every execution but for their contexts.
 */
final class Launches {
  private final Plan plan;
  private final Block block;
  private final boolean isTimed;
  private final List<List<Event>> events = new ArrayList<>();
  private boolean haveWindows;
  private boolean involvePeers;

  /** An async call is a plain issue here; the follower adds its program. */
  Launches(Plan plan, Block block, Marks marks, Guide.Purpose purpose) {
    this.plan = plan;
    this.block = block;
    isTimed = purpose == Guide.Purpose.TIMING;
    BitSet synchronous =
        marks == Marks.RECOMPILED
            ? Synchronization.turning(block, Permutations.identity(block.size()))
            : new BitSet();
    var started = new HashMap<Integer, List<Operation>>();
    for (int id = 0; id < block.size(); id++) {
      if (purpose == Guide.Purpose.LOOPS
          || (!isTimed && block.thunk(id) instanceof Thunk.Compute)) {
        events.add(List.of());
        continue;
      }
      var here = new ArrayList<Event>(0);
      events.add(here);
      List<Operation> operations = operations(id);
      for (Operation operation : operations) {
        haveWindows |= operation.hasWindows();
      }
      involvePeers |= involvesPeers(plan, block.thunk(id));
      switch (block.thunk(id)) {
        case Thunk.Start start when start.isSync() -> runAtOnce(operations, here);
        case Thunk.Start start -> {
          started.put(id, operations);
          if (!synchronous.get(id)) {
            operations.forEach(
                operation -> here.add(new Event.Issue(operation, start.stream(), 0)));
          }
        }
        case Thunk.Done(_, int startId) when startId >= 0 && synchronous.get(startId) ->
            runAtOnce(started.getOrDefault(startId, List.of()), here);
        case Thunk.Done(_, int startId) when startId >= 0 ->
            started
                .getOrDefault(startId, List.of())
                .forEach(operation -> here.add(new Event.Await(operation)));
        case Thunk.Done done when isCarried(done) ->
            here.add(new Event.AwaitCarried(block, id, List.of()));
        case Thunk.Collective _ -> runAtOnce(operations, here);
        case Thunk.Compute(_, boolean isFree) when isTimed && !isFree ->
            here.add(new Event.Run(block, id));
        default -> {}
      }
    }
  }

  List<Event> at(int id) {
    return events.get(id);
  }

  boolean haveWindows() {
    return haveWindows;
  }

  /** Whether any of the block's own thunks may wait for another device. */
  boolean involvePeers() {
    return involvePeers;
  }

  private static boolean involvesPeers(Plan plan, Thunk thunk) {
    return switch (thunk) {
      case Thunk.Start start ->
          !start.communications().isEmpty() || plan.streams().mayWaitForPeers(start.stream());
      case Thunk.Done done -> isCarried(done);
      default -> !thunk.communications().isEmpty();
    };
  }

  private static boolean isCarried(Thunk.Done done) {
    return done.startId() < 0 && !Keys.IS_HOST_TRANSFER.of(done.instruction());
  }

  private List<Operation> operations(int id) {
    Thunk thunk = block.thunk(id);
    if (thunk instanceof Thunk.Start start
        && (start.program().isPresent() || start.communications().isEmpty())) {
      return start.doneId() >= 0
              && (isTimed || involvesPeers(plan, thunk) || start.program().isPresent())
          ? List.of(new Operation(plan, block, id, Optional.empty()))
          : List.of();
    }
    return Operation.of(plan, block, id);
  }

  private static void runAtOnce(List<Operation> operations, List<Event> events) {
    for (Operation operation : operations) {
      events.add(new Event.Issue(operation, Event.COMPUTE_STREAM, 0));
      events.add(new Event.Await(operation));
    }
  }
}
