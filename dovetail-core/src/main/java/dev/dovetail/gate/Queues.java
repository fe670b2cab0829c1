package dev.dovetail.gate;

import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Synchronization;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.Permutations;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Where a plan's communication runs, as far as that can matter for a hang. What is alone in flight
 * waits for its peers in the same way on any stream, so it is left out.
 */
final class Queues {
  private final Plan plan;
  private final Map<List<String>, Object> byStart = new HashMap<>();
  private final Set<Block> inCompany = new HashSet<>();

  private Queues(Plan plan) {
    this.plan = plan;
  }

  /** By the names of each start's computation and its own. */
  static Map<List<String>, Object> of(Plan plan) {
    var queues = new Queues(plan);
    boolean carries =
        plan.allBlocks().stream()
            .flatMap(block -> block.thunks().stream())
            .anyMatch(thunk -> thunk instanceof Thunk.Start start && start.doneId() < 0);
    if (carries) {
      queues.inCompany.addAll(plan.allBlocks());
    }
    plan.allBlocks().reversed().forEach(queues::visit);
    return queues.byStart;
  }

  private void visit(Block block) {
    var accompanied = new BitSet();
    var inFlight = new BitSet();
    // A kernel that queues behind communication waits for it, so its place among that counts too.
    int[] eventsBefore = new int[block.size() + 1];
    for (int id = 0; id < block.size(); id++) {
      Thunk thunk = block.thunk(id);
      eventsBefore[id + 1] = eventsBefore[id] + events(block, thunk);
      if (thunk instanceof Thunk.Done done && done.startId() >= 0) {
        inFlight.clear(done.startId());
      } else if (mayWait(thunk) && (!inFlight.isEmpty() || inCompany.contains(block))) {
        accompanied.set(id);
        accompanied.or(inFlight);
      }
      inFlight.set(id, thunk instanceof Thunk.Start && mayWait(thunk));
    }
    BitSet turning = Synchronization.turning(block, Permutations.identity(block.size()));
    for (int id = 0; id < block.size(); id++) {
      Thunk thunk = block.thunk(id);
      if (accompanied.get(id)) {
        inCompany.addAll(thunk.callees());
      }
      if (thunk instanceof Thunk.Start start
          && mayWait(start)
          && (accompanied.get(id) || start.program().isPresent())) {
        byStart.put(
            List.of(block.computation().name(), start.instruction().name()),
            List.of(
                plan.streams().get(start.stream()),
                start.isSync(),
                turning.get(id),
                eventsBefore[id],
                start.doneId() < 0 ? -1 : eventsBefore[start.doneId()]));
      }
    }
  }

  /** How many issues of communication and waits for it a thunk stands for. */
  private static int events(Block block, Thunk thunk) {
    return switch (thunk) {
      case Thunk.Done done -> done.startId() < 0 ? 1 : events(block, block.thunk(done.startId()));
      case Thunk.Start _ -> Block.reach(thunk).isEmpty() ? 0 : 1;
      default -> Block.reach(thunk).isEmpty() ? 0 : 2;
    };
  }

  private boolean mayWait(Thunk thunk) {
    return !Block.reach(thunk).isEmpty()
        || (thunk instanceof Thunk.Start start && plan.streams().mayWaitForPeers(start.stream()));
  }
}
