package dev.dovetail.schedule;

import dev.dovetail.memory.Footprint;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** Divides one cap on live bytes between the blocks of a plan. Loop bodies are served first. */
final class MemoryShares {
  private final Plan plan;
  private final List<BlockSearch> searches;
  private final long[][] leanLevels;

  /** Each block's lean list shows what its callers must leave it. */
  MemoryShares(Plan plan, List<BlockSearch> searches, Function<BlockSearch, int[]> leanList) {
    this.plan = plan;
    this.searches = searches;
    leanLevels = new long[searches.size()][];
    for (BlockSearch search : searches) {
      chargeCallees(search, this::leanPeakBytes);
      leanLevels[search.graph().block.index()] = search.footprint().levels(leanList.apply(search));
    }
  }

  long leanPeakBytes(Block block) {
    return Arrays.stream(leanLevels[block.index()]).max().orElse(0);
  }

  /** Each block may use what its callers leave when they are at their leanest. */
  long[] caps(long entryCapBytes) {
    long[] caps = new long[searches.size()];
    Arrays.fill(caps, Long.MAX_VALUE);
    caps[plan.entry().index()] = entryCapBytes;
    for (Block block : plan.blocks().reversed()) {
      ActivityGraph graph = searches.get(block.index()).graph();
      for (int id = 0; id < block.size(); id++) {
        Thunk thunk = block.thunk(id);
        for (Block callee : thunk.blocks()) {
          long callerBytes =
              leanLevels[block.index()][graph.activityOf(id)]
                  - workingBytes(thunk, this::leanPeakBytes);
          caps[callee.index()] =
              Math.min(
                  caps[callee.index()],
                  Math.max(0, caps[block.index()] - callerBytes) + sharedBytes(thunk, callee));
        }
      }
    }
    return caps;
  }

  /** Tells a block's search what its loops and calls need, given the peak of each callee. */
  void chargeCallees(BlockSearch search, ToLongFunction<Block> peakBytes) {
    search.setWorkingBytes(workingBytes(search.graph(), peakBytes));
  }

  /** What each activity of a block needs while it runs, given the peak of each callee. */
  long[] workingBytes(ActivityGraph graph, ToLongFunction<Block> peakBytes) {
    return Arrays.stream(graph.thunks)
        .mapToLong(id -> workingBytes(graph.block.thunk(id), peakBytes))
        .toArray();
  }

  private long workingBytes(Thunk thunk, ToLongFunction<Block> peakBytes) {
    long bytes = 0;
    for (Block callee : thunk.blocks()) {
      bytes = Math.max(bytes, peakBytes.applyAsLong(callee) - sharedBytes(thunk, callee));
    }
    return bytes;
  }

  /** What a callee counts that its caller counts too: a loop's state, or a branch's result. */
  private long sharedBytes(Thunk caller, Block callee) {
    Footprint footprint = searches.get(callee.index()).footprint();
    return caller instanceof Thunk.Loop
        ? footprint.initialBytes()
        : footprint.reversed().initialBytes();
  }
}
