package dev.dovetail.schedule;

import dev.dovetail.hlo.Opcode;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.IntList;
import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.Predicate;

/**
 * A block as activities on machines. Thunks that take no time are folded into the edges, which
 * halves the graph. Activity ids follow the block's own order wherever that is legal.
 */
final class ActivityGraph {
  private static final int MAX_FOLDED_EDGES = 8;

  final Block block;
  final Adjacency thunkPredecessors;
  final Adjacency thunkSuccessors;
  final Adjacency predecessors;
  final Adjacency successors;
  final int[] machines;
  final Machines pool;

  /**
   * Each activity's thunk. A start whose issue matters to others has two activities: issue, then
   * transfer.
   */
  final int[] thunks;

  private final int[] activityOfThunk;

  /** The plain collectives that are taken as split get a stream, although they have no start. */
  ActivityGraph(
      Block block, Adjacency thunkPredecessors, Machines pool, Predicate<Thunk> isTakenAsSplit) {
    this.block = block;
    this.thunkPredecessors = thunkPredecessors;
    this.thunkSuccessors = thunkPredecessors.inverted(block.size());
    this.pool = pool;
    activityOfThunk = new int[block.size()];
    int[][] awaited = new int[block.size()][];
    int[] lastActivities = new int[block.size()];
    var thunkOfActivity = new IntList();
    var machineOfActivity = new IntList();
    var edges = new Adjacency.Builder();
    for (int id : Permutations.topological(thunkPredecessors, thunkSuccessors, id -> id)) {
      Thunk thunk = block.thunk(id);
      int[] needs = needs(id, awaited);
      if (thunk instanceof Thunk.Compute compute
          && compute.isFree()
          && (needs.length <= 1 || thunkSuccessors.count(id) == 1)
          && needs.length <= MAX_FOLDED_EDGES
          && !reservesMemory(thunk)) {
        activityOfThunk[id] = -1;
        awaited[id] = needs;
        continue;
      }
      int activity = thunkOfActivity.size();
      activityOfThunk[id] = activity;
      awaited[id] = new int[] {activity};
      Arrays.stream(needs).forEach(need -> edges.add(activity, need));
      thunkOfActivity.add(id);
      if (thunk instanceof Thunk.Start start && !start.isSync()) {
        if (thunkSuccessors.count(id) > 1 || start.doneId() < 0) {
          machineOfActivity.add(Problem.COMPUTE);
          thunkOfActivity.add(id);
          edges.add(activity + 1, activity);
        }
        machineOfActivity.add(pool.of(start));
      } else if (isTakenAsSplit.test(thunk)) {
        machineOfActivity.add(pool.ofStream(0));
      } else if (thunk instanceof Thunk.Done(_, int startId)) {
        if (startId >= 0) {
          edges.add(activity, lastActivities[startId]);
        }
        machineOfActivity.add(Problem.NO_MACHINE);
      } else {
        machineOfActivity.add(
            thunk.bypassesQueue()
                ? Problem.ALL_MACHINES
                : thunk instanceof Thunk.Compute compute && compute.isFree()
                    ? Problem.NO_MACHINE
                    : Problem.COMPUTE);
      }
      lastActivities[id] = thunkOfActivity.size() - 1;
    }
    thunks = thunkOfActivity.toArray();
    machines = machineOfActivity.toArray();
    predecessors = edges.build(thunks.length);
    successors = predecessors.inverted(thunks.length);
    pinDonesThatStartsAwait();
  }

  int size() {
    return thunks.length;
  }

  /** The activity that issues a thunk; -1 if the thunk is folded away. */
  int activityOf(int id) {
    return activityOfThunk[id];
  }

  /** The activity that does a thunk's work. */
  int lastActivityOf(int id) {
    return activityOfThunk[id] + (isIssueOnly(activityOfThunk[id]) ? 1 : 0);
  }

  boolean isIssueOnly(int activity) {
    return activity + 1 < size() && thunks[activity + 1] == thunks[activity];
  }

  boolean isQueued(int activity) {
    return machines[activity] > Problem.COMPUTE;
  }

  /** The length of each activity, given that of each thunk. */
  double[] lengths(double[] thunkLengths) {
    double[] lengths = new double[size()];
    Arrays.setAll(lengths, activity -> isIssueOnly(activity) ? 0 : thunkLengths[thunks[activity]]);
    return lengths;
  }

  private int[] needs(int id, int[][] awaited) {
    if (thunkPredecessors.count(id) == 1) {
      return awaited[thunkPredecessors.item(thunkPredecessors.begin(id))];
    }
    var needs = new IntList();
    for (int predecessor : thunkPredecessors.of(id)) {
      for (int activity : awaited[predecessor]) {
        needs.add(activity);
      }
    }
    return needs.toArray();
  }

  private static boolean reservesMemory(Thunk thunk) {
    return thunk.instruction().opcode() == Opcode.CUSTOM_CALL;
  }

  /** The compute stream issues every start, so it must be free between a done and such a start. */
  private void pinDonesThatStartsAwait() {
    var feedsStart = new BitSet();
    for (int activity = size() - 1; activity >= 0; activity--) {
      if (machines[activity] == Problem.NO_MACHINE
          && Arrays.stream(successors.of(activity))
              .anyMatch(next -> isQueued(next) || feedsStart.get(next))) {
        if (block.thunk(thunks[activity]) instanceof Thunk.Done) {
          machines[activity] = Problem.COMPUTE;
        } else {
          feedsStart.set(activity);
        }
      }
    }
  }

  /** The activities of an order of thunks. */
  int[] activitiesIn(int[] order) {
    var activities = new IntList();
    for (int id : order) {
      for (int activity = activityOf(id);
          activity >= 0 && activity <= lastActivityOf(id);
          activity++) {
        activities.add(activity);
      }
    }
    return activities.toArray();
  }
}
