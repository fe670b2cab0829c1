package dev.dovetail.simulate;

import dev.dovetail.plan.Block;
import dev.dovetail.plan.Thunk;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How the compute of a block stands to one of its collectives.
 *
 * @param feedingMicros what it needs
 * @param followingMicros what needs it
 * @param independentMicros the rest
 */
record Relatives(double feedingMicros, double followingMicros, double independentMicros) {
  /** The relatives of some thunks of a block, whose thunks take these times. */
  static List<Relatives> of(Block block, double[] thunkMicros, int[] ids) {
    int[] kernels =
        IntStream.range(0, block.size())
            .filter(id ->
                thunkMicros[id] > 0
                    && !(block.thunk(id) instanceof Thunk.Start)
                    && !block.thunk(id).bypassesQueue())
            .toArray();
    double total = Arrays.stream(kernels).mapToDouble(id -> thunkMicros[id]).sum();
    var relatives = new ArrayList<Relatives>();
    for (int first = 0; first < ids.length; first += Long.SIZE) {
      int[] batch = Arrays.copyOfRange(ids, first, Math.min(ids.length, first + Long.SIZE));
      double[] feeding = sums(related(block, batch, false), kernels, thunkMicros);
      double[] following = sums(related(block, batch, true), kernels, thunkMicros);
      for (int i = 0; i < batch.length; i++) {
        relatives.add(new Relatives(feeding[i], following[i], total - feeding[i] - following[i]));
      }
    }
    return relatives;
  }

  /** Whether the collective stands at either end of its block, with little work beyond it. */
  boolean isAtAnEnd() {
    return Math.min(feedingMicros, followingMicros)
        < (feedingMicros + followingMicros + independentMicros) / 10;
  }

  private static double[] sums(long[] bits, int[] kernels, double[] micros) {
    double[] sums = new double[Long.SIZE];
    for (int id : kernels) {
      for (long left = bits[id]; left != 0; left &= left - 1) {
        sums[Long.numberOfTrailingZeros(left)] += micros[id];
      }
    }
    return sums;
  }

  /**
   * For each thunk, a bit for each of up to 64 thunks that it follows from, or else that it feeds.
   */
  private static long[] related(Block block, int[] ids, boolean following) {
    long[] bits = new long[block.size()];
    IntStream.range(0, ids.length).forEach(i -> bits[ids[i]] |= 1L << i);
    for (int i = 0; i < bits.length; i++) {
      int id = following ? i : bits.length - 1 - i;
      for (int predecessor : block.computation().predecessorIds(id)) {
        bits[following ? id : predecessor] |= bits[following ? predecessor : id];
      }
    }
    return bits;
  }
}
