package dev.dovetail.hlo.verify;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.Literals;
import dev.dovetail.hlo.view.ShapeRules;
import dev.dovetail.util.Units;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Checks what later passes rely on: shapes, calls, literals, aliases and async pairs. */
public final class Verifier {
  /** The deepest that computations may call one another. */
  public static final int MAX_CALL_DEPTH = 200;

  private final HloModule module;

  private Verifier(HloModule module) {
    this.module = module;
  }

  /** Throws at the first fault. */
  public static void verify(HloModule module) {
    var verifier = new Verifier(module);
    checkCallGraph(module);
    module.computations().parallelStream()
        .map(verifier::faultIn)
        .flatMap(Optional::stream)
        .findFirst()
        .ifPresent(fault -> {
          throw fault;
        });

    var _ = Alias.donations(module);
    var _ = module.isScheduled();
  }

  private static void checkCallGraph(HloModule module) {
    var depths = HashMap.<String, Integer>newHashMap(module.computations().size());
    for (Computation computation : module.computations()) {
      int depth = 1;
      for (Instruction instruction : computation.instructions()) {
        for (String name : instruction.calledComputations()) {
          require(
              depths.containsKey(name),
              instruction,
              () -> "calls %" + name + ", which is not defined before it");
          depth = Math.max(depth, 1 + depths.getOrDefault(name, 0));
          require(
              depth <= MAX_CALL_DEPTH,
              instruction,
              () -> "nests calls deeper than the limit of " + MAX_CALL_DEPTH);
        }
      }
      depths.put(computation.name(), depth);
    }
  }

  /** Returned and not thrown, so that the first fault is the same with any number of threads. */
  private Optional<InvalidInputException> faultIn(Computation computation) {
    try {
      verify(computation);
      return Optional.empty();
    } catch (InvalidInputException fault) {
      return Optional.of(fault);
    }
  }

  private void verify(Computation computation) {
    AsyncPairs.check(computation);
    for (int id = 0; id < computation.size(); id++) {
      Instruction instruction = computation.instruction(id);
      List<Computation> callees = module.callees(instruction);

      List<Shape> operands = computation.operandShapes(id);
      checkCalls(instruction, operands, callees);
      ShapeRules.infer(instruction, operands, callees)
          .ifPresent(shape -> requireShape(instruction, "its result", shape, instruction.shape()));
      checkOperation(instruction, operands);
    }
  }

  private static void checkOperation(Instruction instruction, List<Shape> operands) {
    var _ = Alias.declared(instruction, operands);
    switch (instruction.opcode()) {
      case CONSTANT -> {
        if (!instruction.isPackedConstant() && !Literals.isElided(instruction)) {
          Literals.forEachScalar(instruction, _ -> {});
        }
      }
      case RESHAPE, BROADCAST, BITCAST, BITCAST_CONVERT ->
          checkRearrangement(instruction, operands);
      case DYNAMIC_UPDATE_SLICE, CONVOLUTION, GATHER, PAD, RAGGED_DOT, SCALED_DOT ->
          requireOperands(instruction, 2);
      case SEND -> {
        requireOperands(instruction, 2);
        requireShape(
            instruction, "what it sends", AsyncOps.resultShape(instruction), operands.getFirst());
      }
      case SCATTER -> requireOperands(instruction, 3);
      case RAGGED_ALL_TO_ALL -> requireOperands(instruction, 6);
      case ALL_GATHER,
          ALL_REDUCE,
          ALL_TO_ALL,
          REDUCE_SCATTER,
          COLLECTIVE_BROADCAST,
          COLLECTIVE_PERMUTE,
          COPY_START,
          RECV ->
          requireOperands(instruction, 1);
      case CUSTOM_CALL -> Keys.CUSTOM_CALL_TARGET.required(instruction);
      default -> {}
    }
  }

  private static void checkRearrangement(Instruction instruction, List<Shape> operands) {
    require(operands.size() == 1, instruction, () -> "takes 1 operand, not " + operands.size());
    require(
        operands.getFirst().leafCount() == instruction.shape().leafCount(),
        instruction,
        () -> "cannot make " + instruction.shape() + " of " + operands.getFirst());
    if (operands.getFirst() instanceof ArrayShape from
        && instruction.shape() instanceof ArrayShape to
        && from.dynamicDimensions().isEmpty()
        && to.dynamicDimensions().isEmpty()) {
      boolean fits =
          switch (instruction.opcode()) {
            case RESHAPE -> from.elementCount() == to.elementCount();
            case BROADCAST ->
                Keys.DIMENSIONS.of(instruction).stream()
                    .map(d -> d >= 0 && d < to.rank() ? to.dimensions().get(d.intValue()) : -1)
                    .toList()
                    .equals(from.dimensions());
            default -> true;
          };
      require(
          fits,
          instruction,
          () -> "cannot make " + to.withoutLayout() + " of " + from.withoutLayout());
    }
  }

  private static void checkCalls(
      Instruction instruction, List<Shape> operands, List<Computation> callees) {
    switch (instruction.opcode()) {
      case WHILE -> {
        require(callees.size() == 2, instruction, () -> "needs a condition and a body");
        callees.forEach(callee -> checkArguments(instruction, callee, operands));
        require(operands.size() == 1, instruction, () -> "takes 1 operand, not " + operands.size());
        requireShape(
            instruction,
            "the condition's result",
            ArrayShape.of(ElementType.PRED),
            callees.getFirst().root().shape());
        requireShape(
            instruction,
            "the body's result",
            operands.getFirst(),
            callees.getLast().root().shape());
      }
      case CONDITIONAL -> {
        require(
            !callees.isEmpty() && operands.size() == callees.size() + 1,
            instruction,
            () -> "takes a selector and one operand for each branch");
        for (int i = 0; i < callees.size(); i++) {
          checkArguments(instruction, callees.get(i), List.of(operands.get(i + 1)));
          requireShape(
              instruction,
              "the result of " + callees.get(i),
              instruction.shape(),
              callees.get(i).root().shape());
        }
      }
      case CALL, FUSION -> checkOnlyCallee(instruction, operands, callees);
      case ALL_REDUCE, REDUCE_SCATTER ->
          require(
              callees.size() == 1 && callees.getFirst().parameterCount() >= 2,
              instruction,
              () -> "needs to_apply, a computation that combines two values");
      case ASYNC_START -> {
        checkOnlyCallee(instruction, operands, callees);
        requireShape(
            instruction,
            "the result of " + callees.getFirst(),
            AsyncOps.resultShape(instruction),
            callees.getFirst().root().shape());
      }
      default -> {}
    }
  }

  private static void checkOnlyCallee(
      Instruction instruction, List<Shape> operands, List<Computation> callees) {
    require(callees.size() == 1, instruction, () -> "must call exactly one computation");
    checkArguments(instruction, callees.getFirst(), operands);
  }

  private static void checkArguments(
      Instruction caller, Computation callee, List<Shape> arguments) {
    require(
        arguments.size() == callee.parameterCount(),
        caller,
        () ->
            "passes "
                + Units.count(arguments.size(), "argument")
                + " to "
                + callee
                + ", which takes "
                + callee.parameterCount());
    for (int i = 0; i < arguments.size(); i++) {
      Shape parameter = callee.instruction(callee.parameterId(i)).shape();
      if (!parameter.hasSameDimensions(arguments.get(i))) {
        requireShape(caller, "argument " + i + " of " + callee, parameter, arguments.get(i));
      }
    }
  }

  private static void requireOperands(Instruction instruction, int least) {
    require(
        instruction.operands().size() >= least,
        instruction,
        () -> "needs at least " + Units.count(least, "operand"));
  }

  private static void requireShape(
      Instruction instruction, String what, Shape expected, Shape found) {
    require(
        expected.hasSameDimensions(found),
        instruction,
        () ->
            "expected "
                + what
                + " to be "
                + expected.withoutLayout()
                + ", but it is "
                + found.withoutLayout());
  }

  static void require(boolean holds, Instruction instruction, Supplier<String> reason) {
    if (!holds) {
      throw new InvalidInputException(
          instruction.position(),
          instruction + " (" + instruction.opcodeText() + ") " + reason.get());
    }
  }
}
