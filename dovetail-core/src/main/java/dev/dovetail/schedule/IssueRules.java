package dev.dovetail.schedule;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.attribute.Placement;
import dev.dovetail.memory.Footprint;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Requests;
import dev.dovetail.plan.Streams;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.IntList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What an {@link Issuer} needs to know of a block beyond its timetable. */
final class IssueRules {
  private static final int[] NONE = {};

  private final ActivityGraph graph;
  private final Streams streams;
  private final int maxInFlight;
  private final BitSet latest = new BitSet();
  private final BitSet deferred = new BitSet();
  private final Map<Integer, int[]> awaitedByEarliest = new HashMap<>();
  private final Adjacency earliestAfter;

  IssueRules(ActivityGraph graph, Footprint footprint, Streams streams, int maxInFlight) {
    this.graph = graph;
    this.streams = streams;
    this.maxInFlight = maxInFlight;
    Block block = graph.block;
    var triggers = new Adjacency.Builder();
    for (int id = 0; id < block.size(); id++) {
      Placement placement = Requests.placement(block.thunk(id));
      latest.set(id, placement == Placement.LATEST);
      deferred.set(
          id,
          latest.get(id) || (block.thunk(id) instanceof Thunk.Done && freesLittle(id, footprint)));
      if (placement == Placement.EARLIEST) {
        int[] awaited = awaited(id);
        awaitedByEarliest.put(id, awaited);
        for (int trigger : awaited.length == 0 ? new int[] {-1} : awaited) {
          triggers.add(trigger + 1, id);
        }
      }
    }
    earliestAfter = triggers.build(block.size() + 1);
  }

  Streams streams() {
    return streams;
  }

  int maxInFlight() {
    return maxInFlight;
  }

  /** Whether rules that a timetable leaves out are likely to change its time. */
  boolean areTight() {
    return maxInFlight < Integer.MAX_VALUE || !streams.isOneQueue();
  }

  boolean isLatest(int id) {
    return latest.get(id);
  }

  /** Whether a thunk waits until something needs it. */
  boolean isDeferred(int id) {
    return deferred.get(id);
  }

  /**
   * The thunks that ask to come early and that wait for this one; for -1, those that wait for none.
   */
  int[] earliestAfter(int id) {
    return earliestAfter.count(id + 1) == 0 ? NONE : earliestAfter.of(id + 1);
  }

  int[] awaitedByEarliest(int id) {
    return awaitedByEarliest.getOrDefault(id, NONE);
  }

  /** The first request that the block's own order does not meet. */
  Optional<String> unmetAsWritten() {
    int size = graph.block.size();
    // Only a scheduling group adds an edge against the given order.
    Stream<String> groups =
        IntStream.range(0, size)
            .filter(id ->
                Arrays.stream(graph.thunkPredecessors.of(id))
                    .anyMatch(predecessor -> predecessor > id))
            .mapToObj(id ->
                "the scheduling group of "
                    + graph.block.thunk(id).instruction()
                    + " does not overlap its collectives");
    Stream<String> early =
        awaitedByEarliest.keySet().stream()
            .sorted()
            .filter(id ->
                hasKernelBetween(
                    Arrays.stream(requireNonNull(awaitedByEarliest.get(id))).max().orElse(-1), id))
            .map(id ->
                graph.block.thunk(id).instruction() + " has to be placed as early as it can be");
    Stream<String> late =
        latest.stream()
            .filter(id ->
                hasKernelBetween(
                    id,
                    Arrays.stream(beyondFreeThunks(id, graph.thunkSuccessors)).min().orElse(size)))
            .mapToObj(id ->
                graph.block.thunk(id).instruction() + " has to be placed as late as it can be");
    return Stream.concat(groups, Stream.concat(early, late)).findFirst();
  }

  private boolean hasKernelBetween(int after, int before) {
    return IntStream.range(after + 1, before)
        .anyMatch(id ->
            graph.block.thunk(id) instanceof Thunk.Compute
                && !isFree(id)
                && !latest.get(id)
                && !awaitedByEarliest.containsKey(id));
  }

  /** A thunk's predecessors, looking through those that launch nothing. */
  int[] awaited(int id) {
    return beyondFreeThunks(id, graph.thunkPredecessors);
  }

  private int[] beyondFreeThunks(int id, Adjacency neighbours) {

    if (neighbours.count(id) == 1 && !isFree(neighbours.item(neighbours.begin(id)))) {
      return neighbours.of(id);
    }
    var found = new IntList();
    var seen = new HashSet<Integer>();
    var unvisited = new IntList();
    unvisited.add(id);
    while (!unvisited.isEmpty()) {
      for (int neighbour : neighbours.of(unvisited.removeLast())) {
        if (seen.add(neighbour)) {
          (isFree(neighbour) ? unvisited : found).add(neighbour);
        }
      }
    }
    return found.toArray();
  }

  private boolean isFree(int id) {
    return graph.block.thunk(id) instanceof Thunk.Compute compute && compute.isFree();
  }

  /**
   * Whether a done holds little besides its result, as that of a gather or an in-place reduction.
   */
  private boolean freesLittle(int id, Footprint footprint) {
    long held =
        Arrays.stream(footprint.itemsOfNode().of(graph.activityOf(id)))
            .mapToLong(footprint::bytes)
            .sum();
    long result = graph.block.thunk(id).instruction().shape().byteSize();
    return held - result <= result / 8;
  }
}
