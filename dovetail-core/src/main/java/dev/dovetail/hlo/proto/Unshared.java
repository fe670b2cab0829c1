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
import java.util.Comparator;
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
    return unshared.withDistinctNames();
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

  private boolean isCopy(Computation computation) {
    return !byName.containsKey(computation.name());
  }

  /** Profiles and reports name what is in the outer computations, so those keep their names. */
  private List<Computation> withDistinctNames() {
    var seen = new HashSet<String>();
    var repeated = new LinkedHashMap<Computation, List<String>>();
    var outermostFirst = new ArrayList<>(result.reversed());
    outermostFirst.sort(Comparator.comparing(this::isCopy));
    for (Computation computation : outermostFirst) {
      for (Instruction instruction : computation.instructions()) {
        if (!seen.add(instruction.name())) {
          repeated.computeIfAbsent(computation, _ -> new ArrayList<>()).add(instruction.name());
        }
      }
    }
    if (repeated.isEmpty()) {
      return result;
    }
    var names = new NameSupply();
    seen.forEach(names::fresh);
    var distinct = new ArrayList<Computation>();
    for (Computation computation : result) {
      var renamed = new HashMap<String, String>();
      repeated
          .getOrDefault(computation, List.of())
          .forEach(name -> renamed.put(name, names.fresh(name)));
      distinct.add(Renaming.apply(computation, renamed));
    }
    return distinct;
  }
}
