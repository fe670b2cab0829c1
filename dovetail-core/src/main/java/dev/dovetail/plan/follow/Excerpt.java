package dev.dovetail.plan.follow;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.eval.IntArray;
import dev.dovetail.eval.IntOperations;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.AsyncOps;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The instructions of one computation that matter to a follower, each read once. A value is an
 * array, a {@link Drift}, a list of values for a tuple, or null where it is not known.
 */
final class Excerpt {
  final int[] ids;
  final BitSet evaluated;
  final BitSet followed = new BitSet();
  private final Computation computation;
  private final int[][] operands;
  private final IntOperations.@Nullable Kernel[] kernels;
  private final @Nullable IntArray[] constants;

  /** The value of a start, which only its done can read. */
  private record Pending(@Nullable Object result) {}

  Excerpt(
      HloModule module,
      Computation computation,
      BitSet evaluated,
      IntPredicate isFollowed,
      IntPredicate hasEvents) {
    this.computation = computation;
    this.evaluated = evaluated;
    IntStream.range(0, computation.size()).filter(isFollowed).forEach(followed::set);
    ids =
        IntStream.range(0, computation.size())
            .filter(id -> evaluated.get(id) || followed.get(id) || hasEvents.test(id))
            .boxed()
            // Async work begins once it has all its operands.
            .sorted(
                Comparator.comparingInt(id ->
                    AsyncOps.isWrapped(computation.instruction(id))
                        ? AsyncOps.lastBinder(module, computation, id)
                        : id))
            .mapToInt(Integer::intValue)
            .toArray();
    operands = new int[computation.size()][];
    kernels = new IntOperations.Kernel[computation.size()];
    constants = new IntArray[computation.size()];
    for (int id : ids) {
      Instruction instruction = computation.instruction(id);
      operands[id] =
          instruction.opcode().isDone()
              ? IntStream.of(AsyncOps.startOf(computation, id))
                  .filter(start -> start >= 0)
                  .toArray()
              : AsyncOps.isWrapped(instruction)
                  ? AsyncOps.operandIds(module, computation, id)
                  : computation.operandIds(id);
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
          values[operands[id][0]] instanceof List<?> tuple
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
            case COPY_START -> new Pending(values[operands[id][0]]);
            case COPY_DONE, ASYNC_DONE ->
                operands[id].length > 0 && values[operands[id][0]] instanceof Pending pending
                    ? pending.result
                    : null;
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

  /** The value of an instruction whose callee has this result. */
  @Nullable Object holding(int id, @Nullable Object result) {
    return computation.instruction(id).opcode().isStart() ? new Pending(result) : result;
  }

  private @Nullable Object compute(int id, @Nullable Object[] values) {
    IntOperations.Kernel kernel = kernels[id];
    var inputs = new Object[operands[id].length];
    boolean drifts = false;
    for (int i = 0; i < inputs.length; i++) {
      Object input = values[operands[id][i]];
      if (!(input instanceof IntArray || input instanceof Drift)) {
        return null;
      }
      inputs[i] = input;
      drifts |= input instanceof Drift;
    }
    if (kernel == null) {
      return null;
    }
    return drifts
        ? Drift.after(computation.instruction(id), kernel, Arrays.asList(inputs))
        : kernel.apply(Arrays.copyOf(inputs, inputs.length, IntArray[].class));
  }
}
