package dev.dovetail.memory;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What an async call does to its caller's buffers. The callee works on the operands themselves, so
 * a write in place anywhere inside it counts, whether or not a result shows it. Arrays are numbered
 * through all the operands, and then through the result.
 *
 * @param overwritten the operands' arrays that it writes
 * @param results for each array of the result, where it lies
 * @param temporaries its other buffers, which XLA keeps from the start to the done
 */
record AsyncCall(List<Integer> overwritten, List<Result> results, List<ArrayShape> temporaries) {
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
    int[] others =
        IntStream.range(0, callee.valueCount())
            .filter(value ->
                callee.exists(value)
                    && callee.buffer(value) == value
                    && !firstOfBuffer.containsKey(value))
            .toArray();
    return new AsyncCall(
        IntStream.range(0, operands.length)
            .filter(i -> written.get(callee.buffer(operands[i])))
            .boxed()
            .toList(),
        List.copyOf(places.subList(operands.length, arrays.length)),
        // What runs on the host has its memory there.
        computation.executionThread().equals("host")
            ? List.of()
            : Arrays.stream(others).mapToObj(callee::shape).toList());
  }
}
