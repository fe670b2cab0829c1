package dev.dovetail.plan;

import dev.dovetail.collective.Collectives;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.ControlFlow;
import java.util.List;

/**
 * Starts within an async call. XLA gives them streams of their own, but a plan takes all that the
 * call communicates as one step on the call's stream.
 */
public final class Nesting {
  private Nesting() {}

  /** Whether a start runs a program that itself starts communication. */
  static boolean hasInnerStarts(HloModule module, Instruction start) {
    return AsyncOps.program(module, start).stream()
        .flatMap(program -> ControlFlow.computations(module, program).stream())
        .flatMap(computation -> computation.instructions().stream())
        .anyMatch(
            inner -> inner.opcode().isStart() && !Collectives.within(module, inner).isEmpty());
  }

  /** Whether such starts could hang among themselves, which that one step would not show. */
  public static boolean hidesHazard(Plan plan, Step step) {
    List<Communication> all = step.communications();
    return plan.streams().hasNesting()
        && hasInnerStarts(plan.module(), step.instruction())
        && (all.stream().anyMatch(Communication::isSendOrReceive)
            || !Communication.areSafeTogether(all, all));
  }
}
