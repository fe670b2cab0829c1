package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.Kernel;
import dev.dovetail.explain.Ledger;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.LibraryCall;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Thunk;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.IntList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Along which axes of the mesh each array may differ from device to device. Along the others every
 * device holds the same numbers, so whatever computes them is repeated.
 */
final class Variation {
  /** An offset that follows from a device's id is a few numbers. */
  private static final int MOST_INDEX_ELEMENTS = 16;

  private final Ledger ledger;
  private final ArrayFlow flow;
  private final long all;
  private final BitSet fromIds;
  private final long[] axes;
  private final ArgumentAxes arguments;

  Variation(Ledger ledger) {
    this.ledger = ledger;
    arguments = new ArgumentAxes(ledger);
    flow = ledger.flow();
    all = ledger.axes().all();
    fromIds =
        flow.after(
            IntStream.range(0, flow.size()).filter(array -> isDeviceId(flow.instruction(array))),
            array -> flow.shape(array).elementCount() <= MOST_INDEX_ELEMENTS);
    axes = new long[flow.size()];
    var pending = new IntList();
    IntStream.range(0, axes.length).forEach(array -> pending.add(axes.length - 1 - array));
    settle(pending);
    // New state is split as the old is, which shows splits that no collective does.
    if (!arguments.areStated()) {
      Map<ArrayShape, Long> returned =
          Arrays.stream(flow.returned())
              .boxed()
              .filter(array -> !ledger.roles().isActivation(array))
              .collect(
                  Collectors.toMap(
                      array -> flow.shape(array).withoutLayout(), this::of, (a, b) -> a | b));
      Arrays.stream(flow.arguments())
          .filter(array -> !ledger.roles().isActivation(array))
          .forEach(array ->
              widen(array, returned.getOrDefault(flow.shape(array).withoutLayout(), 0L), pending));
      settle(pending);
    }
  }

  private void settle(IntList pending) {
    while (!pending.isEmpty()) {
      int array = pending.removeLast();
      widen(array, find(array), pending);
    }
  }

  private void widen(int array, long more, IntList pending) {
    if ((more & ~axes[array]) != 0) {
      axes[array] |= more;
      Arrays.stream(flow.users(array)).forEach(pending::add);
    }
  }

  /** The axes that split no argument. */
  long idleAxes() {
    return all & ~of(Arrays.stream(flow.arguments()));
  }

  ArgumentAxes arguments() {
    return arguments;
  }

  /** Whether all the devices of a group get the same result. */
  static boolean makesAlike(Communication one) {
    return one.opcode() == Opcode.ALL_GATHER
        || one.opcode() == Opcode.ALL_REDUCE
        || one.opcode() == Opcode.COLLECTIVE_BROADCAST;
  }

  /** The axes along which an array may differ. */
  long of(int array) {
    return axes[array];
  }

  /** The axes along which any of some arrays may differ. */
  long of(IntStream arrays) {
    return ArgumentAxes.union(arrays.mapToLong(this::of));
  }

  /** The axes along which every device computes the same in a kernel. */
  long repeated(Kernel kernel) {
    return all & ~of(Arrays.stream(flow.results(kernel.site())));
  }

  private long find(int array) {
    ThunkRef site = flow.maker(array);
    Instruction maker = site.thunk().instruction();
    if (maker.opcode() == Opcode.PARAMETER && site.block().equals(ledger.plan().entry())) {
      return arguments.of(array);
    }
    if (isDeviceId(maker) || comesFromOutside(site.thunk())) {
      return all;
    }
    if (arguments.isWholeBatch(array)) {
      return 0;
    }
    int[] inputs = flow.inputs(array);
    // An id that leaves an array its size only masks it, as for a share of the vocabulary.
    boolean keepsSize =
        !fromIds.get(array)
            && Arrays.stream(inputs)
                .anyMatch(
                    input -> flow.shape(input).elementCount() == flow.shape(array).elementCount());
    long found = of(Arrays.stream(inputs).filter(input -> !keepsSize || !fromIds.get(input)));
    for (Communication one : site.thunk().communications()) {
      long along = ledger.axes().of(one.peers());
      found = makesAlike(one) ? found & ~along : found | (one.isPairwise() ? all : along);
    }
    return found;
  }

  private static boolean isDeviceId(Instruction instruction) {
    return instruction.opcode() == Opcode.PARTITION_ID || instruction.opcode() == Opcode.REPLICA_ID;
  }

  /** Nothing is known of what these give, nor of a conditional, whose branch may differ. */
  private static boolean comesFromOutside(Thunk thunk) {
    return switch (thunk.instruction().opcode()) {
      case INFEED, RECV, RNG, RNG_GET_AND_UPDATE_STATE, CONDITIONAL -> true;
      case CUSTOM_CALL ->
          LibraryCall.mayCommunicate(thunk.instruction())
              || LibraryCall.of(thunk.instruction()) == LibraryCall.HOST_CALLBACK;
      default -> thunk instanceof Thunk.Start start && start.program().isPresent();
    };
  }
}
