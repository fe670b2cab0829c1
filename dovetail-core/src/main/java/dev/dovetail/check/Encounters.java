package dev.dovetail.check;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.follow.Operation;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Which instructions of a plan can meet which. Operations match by their order, so where devices
 * take different ways an instruction may meet another, or another execution of itself. Custom calls
 * and unknown opcodes are left out, as nothing says whom they meet.
 *
 * @param pairs all that may meet, each pair once, sends with their receives too. An instruction is
 *     paired with itself only if its devices meet from different calls, branches or iterations.
 * @param doubt why there may be more pairs than these: data decides without agreement, the program
 *     is too long, or it hangs before its end. Empty if these are all.
 */
public record Encounters(List<Pair> pairs, Optional<String> doubt) {
  /** The start, or the plain collective, at an id of a block. */
  public record Party(Block block, int id) {
    public Instruction instruction() {
      return block.thunk(id).instruction();
    }
  }

  /**
   * Two parties, the first not after the second in the plan.
   *
   * @param inOneExecution whether they lie in one block, and meet only within the same execution of
   *     it
   */
  public record Pair(Party first, Party second, boolean inOneExecution) {}

  private static final Comparator<Party> IN_PLAN_ORDER =
      Comparator.<Party>comparingInt(party -> party.block.index()).thenComparingInt(Party::id);

  /** Copies the list. */
  public Encounters {
    pairs = List.copyOf(pairs);
  }

  /** Collects the pairs of a run. */
  static final class Builder {
    private final Map<List<Party>, Boolean> pairs = new LinkedHashMap<>();

    void add(Operation one, Operation other, boolean inOneExecution) {
      var first = new Party(one.block(), one.id());
      var second = new Party(other.block(), other.id());
      pairs.merge(
          IN_PLAN_ORDER.compare(first, second) <= 0
              ? List.of(first, second)
              : List.of(second, first),
          inOneExecution,
          Boolean::logicalAnd);
    }

    Encounters build(Optional<String> doubt) {
      return new Encounters(
          pairs.entrySet().stream()
              .map(pair ->
                  new Pair(pair.getKey().getFirst(), pair.getKey().getLast(), pair.getValue()))
              .toList(),
          doubt);
    }
  }
}
