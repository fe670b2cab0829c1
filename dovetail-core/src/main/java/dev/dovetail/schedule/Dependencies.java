package dev.dovetail.schedule;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Computation;
import dev.dovetail.memory.Dataflow;
import dev.dovetail.memory.Hazards;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Requests;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.GrowingDag;
import dev.dovetail.util.IntList;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;

/** Every ordering between the thunks of one block that a new order must keep. */
final class Dependencies {
  private final Block block;
  private final Adjacency.Builder edges = new Adjacency.Builder();

  private Dependencies(Block block) {
    this.block = block;
  }

  /** For each block of a plan, each thunk's predecessors. */
  static List<Adjacency> of(Plan plan, Dataflow flow, List<FixedOrder.Role[]> roles) {
    var byComputation = new LinkedHashMap<Computation, Dependencies>();
    plan.blocks().forEach(block -> byComputation.put(block.computation(), new Dependencies(block)));
    for (Dependencies each : byComputation.values()) {
      each.addWritten();
      each.addFixedOrder(roles.get(each.block.index()));
    }
    Hazards.find(
        flow,
        (computation, earlier, later) ->
            requireNonNull(byComputation.get(computation)).addHazard(earlier, later));
    byComputation.values().forEach(Dependencies::addGroups);
    return byComputation.values().stream().map(Dependencies::predecessors).toList();
  }

  private Adjacency predecessors() {
    return edges.build(block.size());
  }

  private void add(int earlier, int later) {
    edges.add(later, earlier);
  }

  /** What follows a start's done need not also be tied to the start. */
  private void addHazard(int earlier, int later) {
    int done = block.thunk(earlier) instanceof Thunk.Start start ? start.doneId() : -1;
    add(done >= 0 && done < later ? done : earlier, later);
  }

  private void addWritten() {
    for (int id = 0; id < block.size(); id++) {
      for (int predecessor : block.computation().predecessorIds(id)) {
        add(predecessor, id);
      }
    }
  }

  private void addFixedOrder(FixedOrder.Role[] roles) {
    int lastEffect = -1;
    int lastTransfer = -1;
    var conflicting = new IntList();
    for (int id = 0; id < roles.length; id++) {
      if (roles[id] == FixedOrder.Role.CONFLICTING) {
        conflicting.add(id);
        if (lastTransfer >= 0) {
          add(lastTransfer, id);
        }
      } else if (roles[id] != FixedOrder.Role.UNTIED) {
        if (lastEffect >= 0) {
          add(lastEffect, id);
        }
        lastEffect = id;
      }
      if (roles[id] == FixedOrder.Role.TRANSFER) {
        while (!conflicting.isEmpty()) {
          add(conflicting.removeLast(), id);
        }
        lastTransfer = id;
      }
    }
  }

  /** A group's work goes between its starts and its dones, wherever that closes no cycle. */
  private void addGroups() {
    var unmet = new ArrayList<int[]>();
    for (Requests.Group group : Requests.groups(block)) {
      for (Thunk.Start start : group.starts()) {
        int startId = block.computation().idOf(start.instruction().name());
        for (int work : group.work()) {
          // Edges that the given order already has cannot form a cycle.
          for (int[] edge : new int[][] {{startId, work}, {work, start.doneId()}}) {
            if (edge[0] < edge[1]) {
              add(edge[0], edge[1]);
            } else {
              unmet.add(edge);
            }
          }
        }
      }
    }
    if (!unmet.isEmpty()) {
      var graph = new GrowingDag(predecessors());
      unmet.stream()
          .filter(edge -> graph.addUnlessCyclic(edge[0], edge[1]))
          .forEach(edge -> add(edge[0], edge[1]));
    }
  }
}
