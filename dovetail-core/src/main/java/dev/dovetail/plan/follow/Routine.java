package dev.dovetail.plan.follow;

import dev.dovetail.eval.IntArray;
import dev.dovetail.eval.IntOperations;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One computation, prepared for tracing: only the instructions that matter, each read once. */
final class Routine {
  final Computation computation;
  final int[] ids;
  final int[][] operands;
  final BitSet evaluated;
  private final IntOperations.@Nullable Kernel[] kernels;
  private final @Nullable IntArray[] constants;
  private final int[] indices;

  Routine(Computation computation, BitSet evaluated, IntPredicate isTraced) {
    this.computation = computation;
    this.evaluated = evaluated;
    ids =
        IntStream.range(0, computation.size())
            .filter(id -> evaluated.get(id) || isTraced.test(id))
            .toArray();
    operands = new int[computation.size()][];
    kernels = new IntOperations.Kernel[computation.size()];
    constants = new IntArray[computation.size()];
    indices = new int[computation.size()];
    for (int id : ids) {
      Instruction instruction = computation.instruction(id);
      operands[id] = computation.operandIds(id);
      switch (evaluated.get(id) ? instruction.opcode() : Opcode.UNKNOWN) {
        case CONSTANT -> constants[id] = IntArray.of(instruction);
        case PARAMETER -> indices[id] = Integer.parseInt(instruction.literal());
        case GET_TUPLE_ELEMENT ->
            indices[id] = (int) instruction.requiredAttribute("index").asLong();
        case UNKNOWN -> {}
        default -> kernels[id] = IntOperations.of(instruction, computation.operandShapes(id));
      }
    }
  }

  /** A value is an array, a list of values for a tuple, or null where it is not known. */
  @Nullable Object evaluate(int id, @Nullable Object[] values, List<@Nullable Object> arguments) {
    return switch (computation.instruction(id).opcode()) {
      case PARAMETER -> indices[id] < arguments.size() ? arguments.get(indices[id]) : null;
      case CONSTANT -> constants[id];
      case TUPLE -> inputs(id, values);
      case GET_TUPLE_ELEMENT ->
          values[operands[id][0]] instanceof List<?> tuple ? tuple.get(indices[id]) : null;
      case OPT_BARRIER, COPY, ADD_DEPENDENCY, DOMAIN -> values[operands[id][0]];
      default -> compute(id, values);
    };
  }

  List<@Nullable Object> inputs(int id, @Nullable Object[] values) {
    @Nullable Object[] inputs = new Object[operands[id].length];
    for (int i = 0; i < inputs.length; i++) {
      inputs[i] = values[operands[id][i]];
    }
    return Arrays.asList(inputs);
  }

  private @Nullable IntArray compute(int id, @Nullable Object[] values) {
    var inputs = new IntArray[operands[id].length];
    for (int i = 0; i < inputs.length; i++) {
      if (!(values[operands[id][i]] instanceof IntArray known)) {
        return null;
      }
      inputs[i] = known;
    }
    IntOperations.Kernel kernel = kernels[id];
    return kernel == null ? null : kernel.apply(inputs);
  }
}
