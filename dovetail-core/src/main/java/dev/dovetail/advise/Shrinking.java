package dev.dovetail.advise;

import dev.dovetail.explain.Ledger;
import dev.dovetail.memory.Dataflow;
import dev.dovetail.memory.Frame;
import dev.dovetail.plan.Block;
import dev.dovetail.simulate.ThunkRef;
import java.util.Arrays;
import java.util.HashMap;
import java.util.function.IntToDoubleFunction;

/** What the peak of memory loses if some arrays get smaller. */
final class Shrinking {
  private Shrinking() {}

  /**
   * The peak may move to another moment, so this is often less than the arrays lose.
   *
   * @param keptShare for each array of the ledger's flow, the share of its size that remains
   */
  static long savedBytes(Ledger ledger, IntToDoubleFunction keptShare) {
    Dataflow values = ledger.memory().flow();
    var blocks = new HashMap<String, Block>();
    ledger.plan().blocks().forEach(block -> blocks.put(block.computation().name(), block));
    double[] shares = new double[values.valueCount()];
    Arrays.fill(shares, 1);
    for (Frame frame : values.frames()) {
      Block block = blocks.get(frame.computation().name());
      for (int id = 0; block != null && id < block.size(); id++) {
        int[] arrays = ledger.flow().results(new ThunkRef(block, id));
        int[] held = values.values(frame.node(id));
        // A start holds more than the arrays that it is known by, which its done gives.
        for (int leaf = 0; arrays.length == held.length && leaf < held.length; leaf++) {
          int buffer = values.buffer(held[leaf]);
          shares[buffer] = Math.min(shares[buffer], keptShare.applyAsDouble(arrays[leaf]));
        }
      }
    }
    long liveBytes = ledger.peak().liveBytes();
    // Live bytes overstate the peak where kernels write over their operands.
    double peakShare =
        Math.min(1, (double) ledger.memory().peakBytes() / (double) Math.max(1, liveBytes));
    return (long)
        (peakShare
            * (double) (liveBytes - ledger.memory().mostLiveBytes(buffer -> shares[buffer])));
  }
}
