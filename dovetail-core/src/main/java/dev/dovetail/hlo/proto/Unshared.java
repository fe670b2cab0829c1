package dev.dovetail.hlo.proto;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Origin;
import dev.dovetail.hlo.spelling.Renaming;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.NameSupply;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes computations fit for XLA, which wants each name once in a module, and a computation of its
 * own for each fusion and each async start. Text and the IR need neither.
 */
final class Unshared {
  private final Map<String, Computation> byName = new HashMap<>();
  private final Set<String> owned = new HashSet<>();
  private final Set<Origin> callersSeen = Collections.newSetFromMap(new IdentityHashMap<>());
  private final List<Computation> result = new ArrayList<>();
  private final NameSupply computationNames = new NameSupply();

  private Unshared() {}

  static List<Computation> of(List<Computation> computations) {
    var unshared = new Unshared();
    computations.forEach(each -> unshared.computationNames.fresh(each.name()));
    for (Computation computation : computations) {
      unshared.byName.put(computation.name(), computation);
      unshared.add(computation);
    }
    return withDistinctNames(unshared.result);
  }

  /** Adds a computation, after any copies that it needs. */
  private void add(Computation computation) {
    var instructions = new ArrayList<>(computation.instructions());
    boolean changed = false;
    for (int i = 0; i < instructions.size(); i++) {
      Instruction caller = instructions.get(i);
      if (needsCopy(caller)) {
        Computation shared = requireNonNull(byName.get(caller.calledComputations().getFirst()));
        String name = computationNames.fresh(shared.name());
        add(
            new Computation(
                name,
                shared.instructions(),
                shared.root().name(),
                shared.attributes(),
                shared.origin()));
        instructions.set(i, caller.withAttribute("calls", "%" + name));
        changed = true;
      }
    }
    result.add(changed ? computation.withInstructions(instructions) : computation);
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

  private static List<Computation> withDistinctNames(List<Computation> computations) {
    var seen = new HashSet<String>();
    var repeated = new LinkedHashMap<Integer, List<String>>();
    for (int i = 0; i < computations.size(); i++) {
      for (Instruction instruction : computations.get(i).instructions()) {
        if (!seen.add(instruction.name())) {
          repeated.computeIfAbsent(i, _ -> new ArrayList<>()).add(instruction.name());
        }
      }
    }
    if (repeated.isEmpty()) {
      return computations;
    }
    var names = new NameSupply();
    seen.forEach(names::fresh);
    var distinct = new ArrayList<>(computations);
    repeated.forEach((i, taken) -> {
      var renamed = new HashMap<String, String>();
      taken.forEach(name -> renamed.put(name, names.fresh(name)));
      distinct.set(i, Renaming.apply(computations.get(i), renamed));
    });
    return distinct;
  }
}
