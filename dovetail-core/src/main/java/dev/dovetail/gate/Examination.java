package dev.dovetail.gate;

import dev.dovetail.check.Encounters;
import dev.dovetail.check.HangChecker;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Step;
import dev.dovetail.result.HangCheck;
import java.util.List;
import java.util.stream.Stream;

/**
 * What the checker finds in a plan.
 *
 * @param collectivesInStep whether each is known to meet only the same execution of itself
 * @param transfersInStep whether each send is known to meet a receive in the same execution of its
 *     computation
 */
record Examination(HangCheck check, boolean collectivesInStep, boolean transfersInStep) {
  static Examination of(Plan plan) {
    Encounters encounters = Encounters.of(plan);
    boolean known = encounters.doubt().isEmpty();
    return new Examination(
        HangChecker.check(List.of(plan), List.of()),
        known && encounters.pairs().stream().allMatch(Examination::isTransfer),
        known
            && encounters.pairs().stream()
                .allMatch(pair -> pair.first().block().equals(pair.second().block()))
            && plan.allBlocks().stream()
                .flatMap(block -> block.steps().stream())
                .noneMatch(Examination::steersTransfers));
  }

  private static boolean isTransfer(Encounters.Pair pair) {
    return Stream.of(pair.first(), pair.second())
        .map(party -> party.instruction().opcode())
        .allMatch(opcode -> opcode == Opcode.SEND || opcode == Opcode.RECV);
  }

  private static boolean steersTransfers(Step step) {
    return (step instanceof Step.Loop loop
            ? loop.tripCount().isEmpty()
            : step.instruction().opcode() == Opcode.CONDITIONAL)
        && Block.reach(step).stream().anyMatch(Communication::isSendOrReceive);
  }
}
