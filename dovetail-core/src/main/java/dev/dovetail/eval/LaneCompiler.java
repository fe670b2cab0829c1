package dev.dovetail.eval;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.eval.scalar.Casts;
import dev.dovetail.eval.scalar.Codec;
import dev.dovetail.eval.scalar.Elementwise;
import dev.dovetail.eval.scalar.LaneOperation;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.util.Units;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns instructions and computations into {@link LaneProgram}s. */
final class LaneCompiler {
  private static final Surroundings ANY_DEVICE = new Surroundings(0, 0);

  /** Inlining nested calls can grow a program exponentially; past this it is interpreted. */
  private static final int MAX_INLINED_INSTRUCTIONS = 1 << 14;

  private final Kernels kernels;
  private final LaneProgram.Builder program = new LaneProgram.Builder();
  private int inlinedInstructions;

  private LaneCompiler(Kernels kernels) {
    this.kernels = kernels;
  }

  /** One elementwise instruction's operation. */
  static LaneOperation operation(Signature signature) {
    Instruction instruction = signature.instruction();
    Opcode opcode = instruction.opcode();
    Codec operand = Codec.of(signature.operand(signature.operands().size() == 3 ? 1 : 0).type());
    Codec result = Codec.of(signature.result().type());
    if (opcode == Opcode.BITCAST_CONVERT) {
      signature.requireSizes(signature.result(), View.of(signature.operand(0)));
      return Casts.reinterpret(operand, result);
    }
    LaneOperation operation = Elementwise.of(instruction, operand, result);
    if (operation == null) {
      throw new Unsupported(
          "the operation " + opcode.text() + " on " + operand.type().text() + " is not supported");
    }
    for (int i = 0; i < signature.operands().size(); i++) {
      requireType(
          signature,
          signature.operand(i),
          opcode == Opcode.SELECT && i == 0 ? ElementType.PRED : operand.type());
    }
    if (opcode != Opcode.CONVERT) {
      boolean tests = opcode == Opcode.COMPARE || opcode == Opcode.IS_FINITE;
      requireType(signature, signature.result(), tests ? ElementType.PRED : operand.type());
    }
    return operation;
  }

  /** XLA lets floats of different widths mix. */
  private static void requireType(Signature signature, ArrayShape shape, ElementType type) {
    signature.require(
        shape.type() == type || (shape.type().isFloatingPoint() && type.isFloatingPoint()),
        "expected elements of type " + type.text() + ", but found " + shape.withoutLayout());
  }

  /**
   * The program of a checked computation that is elementwise over arrays of some dimensions and
   * single elements; null for any other.
   */
  static @Nullable LaneProgram elementwise(
      Kernels kernels, Computation computation, List<Long> dimensions) {
    var compiler = new LaneCompiler(kernels);
    if (!compiler.isElementwise(computation, dimensions)) {
      return null;
    }
    int[] inputs = new int[computation.parameterCount()];
    Arrays.setAll(inputs, _ -> compiler.program.input());
    return compiler.program.build(compiler.inline(computation, inputs));
  }

  /** The program of any computation from scalars to scalars, converting from and to given types. */
  static LaneProgram scalar(
      Kernels kernels, Computation computation, List<ElementType> from, List<ElementType> to) {
    var routine = new Routine(kernels, computation);
    List<Shape> parameters = routine.parameterShapes();
    List<ArrayShape> results = computation.root().shape().leaves();
    if (parameters.size() != from.size()
        || results.size() != to.size()
        || !Stream.concat(parameters.stream(), results.stream()).allMatch(LaneCompiler::isScalar)) {
      throw new InvalidInputException(
          computation.root().position(),
          "as it is used, "
              + computation
              + " must take "
              + Units.count(from.size(), "scalar")
              + " and give "
              + to.size());
    }
    var compiler = new LaneCompiler(kernels);
    List<ElementType> parameterTypes = Plumbing.types(new TupleShape(parameters));
    int[] inputs = new int[from.size()];
    Arrays.setAll(
        inputs,
        i -> compiler.convert(compiler.program.input(), from.get(i), parameterTypes.get(i)));
    int[] outputs =
        compiler.isElementwise(computation, List.of())
            ? compiler.inline(computation, inputs)
            : compiler.interpret(computation, routine, inputs);
    Arrays.setAll(outputs, i -> compiler.convert(outputs[i], results.get(i).type(), to.get(i)));
    return compiler.program.build(outputs);
  }

  private static boolean isScalar(Shape shape) {
    return shape instanceof ArrayShape array
        && array.rank() == 0
        && array.type() != ElementType.TOKEN;
  }

  private int convert(int register, ElementType from, ElementType to) {
    return from == to
        ? register
        : program.apply(Casts.convert(Codec.of(from), Codec.of(to)), register);
  }

  private boolean isElementwise(Computation computation, List<Long> dimensions) {
    inlinedInstructions += computation.size();
    return inlinedInstructions <= MAX_INLINED_INSTRUCTIONS
        && IntStream.range(0, computation.size())
            .allMatch(id -> isElementwise(computation, id, dimensions));
  }

  private boolean isElementwise(Computation computation, int id, List<Long> dimensions) {
    Instruction instruction = computation.instruction(id);
    for (ArrayShape leaf : instruction.shape().leaves()) {
      if (leaf.type() == ElementType.TOKEN
          || (leaf.elementCount() != 1 && !leaf.dimensions().equals(dimensions))) {
        return false;
      }
    }
    var signature = new Signature(instruction, computation.operandShapes(id));
    Forwarding forwarding = Forwarding.of(instruction.opcode());
    if (forwarding == Forwarding.TUPLE
        || forwarding == Forwarding.ELEMENT
        || forwarding.keepsValue()) {
      return true;
    }
    if (forwarding.keepsScalar() || instruction.opcode() == Opcode.BROADCAST) {
      return signature.operand(0).elementCount() == 1
          && signature.operand(0).type() == signature.result().type();
    }
    return switch (instruction.opcode()) {
      case PARAMETER -> instruction.shape() instanceof ArrayShape;
      case CONSTANT -> instruction.shape() instanceof ArrayShape array && array.elementCount() == 1;
      case BITCAST_CONVERT ->
          signature.operand(0).type().bits() == signature.result().type().bits();
      case FUSION, CALL ->
          isElementwise(kernels.module().callees(instruction).getFirst(), dimensions);
      default -> instruction.opcode().isElementwise();
    };
  }

  /** The registers of the root's leaves. */
  private int[] inline(Computation computation, int[] arguments) {
    int[][] leaves = new int[computation.size()][];
    for (int number = 0; number < arguments.length; number++) {
      leaves[computation.parameterId(number)] = new int[] {arguments[number]};
    }
    for (int id = 0; id < leaves.length; id++) {
      Instruction instruction = computation.instruction(id);
      int[] operands =
          Arrays.stream(computation.operandIds(id))
              .flatMap(from -> Arrays.stream(leaves[from]))
              .toArray();
      if (Forwarding.of(instruction.opcode()) != Forwarding.NONE) {
        leaves[id] = new int[instruction.shape().leafCount()];
        for (int leaf = 0; leaf < leaves[id].length; leaf++) {
          Forwarding.Leaf source = Forwarding.source(computation, new Forwarding.Leaf(id, leaf));
          leaves[id][leaf] = leaves[source.id()][source.leaf()];
        }
        continue;
      }
      leaves[id] =
          switch (instruction.opcode()) {
            case PARAMETER -> leaves[id];
            case BROADCAST -> operands;
            case CONSTANT ->
                new int[] {
                  program.constant(
                      lane(kernels.of(computation, id).apply(new Value[0], ANY_DEVICE)))
                };
            case FUSION, CALL -> inline(kernels.module().callees(instruction).getFirst(), operands);
            default ->
                new int[] {
                  program.apply(
                      operation(new Signature(instruction, computation.operandShapes(id))),
                      operands)
                };
          };
    }
    return leaves[computation.rootId()];
  }

  /** Runs a scalar computation that has loops or arrays inside, once for each lane. */
  private int[] interpret(Computation computation, Routine routine, int[] inputs) {
    requireSameOnAllDevices(computation, new HashSet<>());
    List<ArrayShape> parameters = new TupleShape(routine.parameterShapes()).leaves();
    int[] outputs = new int[computation.root().shape().leafCount()];
    Arrays.setAll(outputs, _ -> program.result());
    program.add(
        (registers, count) -> {
          for (int lane = 0; lane < count; lane++) {
            var arguments = new ArrayValue[inputs.length];
            for (int i = 0; i < inputs.length; i++) {
              arguments[i] = ArrayValue.allocate(parameters.get(i));
              Codec.of(parameters.get(i).type())
                  .set(arguments[i].data(), 0, registers[inputs[i]][lane]);
            }
            List<ArrayValue> results = routine.run(arguments, ANY_DEVICE).leaves();
            for (int i = 0; i < outputs.length; i++) {
              registers[outputs[i]][lane] = lane(results.get(i));
            }
          }
        },
        inputs);
    return outputs.clone();
  }

  private void requireSameOnAllDevices(Computation computation, Set<Computation> seen) {
    for (Instruction instruction :
        seen.add(computation) ? computation.instructions() : List.<Instruction>of()) {
      if (instruction.opcode() == Opcode.REPLICA_ID
          || instruction.opcode() == Opcode.PARTITION_ID) {
        throw new Unsupported(
            instruction.opcodeText() + " within a computation on elements is not supported");
      }
      kernels
          .module()
          .callees(instruction)
          .forEach(callee -> requireSameOnAllDevices(callee, seen));
    }
  }

  private static long lane(Value scalar) {
    ArrayValue array = scalar.leaves().getFirst();
    return Codec.of(array.shape().type()).get(array.data(), 0);
  }
}
