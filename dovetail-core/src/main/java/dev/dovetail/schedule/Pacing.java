package dev.dovetail.schedule;

import dev.dovetail.memory.Dataflow;
import dev.dovetail.memory.Footprint;
import dev.dovetail.memory.Orders;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Plan;
import dev.dovetail.simulate.BlockTimes;
import dev.dovetail.util.Lazy;
import dev.dovetail.util.Permutations;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;

/** Orders a whole plan with a {@link Pacer}, at any pace. Any number of threads may ask at once. */
public final class Pacing {
  /** One of so many parts of the memory may hold what is made long before its use. */
  private static final int HANDY_PARTS = 24;

  private final List<Paced> blocks = new ArrayList<>();
  private final List<BlockSearch> searches;
  private final MemoryShares shares;

  /** Orders that have not been packed, and the most that is live in them. */
  public record Sketch(Orders orders, long liveBytes) {}

  @SuppressWarnings("ArrayRecordComponent") // Never compared, and never leaves this class.
  private record Paced(
      double[] micros, Urgency urgency, StreamQueues.Kinds kinds, int[] reference) {}

  /** Prepares for caps of about so many live bytes. */
  public Pacing(OrderRules rules, Prices prices, Dataflow flow, long capBytes) {
    Plan plan = rules.plan();
    searches = BlockSearch.ofEach(rules, prices, flow);
    var references = new int[searches.size()][];
    shares =
        new MemoryShares(
            plan,
            searches,
            search -> references[search.graph().block.index()] = reference(search, capBytes));
    var times = new Lazy<>(() -> new BlockTimes(plan, prices, Orders.AS_WRITTEN));
    for (BlockSearch search : searches) {
      ActivityGraph graph = search.graph();
      double[] micros =
          graph.lengths(prices.thunkMicros(graph.block, callee -> times.get().micros(callee)));
      blocks.add(
          new Paced(
              micros,
              new Urgency(graph, micros, search.footprint(), capBytes / HANDY_PARTS),
              new StreamQueues.Kinds(graph, micros, plan.streams()),
              references[graph.block.index()]));
    }
  }

  /** The block's own order is the better guide, if it fits. */
  private static int[] reference(BlockSearch search, long capBytes) {
    int[] own = Permutations.identity(search.graph().size());
    return search.footprint().peakBytes(own) <= capBytes ? own : search.findLeanList();
  }

  /** The orders for a pace, under a cap on live bytes. */
  public Sketch at(Pace pace, long capBytes) {
    long[] caps = shares.caps(capBytes);
    long[] peaks = new long[searches.size()];
    var orders = new HashMap<String, int[]>();
    for (int index = 0; index < peaks.length; index++) {
      BlockSearch search = searches.get(index);
      ActivityGraph graph = search.graph();
      Paced block = blocks.get(index);
      Footprint footprint =
          search
              .footprint()
              .withWorkingBytes(shares.workingBytes(graph, callee -> peaks[callee.index()]));
      var guard = new MemoryGuard(footprint, caps[index], block.reference);
      int[] order =
          search.legalOrder(
              new Pacer(
                      graph,
                      block.micros,
                      block.urgency,
                      pace,
                      new StreamQueues(graph, block.kinds),
                      guard)
                  .list());
      orders.put(graph.block.computation().name(), order);
      peaks[index] = footprint.peakBytes(graph.activitiesIn(order));
    }
    return new Sketch(new Orders(orders), peaks[peaks.length - 1]);
  }
}
