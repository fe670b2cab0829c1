package dev.dovetail.schedule;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Computation;
import dev.dovetail.memory.Dataflow;
import dev.dovetail.memory.Footprint;
import dev.dovetail.memory.Frame;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.memory.Orders;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.simulate.Prospects;
import dev.dovetail.simulate.Simulation;
import dev.dovetail.util.IntList;
import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ForkJoinTask;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * Shows what reordering could gain, from the search's first constructions alone. Its orders are
 * only timed, never written, so it needs no rewrite to take a plain collective as async.
 */
public final class QuickProspects implements Prospects {
  /** Every construction is tried on a block below this size. */
  private static final int SMALL_ACTIVITIES = 200;

  private final Simulation simulation;
  private final MemoryModel memory;
  private final long spareBytes;
  private final BooleanSupplier inLockstep;

  /** What all blocks share. */
  private record Prepared(
      Plan plan,
      OrderRules rules,
      Map<Computation, Frame> frames,
      Map<Computation, Long> roomBytes) {}

  /**
   * Prospects for a simulated plan.
   *
   * @param spareBytes what the memory limit leaves unused
   * @param inLockstep as for {@link OrderRules}; asked only if a search is needed
   */
  public QuickProspects(
      Simulation simulation, MemoryModel memory, long spareBytes, BooleanSupplier inLockstep) {
    this.inLockstep = inLockstep;
    this.simulation = simulation;
    this.memory = memory;
    this.spareBytes = spareBytes;
  }

  @Override
  public Map<Block, Found> find(List<Block> blocks) {
    // Nearly every module is in lockstep, so the search goes ahead while that is being checked.
    ForkJoinTask<Boolean> isInLockstep = ForkJoinTask.adapt(inLockstep::getAsBoolean).fork();
    Map<Block, Found> found = find(blocks, prepare(true));
    return isInLockstep.join() ? found : find(blocks, prepare(false));
  }

  private Map<Block, Found> find(List<Block> blocks, Prepared prepared) {
    var found = new LinkedHashMap<Block, Found>();
    blocks.forEach(block -> found.put(block, find(block, prepared)));
    return found;
  }

  private Found find(Block given, Prepared prepared) {
    Plan plan = prepared.plan;
    Block block = plan.blocks().get(given.index());
    Prices prices = simulation.prices();
    var graph =
        new ActivityGraph(
            block,
            prepared.rules.dependencies(block),
            new Machines(plan.streams(), block, prices),
            plan::maySplit);
    Footprint footprint =
        Footprint.of(
            memory.flow(),
            requireNonNull(prepared.frames.get(block.computation())),
            graph::activityOf,
            graph.size());
    var lengths = new Lengths(plan, prices, block, simulation.blocks().thunkMicros(block));
    long capBytes =
        footprint.peakBytes(Permutations.identity(graph.size()))
            + requireNonNull(prepared.roomBytes.get(block.computation()));
    Timetable free = best(lengths.problem(graph, footprint, Long.MAX_VALUE));
    if (footprint.peakBytes(free.byStart()) <= capBytes) {
      return new Found(Optional.of(order(graph, free)), Optional.empty());
    }
    Timetable capped = best(lengths.problem(graph, footprint, capBytes));
    return new Found(
        capped.overflowBytes > 0 ? Optional.empty() : Optional.of(order(graph, capped)),
        Optional.of(order(graph, free)));
  }

  private Prepared prepare(boolean isInLockstep) {
    Plan plan = simulation.plan().withoutSyncMarks();
    Dataflow flow = memory.flow();
    long[] liveBytes = memory.liveBytesByNode(Orders.AS_WRITTEN);
    long ceilingBytes = Arrays.stream(liveBytes).max().orElse(0) + spareBytes;
    var frames = new HashMap<Computation, Frame>();
    var roomBytes = new HashMap<Computation, Long>();
    for (Frame frame : flow.frames()) {
      frames.putIfAbsent(frame.computation(), frame);
      long peakBytes =
          IntStream.range(0, frame.computation().size())
              .mapToLong(id -> liveBytes[frame.node(id)])
              .max()
              .orElse(0);
      roomBytes.merge(frame.computation(), ceilingBytes - peakBytes, Math::min);
    }
    return new Prepared(
        plan, new OrderRules(plan, flow, isInLockstep, Integer.MAX_VALUE), frames, roomBytes);
  }

  private static Timetable best(Problem problem) {
    int[] given = Permutations.identity(problem.size());
    var improver = new Improver(problem);
    return StartingLists.recipes(problem.size() < SMALL_ACTIVITIES).stream()
        .map(recipe -> improver.settle(improver.place(recipe.list(problem, given)), 1))
        .reduce((a, b) -> b.isBetterThan(a) ? b : a)
        .orElseThrow();
  }

  /**
   * Queued work goes ahead of the kernel during which it is due, and the rest where it is needed.
   */
  private static int[] order(ActivityGraph graph, Timetable timetable) {
    int[] activities = timetable.byStart();
    int[] queued = Arrays.stream(activities).filter(graph::isQueued).toArray();
    var wanted = new IntList();
    int next = 0;
    for (int activity : activities) {
      long begin = timetable.starts[activity];
      while (next < queued.length
          && timetable.starts[queued[next]] < timetable.end(activity)
          && Arrays.stream(graph.predecessors.of(queued[next]))
              .allMatch(needed -> timetable.end(needed) <= begin)) {
        wanted.add(graph.thunks[queued[next++]]);
      }
      if (graph.machines[activity] != Problem.NO_MACHINE) {
        wanted.add(graph.thunks[activity]);
      }
    }
    IntStream.range(0, graph.block.size()).forEach(wanted::add);
    return Permutations.postOrder(
        graph.block.size(), graph.thunkPredecessors::of, wanted.toArray());
  }
}
