package dev.dovetail.rewrite;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Computation;
import dev.dovetail.memory.Frame;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.memory.Orders;
import dev.dovetail.plan.Block;
import dev.dovetail.util.Levels;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** The device memory that is spare while each instruction runs, as passes spend it. */
public final class Headroom {
  private final Supplier<MemoryModel> memory;
  private final long capBytes;
  private final Map<Computation, long[]> liveBytes = new HashMap<>();
  private final Map<Block, Levels> spareBytes = new HashMap<>();

  /** What a module in its own order leaves of a cap on live bytes. */
  public Headroom(Supplier<MemoryModel> memory, long capBytes) {
    this.memory = memory;
    this.capBytes = capBytes;
  }

  /** By instruction id. Spend in callees first, as their callers then see what is left. */
  Levels of(Block block) {
    Levels known = spareBytes.get(block);
    if (known == null) {
      long[] spare = Arrays.stream(liveBytes(block)).map(live -> capBytes - live).toArray();
      for (int id = 0; id < spare.length; id++) {
        for (Block callee : block.thunk(id).blocks()) {
          spare[id] = Math.min(spare[id], of(callee).least(0, callee.size()));
        }
      }
      known = new Levels(spare);
      spareBytes.put(block, known);
    }
    return known;
  }

  private long[] liveBytes(Block block) {
    if (liveBytes.isEmpty()) {
      long[] byNode = memory.get().liveBytesByNode(Orders.AS_WRITTEN);
      for (Frame frame : memory.get().flow().frames()) {
        long[] most = liveBytes.computeIfAbsent(frame.computation(), each -> new long[each.size()]);
        Arrays.setAll(most, id -> Math.max(most[id], byNode[frame.node(id)]));
      }
    }
    return requireNonNull(liveBytes.get(block.computation()));
  }
}
