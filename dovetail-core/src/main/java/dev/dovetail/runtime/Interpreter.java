package dev.dovetail.runtime;

import static java.util.Objects.requireNonNull;

import dev.dovetail.eval.ArrayValue;
import dev.dovetail.eval.Value;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.hlo.view.ControlFlow;
import dev.dovetail.memory.Frame;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Step;
import dev.dovetail.runtime.transport.Activity;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** One device's compute stream: it takes the steps in order. */
final class Interpreter {
  private final Executable executable;
  private final Sharing sharing;
  private final Launcher launcher;
  private final Buffers buffers;

  Interpreter(Executable executable, Launcher launcher, Buffers buffers) {
    this.executable = executable;
    this.sharing = executable.sharing;
    this.launcher = launcher;
    this.buffers = buffers;
  }

  Value run(List<Value> arguments) {
    return run(executable.plan.entry(), sharing.flow().frames().getFirst(), arguments, -1);
  }

  private Value run(Block block, Frame frame, List<Value> arguments, long iteration) {
    if (Thread.currentThread().isInterrupted()) {
      throw Activity.cancelled();
    }
    List<Action> actions = executable.actions.get(block.index());
    @Nullable Value[] values = new Value[actions.size()];
    for (int id : executable.orders.get(block.index())) {
      Action action = actions.get(id);
      var operands = new ArrayList<Value>(action.operands().size());
      for (int operand : action.operands()) {
        operands.add(requireNonNull(values[operand]));
      }
      int node = frame.node(id);
      values[id] =
          switch (action.step()) {
            case Step.Loop loop -> loop(loop, sharing.flow().callees(node), operands.getFirst());
            case Step.Branch branch ->
                branch(branch, sharing.flow().callees(node), operands, iteration);
            case Step.Start _, Step.Collective _ -> launch(action, node, operands, iteration);
            case Step.Done done -> {
              launcher.await(block, id, done);
              yield AsyncValues.passOn(done.instruction(), operands, arguments);
            }
            case Step.Compute(Instruction instruction, var _) ->
                placed(
                    action,
                    node,
                    operands,
                    AsyncValues.needsEvaluator(instruction)
                        ? executable.evaluator.evaluate(
                            block.computation(), id, operands, launcher.ids())
                        : AsyncValues.passOn(instruction, operands, arguments));
          };
      for (int dead : action.dying()) {
        values[dead] = null;
      }
    }
    return requireNonNull(values[block.computation().rootId()]);
  }

  /**
   * A loop with a known trip count does not run its condition, in XLA or here, unless that
   * communicates.
   */
  private Value loop(Step.Loop loop, List<Frame> frames, Value initial) {
    Value state = sharing.updatesInPlace() && !sharing.hasFixedBuffers() ? copy(initial) : initial;
    for (long iteration = 0; ; iteration++) {
      OptionalLong trips = loop.tripCount();
      boolean holds =
          (trips.isEmpty() || loop.condition().communicates())
              && scalar(run(loop.condition(), frames.getFirst(), List.of(state), iteration)) != 0;
      if (trips.isPresent() ? iteration >= trips.getAsLong() : !holds) {
        return state;
      }
      state = run(loop.body(), frames.getLast(), List.of(state), iteration);
    }
  }

  private Value branch(
      Step.Branch branch, List<Frame> frames, List<Value> operands, long iteration) {
    if (branch.instruction().opcode() == Opcode.CALL) {
      return run(branch.blocks().getFirst(), frames.getFirst(), operands, iteration);
    }
    int taken =
        ControlFlow.branchTaken(
            operands.getFirst().leaves().getFirst().shape().type(),
            scalar(operands.getFirst()),
            frames.size());
    return run(
        branch.blocks().get(taken),
        frames.get(taken),
        operands.subList(taken + 1, taken + 2),
        iteration);
  }

  private Value launch(Action action, int node, List<Value> operands, long iteration) {
    Instruction instruction = action.step().instruction();
    int first = AsyncValues.firstProduced(instruction);
    var result = new ArrayList<ArrayValue>();
    for (ArrayShape shape : action.work().orElseThrow().shape().leaves()) {
      int leaf = result.size();
      result.add(
          overwritten(action, operands, leaf, shape)
              .orElseGet(() -> buffers.destination(node, first + leaf, shape)));
    }
    launcher.launch(action, operands, result, iteration);
    return AsyncValues.of(instruction, operands, result);
  }

  /** A value that the compute stream has made, in the storage that a GPU would have put it in. */
  private Value placed(Action action, int node, List<Value> operands, Value made) {
    Opcode opcode = action.step().instruction().opcode();
    if (!sharing.updatesInPlace() || opcode == Opcode.TUPLE || opcode == Opcode.GET_TUPLE_ELEMENT) {
      return made;
    }
    var leaves = new ArrayList<ArrayValue>();
    for (ArrayValue array : made.leaves()) {
      Optional<ArrayValue> target = overwritten(action, operands, leaves.size(), array.shape());
      target.ifPresent(operand -> operand.data().copyFrom(array.data()));
      leaves.add(
          target.isPresent()
              ? target.get()
              : buffers.settle(
                  node, leaves.size(), isBorrowed(opcode, array, operands) ? array.copy() : array));
    }
    return Value.of(made.shape(), leaves);
  }

  /** The evaluator shares a constant among devices, and hands a no-op's operand back. */
  private static boolean isBorrowed(Opcode opcode, ArrayValue array, List<Value> operands) {
    return opcode == Opcode.CONSTANT
        || (opcode == Opcode.CUSTOM_CALL
            && operands.stream()
                .flatMap(operand -> operand.leaves().stream())
                .anyMatch(leaf -> leaf.data().equals(array.data())));
  }

  /** The operand's storage that one array of a result takes over. */
  private static Optional<ArrayValue> overwritten(
      Action action, List<Value> operands, int leaf, ArrayShape shape) {
    for (Alias alias : action.aliases()) {
      if (alias.resultLeaf() == leaf) {
        MemorySegment data = operands.get(alias.input()).leaves().get(alias.inputLeaf()).data();
        return data.byteSize() == ArrayValue.storageBytes(shape)
            ? Optional.of(ArrayValue.of(shape, data))
            : Optional.empty();
      }
    }
    return Optional.empty();
  }

  /** A receive that a loop carries must keep the array that it has yet to fill. */
  private Value copy(Value value) {
    return Value.of(
        value.shape(),
        value.leaves().stream()
            .map(array -> launcher.isFilling(array) ? array : array.copy())
            .toList());
  }

  private static long scalar(Value value) {
    return value.leaves().getFirst().longAt(0);
  }
}
