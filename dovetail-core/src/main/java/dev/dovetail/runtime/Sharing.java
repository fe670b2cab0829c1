package dev.dovetail.runtime;

import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.Stage;
import dev.dovetail.memory.Dataflow;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;

/** Which arrays of a module must share storage, as they would on a GPU. */
final class Sharing {
  private final Dataflow flow;
  private final boolean inPlace;
  private final boolean hasCopies;

  /** The buffers that a loop, a branch or a donation ties to values elsewhere. */
  private final BitSet tied = new BitSet();

  Sharing(Dataflow flow) {
    this.flow = flow;
    inPlace = Stage.updatesInPlace(flow.module());
    int[] values = IntStream.range(0, flow.valueCount()).filter(flow::exists).toArray();
    Arrays.stream(values)
        .filter(value -> flow.chain(value) != flow.buffer(value))
        .forEach(value -> tied.set(flow.buffer(value)));
    hasCopies =
        inPlace
            && Arrays.stream(values)
                .noneMatch(value -> tied.get(flow.buffer(value)) && isReadOnly(value));
  }

  Dataflow flow() {
    return flow;
  }

  /** Whether an operation that XLA does in place overwrites its operand. */
  boolean updatesInPlace() {
    return inPlace;
  }

  /**
   * Whether every value has a fixed buffer, a loop's state included. A module whose loop would
   * overwrite a constant or an argument was not written by XLA, which puts a copy there; its loops
   * then pass their state by value.
   */
  boolean hasFixedBuffers() {
    return hasCopies;
  }

  /** The buffer of one array of a node. */
  int buffer(int node, int leaf) {
    return flow.buffer(flow.values(node)[leaf]);
  }

  /** Whether a node makes an array whose storage other values are sure to use. */
  boolean fillsTiedBuffer(int node, int leaf) {
    int value = flow.values(node)[leaf];
    return hasCopies
        && tied.get(flow.buffer(value))
        && flow.definer(value) == node
        && (flow.isWrittenByDefiner(value) || flow.isArgument(value));
  }

  private boolean isReadOnly(int value) {
    return flow.instruction(flow.definer(value)).opcode() == Opcode.CONSTANT
        || (flow.isArgument(value) && !flow.isDonated(value));
  }
}
