package dev.dovetail.memory;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.AsyncOps;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The tie-break among values. XLA numbers them computation by computation, depth first from the
 * results. No two have the same rank, and the order of the instructions changes none.
 */
final class ValueRanks {
  private ValueRanks() {}

  /** The values that exist, by rank. */
  static int[] inOrder(Dataflow flow) {
    var depthFirst = new HashMap<Computation, int[]>();
    var frames = new HashMap<Computation, List<Frame>>();
    collect(flow, flow.frames().getFirst(), depthFirst, frames);
    int[] nodeRanks = new int[flow.nodeCount()];
    int rank = 0;
    for (Computation computation : flow.module().computations()) {
      for (Frame frame : frames.getOrDefault(computation, List.of())) {
        for (int id : requireNonNull(depthFirst.get(computation))) {
          nodeRanks[frame.node(id)] = rank++;
        }
      }
    }
    return IntStream.range(0, flow.valueCount())
        .filter(flow::exists)
        .mapToLong(value -> {
          int node = flow.definer(value);
          return ((long) round(flow, value) * flow.nodeCount() + nodeRanks[node]) << Integer.SIZE
              | value;
        })
        .sorted()
        .mapToInt(key -> (int) key)
        .toArray();
  }

  /**
   * Wrapped work has a computation of its own, which comes before its caller. The values that merge
   * a loop's or a conditional's paths, and those that the host makes, are numbered after all
   * others.
   */
  private static int round(Dataflow flow, int value) {
    Instruction definer = flow.instruction(flow.definer(value));
    Opcode opcode = definer.opcode();
    if (opcode == Opcode.ASYNC_START) {
      return AsyncOps.isOnHost(AsyncOps.wrappedComputation(flow.module(), definer)) ? 2 : 0;
    }
    return opcode.isControlFlow() || (opcode == Opcode.PARAMETER && !flow.isArgument(value))
        ? 2
        : 1;
  }

  private static void collect(
      Dataflow flow,
      Frame frame,
      Map<Computation, int[]> depthFirst,
      Map<Computation, List<Frame>> frames) {
    frames.computeIfAbsent(frame.computation(), _ -> new ArrayList<>()).add(frame);
    for (int id : depthFirst.computeIfAbsent(frame.computation(), DepthFirst::order)) {
      flow.callees(frame.node(id)).forEach(callee -> collect(flow, callee, depthFirst, frames));
    }
  }
}
