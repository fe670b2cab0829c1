package dev.dovetail.hlo.view;

import static java.util.stream.Collectors.joining;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.util.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Async work: an {@code async-start} around a computation, or a copy, a send or a receive. */
public final class AsyncOps {
  private AsyncOps() {}

  /** Whether an instruction is a start that keeps its work in a computation. */
  public static boolean isWrapped(Instruction start) {
    return start.opcodeText().equals(Opcode.ASYNC_START.text());
  }

  /**
   * The plain operation that a start performs, with the shape of its result. A send, a receive and
   * any instruction that is not a start are their own work.
   */
  public static Instruction work(HloModule module, Instruction instruction) {
    if (instruction.opcode() == Opcode.COPY_START) {
      return instruction.withOperation(Opcode.COPY.text(), resultShape(instruction));
    }
    return isWrapped(instruction) ? wrappedComputation(module, instruction).root() : instruction;
  }

  public static Computation wrappedComputation(HloModule module, Instruction start) {
    return module.computation(Keys.CALLS.of(start));
  }

  /**
   * What a start runs, if that is more than one operation: a call, a loop, a conditional, or
   * several instructions. Its parameters are the start's operands.
   */
  public static Optional<Computation> program(HloModule module, Instruction start) {
    return Optional.of(start)
        .filter(AsyncOps::isWrapped)
        .map(_ -> wrappedComputation(module, start))
        .filter(wrapped ->
            wrapped.root().opcode().isControlFlow()
                || wrapped.size() > wrapped.parameterCount() + 1);
  }

  /** Whether a start's work is one operation on all of the start's operands, in their order. */
  public static boolean isOneOperation(Computation work, Instruction start) {
    int count = start.operands().size();
    return work.size() == count + 1
        && work.parameterCount() == count
        && work.root().operands().size() == count
        && IntStream.range(0, count)
            .allMatch(i -> work.operandId(work.rootId(), i) == work.parameterId(i));
  }

  /** Whether a computation runs on the host, in the host's memory. */
  public static boolean isOnHost(Computation computation) {
    return computation.executionThread().equals("host");
  }

  /** The instructions of a computation that does one operation on its parameters, which is last. */
  public static List<Instruction> onParameters(
      Instruction plain, List<Shape> operands, IntFunction<String> parameterName) {
    var body = new ArrayList<Instruction>();
    operands.forEach(shape ->
        body.add(Instruction.parameter(parameterName.apply(body.size()), shape, body.size())));
    body.add(
        plain
            .withOperands(body.stream().map(Instruction::name).toList())
            .withControlPredecessors(List.of()));
    return body;
  }

  /** The element of a start's tuple that holds the result. */
  public static int resultIndex(Instruction start) {
    return start.opcode() == Opcode.ASYNC_START || start.opcode() == Opcode.ASYNC_UPDATE ? 1 : 0;
  }

  /** The {@code output_to_operand_aliasing} of a start that writes each result over its operand. */
  public static String aliasingOfEachOperand(Shape result) {
    return result instanceof TupleShape(List<Shape> elements)
        ? IntStream.range(0, elements.size())
            .mapToObj(i -> "{1," + i + "}: (" + i + ", {})")
            .collect(joining(", ", "{", "}"))
        : "{{1}: (0, {})}";
  }

  /** A start's {@code output_to_operand_aliasing}, with leaves counted within its whole result. */
  public static List<Alias> declaredAliases(Instruction start, List<Shape> operands, Shape result) {
    if (!Keys.OUTPUT_TO_OPERAND_ALIASING.isIn(start)) {
      return List.of();
    }
    var elements = new ArrayList<>(((TupleShape) start.shape()).elements());
    elements.set(resultIndex(start), result);
    var whole = new TupleShape(elements);
    int first = whole.firstLeaf(resultIndex(start));
    return Alias.declared(start.withOperation(start.opcodeText(), whole), operands).stream()
        .map(alias -> new Alias(alias.resultLeaf() - first, alias.input(), alias.inputLeaf()))
        .filter(alias -> alias.resultLeaf() >= 0 && alias.resultLeaf() < result.leafCount())
        .toList();
  }

  /**
   * The shape of the data that a start produces or, for a send, hands over. An async start may
   * leave all or part of it to an update or its done; its {@link #work} has the whole.
   */
  public static Shape resultShape(Instruction start) {
    if (start.shape() instanceof TupleShape(List<Shape> elements) && elements.size() >= 2) {
      return elements.get(resultIndex(start));
    }
    throw new InvalidInputException(
        start.position(),
        start
            + " ("
            + start.opcodeText()
            + ") must be a tuple of two or more elements, not "
            + start.shape());
  }

  /** The id of the start behind a done or an update; -1 if it lies across a loop's boundary. */
  public static int startOf(Computation computation, int doneId) {
    int operand = computation.operandId(doneId, 0);
    if (computation.instruction(operand).opcode().isStart()) {
      return operand;
    }
    int[] route = route(computation, doneId);
    return route.length == 0 ? -1 : route[0];
  }

  /**
   * What stands before a done or an update, from its start on: updates, and the barriers, tuples
   * and elements that hand the start on. Empty if there is no start in this computation.
   */
  public static int[] route(Computation computation, int doneId) {
    var route = new IntList();
    var toEnter = new IntList();
    int id = computation.operandId(doneId, 0);
    while (!computation.instruction(id).opcode().isStart()) {
      Instruction instruction = computation.instruction(id);
      int operand = -1;
      if (instruction.opcode() == Opcode.GET_TUPLE_ELEMENT) {
        toEnter.add(Keys.INDEX.of(instruction));
        operand = 0;
      } else if (instruction.opcode() == Opcode.TUPLE && !toEnter.isEmpty()) {
        operand = toEnter.removeLast();
      } else if (instruction.opcode().returnsOperand()
          || instruction.opcode() == Opcode.COPY
          || instruction.opcode() == Opcode.ASYNC_UPDATE) {
        operand = 0;
      }
      if (operand < 0 || operand >= instruction.operands().size()) {
        return new int[0];
      }
      route.add(id);
      id = computation.operandId(id, operand);
    }
    route.add(id);
    return toEnter.isEmpty()
        ? IntStream.range(0, route.size()).map(i -> route.get(route.size() - 1 - i)).toArray()
        : new int[0];
  }

  /** The start and the updates before a done or an update, in order. */
  public static int[] stages(Computation computation, int doneId) {
    int operand = computation.operandId(doneId, 0);
    if (computation.instruction(operand).opcode().isStart()) {
      return new int[] {operand};
    }
    return Arrays.stream(route(computation, doneId))
        .filter(id ->
            computation.instruction(id).opcode().isStart()
                || computation.instruction(id).opcode() == Opcode.ASYNC_UPDATE)
        .toArray();
  }

  /** The ids of all that a start works on: its own operands, then those that its updates bind. */
  public static int[] operandIds(HloModule module, Computation computation, int startId) {
    int binder = lastBinder(module, computation, startId);
    if (binder == startId) {
      return computation.operandIds(startId);
    }
    return IntStream.concat(Arrays.stream(stages(computation, binder)), IntStream.of(binder))
        .flatMap(id -> Arrays.stream(computation.operandIds(id)).skip(id == startId ? 0 : 1))
        .toArray();
  }

  /** Where a start's work has all its operands and can begin: at the start, or at an update. */
  public static int lastBinder(HloModule module, Computation computation, int startId) {
    Instruction start = computation.instruction(startId);
    int missing =
        isWrapped(start)
            ? wrappedComputation(module, start).parameterCount() - start.operands().size()
            : 0;
    int id = startId;
    while (missing > 0) {
      Instruction later = computation.instruction(++id);
      if (later.opcode() == Opcode.ASYNC_UPDATE && startOf(computation, id) == startId) {
        missing -= later.operands().size() - 1;
      }
    }
    return id;
  }

  /** For each start its done, and for each done its start; -1 where there is none. */
  public static int[] partners(Computation computation) {
    int[] partner = new int[computation.size()];
    Arrays.fill(partner, -1);
    for (int id = 0; id < partner.length; id++) {
      if (computation.instruction(id).opcode().isDone()
          && (partner[id] = startOf(computation, id)) >= 0) {
        partner[partner[id]] = id;
      }
    }
    return partner;
  }
}
