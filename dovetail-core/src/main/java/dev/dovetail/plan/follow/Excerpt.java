package dev.dovetail.plan.follow;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.eval.IntArray;
import dev.dovetail.eval.IntOperations;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The instructions of one computation that matter to a follower, each read once. A value is an
 * array, a list of values for a tuple, or null where it is not known.
 */
final class Excerpt {
  final int[] ids;
  final BitSet evaluated;
  final BitSet followed = new BitSet();
  private final Computation computation;
  private final int[][] operands;
  private final IntOperations.@Nullable Kernel[] kernels;
  private final @Nullable IntArray[] constants;

  Excerpt(
      Computation computation, BitSet evaluated, IntPredicate isFollowed, IntPredicate hasEvents) {
    this.computation = computation;
    this.evaluated = evaluated;
    IntStream.range(0, computation.size()).filter(isFollowed).forEach(followed::set);
    ids =
        IntStream.range(0, computation.size())
            .filter(id -> evaluated.get(id) || followed.get(id) || hasEvents.test(id))
            .toArray();
    operands = new int[computation.size()][];
    kernels = new IntOperations.Kernel[computation.size()];
    constants = new IntArray[computation.size()];
    for (int id : ids) {
      Instruction instruction = computation.instruction(id);
      operands[id] = computation.operandIds(id);
      if (evaluated.get(id) && instruction.opcode() == Opcode.CONSTANT) {
        constants[id] = IntArray.of(instruction);
      } else if (evaluated.get(id)) {
        kernels[id] = IntOperations.of(instruction, computation.operandShapes(id));
      }
    }
  }

  /** The value of an instruction that calls nothing. */
  @Nullable Object evaluate(int id, @Nullable Object[] values, List<@Nullable Object> arguments) {
    Instruction instruction = computation.instruction(id);
    return switch (Forwarding.of(instruction)) {
      case TUPLE -> inputs(id, values);
      case ELEMENT ->
          !isInFlight(operands[id][0]) && values[operands[id][0]] instanceof List<?> tuple
              ? tuple.get(Keys.INDEX.of(instruction))
              : null;
      case IDENTITY, SAME_VALUE -> values[operands[id][0]];
      case NONE, SAME_BUFFER, SAME_ELEMENTS ->
          switch (instruction.opcode()) {
            case PARAMETER ->
                instruction.parameterNumber() < arguments.size()
                    ? arguments.get(instruction.parameterNumber())
                    : null;
            case CONSTANT -> constants[id];
            // The value of a start is taken to be its result.
            case COPY_START, COPY_DONE, ASYNC_DONE -> values[operands[id][0]];
            default -> compute(id, values);
          };
    };
  }

  List<@Nullable Object> inputs(int id, @Nullable Object[] values) {
    @Nullable Object[] inputs = new Object[operands[id].length];
    for (int i = 0; i < inputs.length; i++) {
      inputs[i] = values[operands[id][i]];
    }
    return Arrays.asList(inputs);
  }

  private boolean isInFlight(int id) {
    Opcode opcode = computation.instruction(id).opcode();
    return opcode.isStart() || opcode == Opcode.ASYNC_UPDATE;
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
