package dev.dovetail.explain;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.OpNames;
import dev.dovetail.memory.Peak;
import dev.dovetail.result.MemoryUse;
import dev.dovetail.simulate.ThunkRef;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Says what each array is that is live at the peak, and which line fills it. */
final class LiveArrays {
  static final String UNNAMED_ARGUMENT = "argument";

  private final Ledger ledger;
  private final ArrayFlow flow;
  private final IdentityHashMap<Instruction, ThunkRef> sites = new IdentityHashMap<>();
  // One tuple may hold tens of thousands of the live arrays, so it is read once.
  private final Map<ThunkRef, Map<Long, List<Integer>>> resultsBySize = new HashMap<>();
  private final IdentityHashMap<List<Integer>, Boolean> holdsActivation = new IdentityHashMap<>();

  private final BitSet returned = new BitSet();
  private final Set<ArrayShape> stateShapes = new HashSet<>();

  private LiveArrays(Ledger ledger) {
    this.ledger = ledger;
    flow = ledger.flow();
    ThunkRef.all(ledger.plan()).forEach(site -> sites.put(site.thunk().instruction(), site));
    Arrays.stream(flow.returned()).forEach(returned::set);
    Arrays.stream(flow.arguments())
        .filter(array -> !ledger.roles().isActivation(array))
        .forEach(array -> stateShapes.add(flow.shape(array).withoutLayout()));
  }

  static List<Ledger.LiveArray> of(Ledger ledger) {
    return ledger.peak().held().stream().map(new LiveArrays(ledger)::describe).toList();
  }

  private Ledger.LiveArray describe(Peak.Held held) {
    ThunkRef site = sites.get(held.owner());
    if (site == null) {
      return new Ledger.LiveArray(held, MemoryUse.Kind.TEMPORARY, "");
    }
    List<Integer> alike =
        resultsBySize
            .computeIfAbsent(
                site,
                _ ->
                    Arrays.stream(flow.results(site))
                        .boxed()
                        .collect(Collectors.groupingBy(array -> flow.shape(array).byteSize())))
            .getOrDefault(held.shape().byteSize(), List.of());
    if (held.isArgument()) {
      return new Ledger.LiveArray(
          held,
          holdsActivation.computeIfAbsent(
                  alike, _ -> alike.stream().anyMatch(ledger.roles()::isActivation))
              ? MemoryUse.Kind.ACTIVATION
              : MemoryUse.Kind.STATE,
          OpNames.of(held.owner()).isEmpty()
              ? UNNAMED_ARGUMENT
              : "argument " + StepArguments.topLevel(held.owner()));
    }
    if (alike.isEmpty()) {
      return new Ledger.LiveArray(held, MemoryUse.Kind.TEMPORARY, ledger.places().source(site));
    }
    int array = filled(alike.getFirst());
    return new Ledger.LiveArray(
        held, kind(array), ledger.places().source(flow.maker(stored(array))));
  }

  private MemoryUse.Kind kind(int array) {
    if (returned.get(array) && stateShapes.contains(flow.shape(array).withoutLayout())) {
      return MemoryUse.Kind.STATE;
    }
    return ledger.roles().isActivation(array)
        ? MemoryUse.Kind.ACTIVATION
        : MemoryUse.Kind.TEMPORARY;
  }

  /** A scan's stack is made blank, and is what its loop then writes into it. */
  private int filled(int array) {
    if (ledger.roles().isFromBatch(array)) {
      return array;
    }
    var seen = new HashSet<>(List.of(array));
    var pending = new ArrayDeque<>(seen);
    while (!pending.isEmpty()) {
      for (int user : flow.users(pending.remove())) {
        if (isVersionOf(user, array) && seen.add(user)) {
          if (ledger.roles().isFromBatch(user)) {
            return user;
          }
          pending.add(user);
        }
      }
    }
    return array;
  }

  /** The line of a stack is that of the scan, so what is stored in it tells more. */
  private int stored(int stack) {
    var seen = new HashSet<>(List.of(stack));
    var pending = new ArrayDeque<>(seen);
    while (!pending.isEmpty()) {
      int version = pending.remove();
      int[] inputs = isVersionOf(version, stack) ? flow.inputs(version) : new int[0];
      for (int input : inputs) {
        long elements = flow.shape(input).elementCount();
        if (ledger.roles().isFromBatch(input)
            && flow.shape(stack).rank() > 1
            && elements > 1
            && elements * flow.shape(stack).dimensions().getFirst()
                == flow.shape(stack).elementCount()
            && flow.instruction(input).opcode() != Opcode.PARAMETER) {
          return input;
        }
        if (seen.add(input)) {
          pending.add(input);
        }
      }
    }
    return stack;
  }

  /**
   * Whether an array is a loop's state, or is written into in part, and has the shape of another.
   */
  private boolean isVersionOf(int array, int first) {
    Instruction work = AsyncOps.work(ledger.module(), flow.instruction(array));
    return flow.shape(array).hasSameDimensions(flow.shape(first))
        && (work.opcode() == Opcode.PARAMETER || updatesPart(work));
  }

  private boolean updatesPart(Instruction work) {
    return work.opcode() == Opcode.DYNAMIC_UPDATE_SLICE
        || (work.opcode() == Opcode.FUSION
            && ledger.module().callees(work).getFirst().instructions().stream()
                .anyMatch(this::updatesPart));
  }
}
