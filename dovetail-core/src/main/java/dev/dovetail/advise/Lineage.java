package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.Ledger;
import dev.dovetail.explain.StepArguments;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Thunk;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.IntList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** Where the arrays of a step come from, and the loops that they pass through. */
final class Lineage {
  private static final int UNKNOWN = -1;

  private final Ledger ledger;
  private final ArrayFlow flow;
  private final Map<Block, ThunkRef> loops = new HashMap<>();
  private final int[] firstVersions;

  Lineage(Ledger ledger) {
    this.ledger = ledger;
    flow = ledger.flow();
    ThunkRef.all(ledger.plan())
        .forEach(site -> {
          if (site.thunk() instanceof Thunk.Loop loop) {
            loops.put(loop.body(), site);
          }
        });
    firstVersions = new int[flow.size()];
    Arrays.fill(firstVersions, UNKNOWN);
  }

  /** The loop whose body a block is. */
  Optional<ThunkRef> loopOf(Block block) {
    return Optional.ofNullable(loops.get(block));
  }

  /** How often a block runs each time that its loop does; 1 if it is no loop's body. */
  long trips(Block block) {
    return loopOf(block).map(site -> ((Thunk.Loop) site.thunk()).assumedTrips()).orElse(1L);
  }

  boolean isArgument(int array) {
    return isParameter(array) && flow.maker(array).block().equals(ledger.plan().entry());
  }

  /** Whether an array is part of a loop's state, as an iteration finds it. */
  boolean isState(int array) {
    return isParameter(array) && loops.containsKey(flow.maker(array).block());
  }

  /** Whether a loop hands this part of its state on untouched. */
  boolean isInvariant(int array) {
    return isState(array) && Arrays.stream(flow.inputs(array)).anyMatch(input -> input == array);
  }

  private boolean isParameter(int array) {
    return flow.instruction(array).opcode() == Opcode.PARAMETER;
  }

  /** The array as it was before it entered loops, was copied whole, and was updated in place. */
  int firstVersion(int array) {
    var later = new IntList();
    int first = array;
    while (firstVersions[first] == UNKNOWN) {
      later.add(first);
      firstVersions[first] = first;
      first = previousVersion(first);
    }
    first = firstVersions[first];
    for (int version : later.toArray()) {
      firstVersions[version] = first;
    }
    return first;
  }

  private int previousVersion(int array) {
    ThunkRef maker = flow.maker(array);
    boolean continues =
        isParameter(array)
            || maker.thunk().instruction().opcode() == Opcode.COPY
            || Operation.at(ledger.module(), maker).stream()
                .anyMatch(operation ->
                    operation.opcode() == Opcode.DYNAMIC_UPDATE_SLICE
                        && operation.elements() == elements(array));
    return Arrays.stream(flow.inputs(array))
        .filter(input -> continues && elements(input) == elements(array))
        .findFirst()
        .orElse(array);
  }

  long elements(int array) {
    return flow.shape(array).elementCount();
  }

  long bytes(int array) {
    return flow.shape(array).byteSize();
  }

  /** The largest of some arrays. */
  OptionalInt largest(int[] arrays) {
    return Arrays.stream(arrays).reduce((a, b) -> bytes(b) > bytes(a) ? b : a);
  }

  /** The names of the user's arguments that some arrays are versions of. */
  List<String> argumentNames(IntStream arrays) {
    return arrays
        .map(this::firstVersion)
        .filter(this::isArgument)
        .mapToObj(array -> StepArguments.topLevel(flow.instruction(array)))
        .distinct()
        .toList();
  }
}
