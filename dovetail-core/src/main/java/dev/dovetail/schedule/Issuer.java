package dev.dovetail.schedule;

import dev.dovetail.plan.Block;
import dev.dovetail.plan.StreamResource;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.IntList;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Turns a timetable into the order in which the compute stream issues thunks.
 *
 * <p>A start goes ahead of the kernel during which its work is due to begin. Folded thunks go just
 * ahead of their first use. So does a done that frees nothing, which leaves the most room for a
 * collective that runs slower than predicted.
 */
final class Issuer {
  private static final List<StreamResource> COMMUNICATING =
      Arrays.stream(StreamResource.values()).filter(StreamResource::communicates).toList();

  private final ActivityGraph graph;
  private final Block block;
  private final IssueRules rules;
  private final IntList order = new IntList();
  private final boolean[] issued;
  private final int[] visited;
  private final IntList stack = new IntList();
  private final List<ArrayDeque<Integer>> inFlight =
      Stream.generate(ArrayDeque<Integer>::new).limit(StreamResource.values().length).toList();

  private Issuer(ActivityGraph graph, IssueRules rules) {
    this.graph = graph;
    this.block = graph.block;
    this.rules = rules;
    issued = new boolean[block.size()];
    visited = new int[block.size()];
  }

  static int[] order(ActivityGraph graph, IssueRules rules, Timetable timetable) {
    var issuer = new Issuer(graph, rules);
    int[] activities = timetable.byStart();
    int[] queued = Arrays.stream(activities).filter(graph::isQueued).toArray();
    int next = 0;
    issuer.issueEarliest(-1);
    for (int activity : activities) {
      if (graph.isIssueOnly(activity)) {
        continue;
      }
      if (graph.machines[activity] == Problem.COMPUTE) {
        for (;
            next < queued.length
                && timetable.starts[queued[next]] < timetable.end(activity)
                && issuer.hasRoomBy(queued[next], timetable, timetable.starts[activity]);
            next++) {
          issuer.issueUnlessDeferred(graph.thunks[queued[next]]);
        }
      }
      // A start that had no room waits for a later kernel, or for its first use.
      if (!graph.isQueued(activity)
          || issuer.hasRoomBy(activity, timetable, timetable.starts[activity])) {
        issuer.issueUnlessDeferred(graph.thunks[activity]);
      }
    }
    IntStream.range(0, issuer.issued.length)
        .filter(id -> id != graph.block.computation().rootId() && !rules.isLatest(id))
        .filter(id -> graph.thunkSuccessors.count(id) == 0)
        .forEach(issuer::issue);
    IntStream.range(0, issuer.issued.length)
        .filter(id -> id != graph.block.computation().rootId())
        .forEach(issuer::issue);
    issuer.issue(graph.block.computation().rootId());
    return Overtaking.repaired(graph, issuer.order.toArray());
  }

  /** Whether a start could be issued at a time without waiting for another to leave its stream. */
  private boolean hasRoomBy(int activity, Timetable timetable, long time) {
    if (issued[graph.thunks[activity]]
        || !(block.thunk(graph.thunks[activity]) instanceof Thunk.Start start)) {
      return true;
    }
    return inTheWay(start).stream()
        .allMatch(other -> timetable.end(graph.lastActivityOf(other)) <= time);
  }

  private void issueUnlessDeferred(int id) {
    if (!rules.isDeferred(id)) {
      issue(id);
    }
  }

  /** Issues a thunk after whatever it still needs. */
  private void issue(int wanted) {
    int base = stack.size();
    stack.add(wanted);
    while (stack.size() > base) {
      int id = stack.last();
      if (issued[id]) {
        stack.removeLast();
      } else if (visited[id] < graph.thunkPredecessors.count(id)) {
        stack.add(graph.thunkPredecessors.item(graph.thunkPredecessors.begin(id) + visited[id]++));
      } else {
        int obstacle = obstacle(id);
        if (obstacle >= 0) {
          stack.add(obstacle);
        } else {
          append(stack.removeLast());
          pushEarliest(id);
        }
      }
    }
  }

  private void append(int id) {
    issued[id] = true;
    order.add(id);
    if (block.thunk(id) instanceof Thunk.Start start && start.doneId() >= 0) {
      flights(start.resource()).add(id);
    } else if (block.thunk(id) instanceof Thunk.Done(_, int startId) && startId >= 0) {
      flights(((Thunk.Start) block.thunk(startId)).resource()).remove(startId);
    }
  }

  /** A done that has to come before a thunk and can; -1 if there is none. */
  private int obstacle(int id) {
    Thunk thunk = block.thunk(id);
    List<Integer> starts = List.of();
    if (thunk.bypassesQueue()) {
      starts = communicating().toList();
    } else if (thunk instanceof Thunk.Start start) {
      starts = inTheWay(start);
    } else if (thunk instanceof Thunk.Done(_, int startId)
        && startId >= 0
        && block.thunk(startId) instanceof Thunk.Start own) {
      // Whatever was queued earlier has ended too, and its memory may as well go.
      starts =
          flights(own.resource()).stream()
              .takeWhile(other -> other != startId)
              .filter(other ->
                  rules
                      .streams()
                      .shareQueue(own.stream(), ((Thunk.Start) block.thunk(other)).stream()))
              .toList();
    }
    for (int start : starts) {
      int done = ((Thunk.Start) block.thunk(start)).doneId();
      if (isReady(done)) {
        return done;
      }
    }
    return -1;
  }

  /**
   * The starts in flight that a limit, or the overlapping-ranks rule, keeps from joining this one.
   */
  private List<Integer> inTheWay(Thunk.Start start) {
    ArrayDeque<Integer> alike = flights(start.resource());
    int excess = alike.size() - (start.resource().inFlightLimit(rules.maxInFlight()) - 1);
    var found =
        new ArrayList<Integer>(excess > 0 ? alike.stream().limit(excess).toList() : List.of());
    if (!rules.streams().isOneQueue() && start.resource().communicates()) {
      for (StreamResource resource : COMMUNICATING) {
        for (int other : flights(resource)) {
          if (rules.streams().mayDeadlock(start, (Thunk.Start) block.thunk(other))) {
            found.add(other);
          }
        }
      }
    }
    return found;
  }

  private Stream<Integer> communicating() {
    return COMMUNICATING.stream().flatMap(resource -> flights(resource).stream());
  }

  @SuppressWarnings("EnumOrdinal") // A dense index, in a hot path.
  private ArrayDeque<Integer> flights(StreamResource resource) {
    return inFlight.get(resource.ordinal());
  }

  private void issueEarliest(int after) {
    pushEarliest(after);
    while (!stack.isEmpty()) {
      issue(stack.removeLast());
    }
  }

  private void pushEarliest(int after) {
    int[] waiting = rules.earliestAfter(after);
    for (int i = waiting.length - 1; i >= 0; i--) {
      if (!issued[waiting[i]]
          && Arrays.stream(rules.awaitedByEarliest(waiting[i])).allMatch(id -> issued[id])) {
        stack.add(waiting[i]);
      }
    }
  }

  /** Whether all that a thunk needs has been issued, or is folded and could be. */
  private boolean isReady(int id) {
    return Arrays.stream(rules.awaited(id)).allMatch(needed -> issued[needed]);
  }
}
