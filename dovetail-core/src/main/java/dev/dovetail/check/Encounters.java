package dev.dovetail.check;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.follow.Marks;
import dev.dovetail.plan.follow.Operation;
import dev.dovetail.result.Finding;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Which instructions of a plan can meet which. Operations match by their order, so where devices
 * take different ways an instruction may meet another, or another execution of itself.
 *
 * @param pairs all that may meet, each pair once, sends with their receives too. An instruction is
 *     paired with itself only if its devices meet from different calls, branches or iterations.
 * @param doubt why there may be more pairs than these: data decides without agreement, the program
 *     is too long, or it hangs before its end. Empty if these are all.
 */
public record Encounters(Set<Pair> pairs, Optional<String> doubt) {
  /** The start, or the plain collective, at an id of a block. */
  public record Party(Block block, int id) {
    public Instruction instruction() {
      return block.step(id).instruction();
    }
  }

  /** Two parties, the first not after the second in the plan. */
  public record Pair(Party first, Party second) {}

  private static final Comparator<Party> IN_PLAN_ORDER =
      Comparator.<Party>comparingInt(party -> party.block.index()).thenComparingInt(Party::id);

  /** Keeps the pairs' order. */
  public Encounters {
    pairs = Collections.unmodifiableSet(new LinkedHashSet<>(pairs));
  }

  /** Custom calls and unknown opcodes are not counted, as nothing says whom they meet. */
  public static Encounters of(Plan plan) {
    Matching matching = Matching.of(List.of(plan), Marks.AS_WRITTEN);
    var pairs = new LinkedHashSet<Pair>();
    for (List<Operation> operations : matching.encounters()) {
      List<Party> parties =
          operations.stream()
              .map(operation -> new Party(operation.block(), operation.id()))
              .sorted(IN_PLAN_ORDER)
              .toList();
      pairs.add(new Pair(parties.getFirst(), parties.getLast()));
    }
    return new Encounters(pairs, matching.whyIncomplete().map(Finding::message));
  }
}
