package dev.dovetail.runtime;

import dev.dovetail.eval.Evaluator;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.memory.InPlace;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Step;
import dev.dovetail.plan.follow.Event;
import dev.dovetail.plan.follow.Launches;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * A step, with all that a device needs in order to take it.
 *
 * @param operands their ids
 * @param dying the values that no later step takes
 * @param work absent for control flow, and for what the compute stream evaluates alone
 * @param issues the communications in the work
 * @param stream where the work runs; {@link Event#COMPUTE_STREAM} for at once
 * @param aliases the results that overwrite operands
 */
record Action(
    Step step,
    List<Integer> operands,
    List<Integer> dying,
    Optional<Work> work,
    List<Event.Issue> issues,
    int stream,
    List<Alias> aliases) {
  /** The actions of a block, by id. Reports what cannot be run. */
  static List<Action> of(
      Plan plan, Block block, Evaluator evaluator, BiConsumer<Instruction, String> unsupported) {
    Computation computation = block.computation();
    List<List<Event.Issue>> issues = Launches.issues(plan, block);
    var live = new BitSet();
    live.set(computation.rootId());
    var actions = new ArrayList<Action>();
    for (int id = block.size() - 1; id >= 0; id--) {
      Step step = block.step(id);
      Instruction instruction = step.instruction();
      List<Integer> operands = Arrays.stream(computation.operandIds(id)).boxed().toList();
      List<Integer> dying =
          Stream.concat(operands.stream(), Stream.of(id))
              .filter(value -> !live.get(value))
              .toList();
      operands.forEach(live::set);
      boolean hasWork = step instanceof Step.Start || step instanceof Step.Collective;
      if (!hasWork && step.blocks().isEmpty() && AsyncValues.needsEvaluator(instruction)) {
        evaluator
            .unsupported(computation, id)
            .ifPresent(why -> unsupported.accept(instruction, why));
      }
      int stream =
          !issues.get(id).isEmpty()
              ? issues.get(id).getFirst().stream()
              : step instanceof Step.Start start ? start.stream() : Event.COMPUTE_STREAM;
      actions.add(
          new Action(
              step,
              operands,
              dying,
              hasWork
                  ? Optional.of(Work.of(plan.module(), evaluator, computation, id, unsupported))
                  : Optional.empty(),
              issues.get(id),
              stream,
              InPlace.appliesTo(plan.module()) && step.blocks().isEmpty()
                  ? InPlace.of(plan.module(), computation, id)
                  : List.of()));
    }
    return List.copyOf(actions.reversed());
  }
}
