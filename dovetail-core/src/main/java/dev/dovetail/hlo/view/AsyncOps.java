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
    List<String> called = start.calledComputations();
    return module.computation(called.isEmpty() ? Keys.CALLS.of(start) : called.getFirst());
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
    return start.opcode() == Opcode.ASYNC_START ? 1 : 0;
  }

  /** The {@code output_to_operand_aliasing} of a start that writes each result over its operand. */
  public static String aliasingOfEachOperand(Shape result) {
    return result instanceof TupleShape(List<Shape> elements)
        ? IntStream.range(0, elements.size())
            .mapToObj(i -> "{1," + i + "}: (" + i + ", {})")
            .collect(joining(", ", "{", "}"))
        : "{{1}: (0, {})}";
  }

  /** The shape of the data that a start produces or, for a send, hands over. */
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

  /** The id of the start that a done waits for; -1 if it lies across a loop's boundary. */
  public static int startOf(Computation computation, int doneId) {
    int id = computation.operandId(doneId, 0);
    while (computation.instruction(id).opcode() == Opcode.ASYNC_UPDATE) {
      id = computation.operandId(id, 0);
    }
    return computation.instruction(id).opcode().isStart() ? id : -1;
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
