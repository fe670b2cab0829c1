package dev.dovetail.memory;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.view.AsyncOps;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * What an async call does to its caller's buffers. The callee works on the operands themselves, so
 * a write in place anywhere inside it counts, whether or not a result shows it. Arrays are numbered
 * through all the operands, and then through the result.
 *
 * @param overwritten the operands' arrays that it writes
 * @param results for each array of the result, where it lies
 * @param temporaries its other buffers, which XLA keeps from the start to the done
 * @param nestedBytes what its own async work needs besides, which XLA reserves only at the start
 * @param computations all that it runs
 */
record AsyncCall(
    List<Integer> overwritten,
    List<Result> results,
    List<ArrayShape> temporaries,
    long nestedBytes,
    List<Computation> computations) {
  /**
   * @param sameValue the first array with this value, which may be this one
   * @param sameBuffer the first array in this buffer, which may be this one
   */
  record Result(int sameValue, int sameBuffer) {}

  /** The summary of a callee, from the dataflow that has it as its entry. */
  static AsyncCall of(Dataflow callee) {
    Frame frame = callee.frames().getFirst();
    Computation computation = frame.computation();
    int[] operands =
        IntStream.range(0, computation.parameterCount())
            .flatMap(
                number -> Arrays.stream(callee.values(frame.node(computation.parameterId(number)))))
            .toArray();
    var written = new BitSet();
    for (int node = 0; node < callee.nodeCount(); node++) {
      Arrays.stream(callee.writes(node)).map(callee::buffer).forEach(written::set);
    }
    int[] arrays =
        IntStream.concat(Arrays.stream(operands), Arrays.stream(callee.result(frame))).toArray();
    var firstOfValue = new HashMap<Integer, Integer>();
    var firstOfBuffer = new HashMap<Integer, Integer>();
    var places = new ArrayList<Result>();
    for (int value : arrays) {
      places.add(
          new Result(
              firstOfValue.computeIfAbsent(value, _ -> places.size()),
              firstOfBuffer.computeIfAbsent(callee.buffer(value), _ -> places.size())));
    }
    boolean isOnHost = AsyncOps.isOnHost(computation);
    IntPredicate isInner =
        buffer ->
            !isOnHost
                && callee.exists(buffer)
                && callee.buffer(buffer) == buffer
                && !firstOfBuffer.containsKey(buffer);
    IntPredicate isNested = buffer -> callee.instruction(callee.definer(buffer)).opcode().isStart();
    return new AsyncCall(
        IntStream.range(0, operands.length)
            .filter(i -> written.get(callee.buffer(operands[i])))
            .boxed()
            .toList(),
        List.copyOf(places.subList(operands.length, arrays.length)),
        IntStream.range(0, callee.valueCount())
            .filter(isInner.and(isNested.negate()))
            .mapToObj(callee::shape)
            .toList(),
        nestedBytes(callee, isInner.and(isNested)),
        callee.frames().stream().map(Frame::computation).distinct().toList());
  }

  /**
   * The results count as live from the start, so nested work may use their room until it makes
   * them.
   */
  private static long nestedBytes(Dataflow callee, IntPredicate isNested) {
    int[] nested = IntStream.range(0, callee.valueCount()).filter(isNested).toArray();
    if (nested.length == 0) {
      return 0;
    }
    int[] results =
        Arrays.stream(callee.result(callee.frames().getFirst()))
            .map(callee::buffer)
            .distinct()
            .toArray();
    long peakBytes =
        new MemoryModel(callee)
            .mostLiveBytes(
                IntStream.concat(Arrays.stream(nested), Arrays.stream(results))
                    .filter(buffer -> !callee.shape(buffer).isOnHost())
                    .toArray());
    return Math.clamp(
        peakBytes - Arrays.stream(results).mapToLong(callee::bytes).sum(),
        0,
        ArrayShape.MAX_ELEMENTS);
  }
}
