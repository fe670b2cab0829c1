package dev.dovetail.runtime;

import static java.util.Objects.requireNonNull;

import dev.dovetail.eval.LoopClaims;
import dev.dovetail.eval.Surroundings;
import dev.dovetail.eval.Value;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.ControlFlow;
import dev.dovetail.memory.Frame;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Thunk;
import dev.dovetail.plan.follow.Event;
import dev.dovetail.runtime.transport.Liveness;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One device's host thread, which issues the thunks in order. It also plays the compute stream, so
 * what it issues there is done at once. The thunks of an async call it queues on the call's stream,
 * and goes on; it waits for that stream only to learn which way a loop or a branch goes.
 */
final class Interpreter {
  private final Executable executable;
  private final Launcher launcher;
  private final Storage storage;

  /** A value, which is there once its stream has taken the thunk that makes it. */
  private static final class Cell {
    private @Nullable Value value;

    Value get() {
      return requireNonNull(value);
    }
  }

  /**
   * One execution of a block.
   *
   * @param frame its nodes; none within an async call
   */
  private record Scope(Block block, int stream, Optional<Frame> frame, Surroundings surroundings) {
    int node(int id) {
      return frame.isPresent() ? frame.get().node(id) : Storage.NO_NODE;
    }
  }

  Interpreter(Executable executable, Launcher launcher, Storage storage) {
    this.executable = executable;
    this.launcher = launcher;
    this.storage = storage;
  }

  Value run(List<Value> arguments, Surroundings surroundings) {
    var scope =
        new Scope(
            executable.plan.entry(),
            Event.COMPUTE_STREAM,
            Optional.of(executable.sharing.flow().frames().getFirst()),
            surroundings);
    return issue(scope, arguments.stream().map(argument -> later(scope, () -> argument)).toList())
        .get();
  }

  private Cell issue(Scope scope, List<Cell> arguments) {
    if (Thread.currentThread().isInterrupted()) {
      throw Liveness.cancelled();
    }
    List<Action> actions = executable.actions.get(scope.block.index());
    @Nullable Cell[] cells = new Cell[actions.size()];
    for (int id : executable.orders.get(scope.block.index())) {
      Action action = actions.get(id);
      var operands = new ArrayList<Cell>(action.operands().size());
      for (int operand : action.operands()) {
        operands.add(requireNonNull(cells[operand]));
      }
      cells[id] =
          action.launch().isPresent()
              ? launch(scope, id, action, operands)
              : switch (action.thunk()) {
                case Thunk.Loop loop -> loop(scope, id, loop, operands.getFirst());
                case Thunk.Branch branch -> branch(scope, id, branch, operands);
                case Thunk.Done done -> done(scope, id, done);
                case Thunk.Compute _, Thunk.Start _, Thunk.Collective _ ->
                    compute(scope, id, action, operands, arguments);
              };
      for (int dead : action.dying()) {
        cells[dead] = null;
      }
    }
    return requireNonNull(cells[scope.block.computation().rootId()]);
  }

  private Cell compute(
      Scope scope, int id, Action action, List<Cell> operands, List<Cell> arguments) {
    Instruction instruction = action.thunk().instruction();
    return later(
        scope,
        () -> {
          List<Value> values = values(operands);
          return switch (instruction.opcode()) {
            case ASYNC_START, ASYNC_UPDATE -> AsyncValues.ofIdleStage(instruction, values);
            case PARAMETER ->
                storage.placed(
                    action,
                    scope.node(id),
                    values,
                    arguments.get(instruction.parameterNumber()).get());
            default ->
                storage.placed(
                    action,
                    scope.node(id),
                    values,
                    executable.evaluator.evaluate(
                        scope.block.computation(), id, values, scope.surroundings));
          };
        });
  }

  /** A known trip count decides, as on a GPU. The condition then only shows whether it is true. */
  private Cell loop(Scope scope, int id, Thunk.Loop loop, Cell operand) {
    var claims = new LoopClaims(loop.instruction());
    Cell state = later(scope, () -> storage.firstState(scope.node(id), operand.get()));
    for (long iteration = 0; ; iteration++) {
      Surroundings within = scope.surroundings.within(iteration);
      Cell tested = state;
      Cell holds = issue(callee(scope, id, 0, within), List.of(tested));
      launcher.enqueue(
          scope.stream, () -> claims.compare(tested.get(), scalar(holds) != 0, within));
      OptionalLong trips = loop.tripCount();
      if (trips.isPresent() ? iteration >= trips.getAsLong() : decision(scope, holds) == 0) {
        return state;
      }
      state = issue(callee(scope, id, 1, within), List.of(state));
    }
  }

  private Cell branch(Scope scope, int id, Thunk.Branch branch, List<Cell> operands) {
    if (branch.instruction().opcode() == Opcode.CALL) {
      return issue(callee(scope, id, 0, scope.surroundings), operands);
    }
    long selector = decision(scope, operands.getFirst());
    ElementType type = operands.getFirst().get().leaves().getFirst().shape().type();
    int taken = ControlFlow.branchTaken(type, selector, branch.blocks().size());
    return issue(
        callee(scope, id, taken, scope.surroundings), operands.subList(taken + 1, taken + 2));
  }

  /** The scope's own stream sets the work up, and then the work's stream does it. */
  private Cell launch(Scope scope, int id, Action action, List<Cell> operands) {
    Instruction instruction = action.thunk().instruction();
    Action.Launch launch = action.launch().orElseThrow();
    int stream =
        launch.thunk() instanceof Thunk.Start start && !start.isSync()
            ? start.stream()
            : scope.stream;
    Launcher.Flight flight = launcher.post(launch, stream, scope.surroundings.iteration());
    Cell started =
        later(
            scope,
            () -> {
              flight
                  .result()
                  .addAll(
                      storage.destinations(
                          action, scope.node(id), values(operands), launch.produced()));
              return launch.thunk() instanceof Thunk.Start
                  ? AsyncValues.ofLaunch(instruction, values(operands), flight.result())
                  : Value.of(instruction.shape(), flight.result());
            });
    launcher.follow(stream, scope.stream);
    Runnable work;
    if (launch.payload().isPresent()) {
      var setting =
          new Payload.Setting(executable.evaluator, scope.surroundings, flight::appointment);
      work = () -> launch.payload().orElseThrow().run(values(operands), flight.result(), setting);
    } else {
      Block program = launch.thunk().callees().getFirst();
      Cell root = issue(new Scope(program, stream, Optional.empty(), scope.surroundings), operands);
      work = () -> Payload.store(root.get(), flight.result());
    }
    launcher.enqueue(
        stream,
        () -> {
          work.run();
          flight.ended().open();
        });
    return started;
  }

  private Cell done(Scope scope, int id, Thunk.Done done) {
    Launcher.Flight flight = launcher.startOf(scope.block, id, done);
    return later(
        scope,
        () -> {
          flight.ended().await();

          return AsyncValues.ofDone(done.instruction(), flight.result());
        });
  }

  private Scope callee(Scope scope, int id, int index, Surroundings surroundings) {
    return new Scope(
        scope.block.thunk(id).blocks().get(index),
        scope.stream,
        scope.frame.map(frame -> executable.sharing.flow().callees(frame.node(id)).get(index)),
        surroundings);
  }

  private Cell later(Scope scope, Supplier<Value> thunk) {
    var cell = new Cell();
    launcher.enqueue(scope.stream, () -> cell.value = thunk.get());
    return cell;
  }

  private long decision(Scope scope, Cell cell) {
    launcher.follow(Event.COMPUTE_STREAM, scope.stream);
    return scalar(cell);
  }

  private static long scalar(Cell cell) {
    return cell.get().leaves().getFirst().longAt(0);
  }

  private static List<Value> values(List<Cell> cells) {
    var values = new ArrayList<Value>(cells.size());
    cells.forEach(cell -> values.add(cell.get()));
    return values;
  }
}
