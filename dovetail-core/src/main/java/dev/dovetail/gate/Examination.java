package dev.dovetail.gate;

import dev.dovetail.check.Encounters;
import dev.dovetail.check.HangChecker;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.HangCheck;
import java.util.List;
import java.util.stream.Stream;

/**
 * What the checker finds in a plan.
 *
 * @param collectivesInLockstep whether each is known to meet only the same execution of itself
 * @param transfersInLockstep whether each send is known to meet a receive in the same execution of
 *     its computation
 */
record Examination(HangCheck check, boolean collectivesInLockstep, boolean transfersInLockstep) {
  static Examination of(Plan plan) {
    HangChecker.Examined examined = HangChecker.examine(plan);
    List<Encounters.Pair> pairs = examined.encounters().pairs();
    boolean known = examined.encounters().doubt().isEmpty();
    return new Examination(
        examined.check(),
        known && pairs.stream().allMatch(Examination::isTransfer),
        known && pairs.stream().allMatch(Encounters.Pair::inOneExecution));
  }

  private static boolean isTransfer(Encounters.Pair pair) {
    return Stream.of(pair.first(), pair.second())
        .map(party -> party.instruction().opcode())
        .allMatch(opcode -> opcode == Opcode.SEND || opcode == Opcode.RECV);
  }
}
