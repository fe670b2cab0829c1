package dev.dovetail.runtime;

import dev.dovetail.eval.Evaluator;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.Stage;
import dev.dovetail.memory.InPlace;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import dev.dovetail.plan.follow.Operation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;

/**
 * An instruction, with all that a device needs in order to take it.
 *
 * @param operands their ids; where work is launched, all that it takes
 * @param dying the values that no later thunk takes
 * @param launch the work that begins here
 * @param aliases the results that overwrite operands
 */
record Action(
    Thunk thunk,
    List<Integer> operands,
    List<Integer> dying,
    Optional<Launch> launch,
    List<Alias> aliases) {
  /**
   * The work of a collective or a start. It begins at an update if that binds its last operand.
   *
   * @param thunk the collective or the start
   * @param produced the shape of its result
   * @param payload absent for an async call
   * @param operations the communications in the payload
   */
  record Launch(
      Thunk thunk, Shape produced, Optional<Payload> payload, List<Operation> operations) {}

  /** The actions of a block, by id. Reports what cannot be run. */
  static List<Action> of(
      Plan plan, Block block, Evaluator evaluator, BiConsumer<Instruction, String> unsupported) {
    HloModule module = plan.module();
    Computation computation = block.computation();

    Map<Integer, Integer> launchedAt = launchedAt(module, block, unsupported);
    boolean updatesInPlace = Stage.updatesInPlace(module);
    var live = new BitSet();
    live.set(computation.rootId());
    var actions = new ArrayList<Action>();
    for (int id = block.size() - 1; id >= 0; id--) {
      Thunk thunk = block.thunk(id);
      Optional<Launch> launch = Optional.empty();
      int[] operandIds = computation.operandIds(id);
      Integer launched = launchedAt.get(id);
      if (launched != null) {
        operandIds = AsyncOps.operandIds(module, computation, launched);
        launch =
            Optional.of(
                launch(
                    module,
                    block,
                    launched,
                    Operation.of(plan, block, launched),
                    evaluator,
                    unsupported));
      } else if (thunk instanceof Thunk.Compute(Instruction instruction, _)
          && instruction.opcode() != Opcode.ASYNC_UPDATE) {
        evaluator
            .unsupported(computation, id)
            .ifPresent(why -> unsupported.accept(instruction, why));
      }
      List<Integer> operands = Arrays.stream(operandIds).boxed().toList();
      var dying = new ArrayList<>(operands);
      dying.add(id);
      dying.removeIf(live::get);
      operands.forEach(live::set);
      boolean mayOverwrite =
          updatesInPlace
              && thunk.callees().isEmpty()
              && thunk.instruction().opcode() != Opcode.ASYNC_UPDATE;
      actions.add(
          new Action(
              thunk,
              operands,
              List.copyOf(dying),
              launch,
              mayOverwrite ? InPlace.of(module, computation, id) : List.of()));
    }
    return List.copyOf(actions.reversed());
  }

  /** The id of each collective and start, by the id at which its work begins. */
  private static Map<Integer, Integer> launchedAt(
      HloModule module, Block block, BiConsumer<Instruction, String> unsupported) {
    var launched = new HashMap<Integer, Integer>();
    for (int id = 0; id < block.size(); id++) {
      Thunk thunk = block.thunk(id);
      if (thunk instanceof Thunk.Start || thunk instanceof Thunk.Collective) {
        int binder = AsyncOps.lastBinder(module, block.computation(), id);
        launched.put(binder, id);
        if (binder != id && !thunk.communications().isEmpty()) {
          unsupported.accept(
              thunk.instruction(), "communication whose operands an async-update binds");
        }
      }
    }
    return launched;
  }

  private static Launch launch(
      HloModule module,
      Block block,
      int id,
      List<Operation> operations,
      Evaluator evaluator,
      BiConsumer<Instruction, String> unsupported) {
    Thunk thunk = block.thunk(id);
    if (!thunk.callees().isEmpty()) {
      return new Launch(
          thunk,
          thunk.callees().getFirst().computation().root().shape(),
          Optional.empty(),
          List.of());
    }
    Payload payload = Payload.of(module, evaluator, block.computation(), id, unsupported);
    return new Launch(thunk, payload.shape(), Optional.of(payload), operations);
  }
}
