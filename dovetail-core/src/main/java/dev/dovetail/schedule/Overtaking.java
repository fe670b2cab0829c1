package dev.dovetail.schedule;

import dev.dovetail.plan.Block;
import dev.dovetail.plan.Synchronization;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.IntList;
import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;

/**
 * XLA runs a collective on the compute stream, past the queue, when nothing real stands between its
 * start and its done. So that it overtakes nothing, all others in flight are finished first. On one
 * stream that is free: they would have ended before it anyway.
 */
final class Overtaking {
  private Overtaking() {}

  static int[] repaired(ActivityGraph graph, int[] order) {
    Block block = graph.block;
    int[] places = Permutations.inverse(order);
    var result = new IntList();
    var written = new BitSet();
    var inFlight = new LinkedHashSet<Integer>();
    int gapEnd = 0;
    for (int place = 0; place < order.length; place++) {
      int id = order[place];
      Thunk thunk = block.thunk(id);
      gapEnd = Math.max(gapEnd, place);
      while (gapEnd < order.length
          && (written.get(order[gapEnd]) || Synchronization.leavesGapEmpty(block, order[gapEnd]))) {
        gapEnd++;
      }
      boolean turnsSync =
          thunk instanceof Thunk.Start start
              && start.mayTurnSync()
              && places[start.doneId()] < gapEnd;
      if (turnsSync || thunk.bypassesQueue()) {
        for (int done : List.copyOf(inFlight)) {
          if (Arrays.stream(graph.thunkPredecessors.of(done)).allMatch(written::get)) {
            inFlight.remove(done);
            written.set(done);
            result.add(done);
          }
        }
      }
      if (!written.get(id)) {
        written.set(id);
        result.add(id);
        inFlight.remove(id);
        if (thunk instanceof Thunk.Start start
            && start.resource().communicates()
            && start.doneId() >= 0) {
          inFlight.add(start.doneId());
        }
        // XLA will put the two side by side, which changes what is live; so must the prediction.
        if (turnsSync
            && thunk instanceof Thunk.Start start
            && Arrays.stream(graph.thunkPredecessors.of(start.doneId())).allMatch(written::get)) {
          inFlight.remove(start.doneId());
          written.set(start.doneId());
          result.add(start.doneId());
        }
      }
    }
    return result.toArray();
  }
}
