package dev.dovetail.hlo.proto;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Origin;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.NameSupply;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Lists the computations that XLA wants: one of its own for each fusion and each async start. Text
 * and the IR let those share. An unrolled loop needs tens of thousands of copies, so none is built.
 */
final class Unshared {
  /**
   * A computation of the proto.
   *
   * @param source what it holds, under another name if it is a copy
   * @param ownCallees the copies that its instructions call, by their index
   */
  record Instance(String name, Computation source, Map<Integer, String> ownCallees) {
    boolean isCopy() {
      return !name.equals(source.name());
    }

    /** The names of an instruction's callees, in the proto's order. */
    List<String> callees(int index) {
      String own = ownCallees.get(index);
      return own == null ? Callees.of(source.instruction(index)) : List.of(own);
    }
  }

  private final Map<String, Computation> byName = new HashMap<>();
  private final Set<String> owned = new HashSet<>();
  private final Set<Origin> callersSeen = Collections.newSetFromMap(new IdentityHashMap<>());
  private final List<Instance> result = new ArrayList<>();
  private final NameSupply names = new NameSupply();

  private Unshared() {}

  static List<Instance> of(List<Computation> computations) {
    var unshared = new Unshared();
    computations.forEach(each -> unshared.names.fresh(each.name()));
    for (Computation computation : computations) {
      unshared.byName.put(computation.name(), computation);
      unshared.add(computation.name(), computation);
    }
    return unshared.result;
  }

  /** Adds a computation, after any copies that it needs. */
  private void add(String name, Computation source) {
    var ownCallees = new HashMap<Integer, String>();
    for (int i = 0; i < source.size(); i++) {
      Instruction caller = source.instruction(i);
      if (needsCopy(caller)) {
        Computation shared = requireNonNull(byName.get(caller.calledComputations().getFirst()));
        String copy = names.fresh(shared.name());
        add(copy, shared);
        ownCallees.put(i, copy);
      }
    }
    result.add(new Instance(name, source, ownCallees));
  }

  private boolean needsCopy(Instruction caller) {
    if ((caller.opcode() != Opcode.FUSION && !AsyncOps.isWrapped(caller))
        || caller.attribute("calls").isEmpty()) {
      return false;
    }
    // Where XLA itself has shared a computation, it stays shared.
    boolean isAsRead =
        Kept.by(caller)
            .filter(kept ->
                callersSeen.add(kept)
                    && kept.asRead().calledComputations().equals(caller.calledComputations()))
            .isPresent();
    return !owned.add(caller.calledComputations().getFirst()) && !isAsRead;
  }
}
