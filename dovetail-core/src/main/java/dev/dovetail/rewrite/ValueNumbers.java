package dev.dovetail.rewrite;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.analysis.Loop;
import dev.dovetail.collective.GroupMode;
import dev.dovetail.eval.IntArray;
import dev.dovetail.eval.IntOperations;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.FusionKind;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.SliceOffsets;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.ElementOrder;
import dev.dovetail.hlo.view.Literals;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Numbers the arrays that a computation derives from its inputs by moving, converting and gathering
 * alone, so that equal numbers mean equal values. It looks inside fusions and works out indices:
 * slice {@code i} of a forward pass equals slice {@code n - 1 - j} of a backward one. A number
 * stands for elements in the order of memory, so a conversion may come before or after a bitcast.
 */
final class ValueNumbers {
  /** The number of an array that takes real work, or is not understood. */
  static final int NONE = -1;

  private static final int MAX_COMPARED_ELEMENTS = 64;
  private static final Set<String> IGNORED =
      Set.of(
          Keys.METADATA.name(),
          Keys.CONTROL_PREDECESSORS.name(),
          Keys.BACKEND_CONFIG.name(),
          Keys.FRONTEND_ATTRIBUTES.name(),
          Keys.CHANNEL_ID.name());

  private final HloModule module;
  private final Map<Object, Integer> numbers = new HashMap<>();
  private final Map<Integer, IntArray> integers = new HashMap<>();
  private final Map<Computation, Operator[]> operators = new HashMap<>();
  private final Map<Computation, Boolean> light = new HashMap<>();
  private final int[][] results;

  private record Operator(int number, IntOperations.@Nullable Kernel kernel) {}

  ValueNumbers(HloModule module, Computation computation) {
    this.module = module;
    results =
        run(
            computation,
            parameter ->
                IntStream.range(0, parameter.shape().leafCount())
                    .map(leaf -> number(List.of(parameter.name(), leaf)))
                    .toArray());
  }

  /** The number of an instruction's one array; {@link #NONE} for a tuple. */
  int of(int id) {
    return results[id].length == 1 ? results[id][0] : NONE;
  }

  /** An instruction's value, if that is an integer scalar that constants decide. */
  Optional<IntArray> integer(int id) {
    return Optional.ofNullable(integers.get(of(id)));
  }

  private int[][] run(Computation computation, Function<Instruction, int[]> arguments) {
    int[][] values = new int[computation.size()][];
    for (int id = 0; id < values.length; id++) {
      Instruction instruction = computation.instruction(id);
      values[id] =
          instruction.opcode() == Opcode.PARAMETER
              ? arguments.apply(instruction)
              : evaluate(computation, id, values);
    }
    return values;
  }

  private int[] evaluate(Computation computation, int id, int[][] values) {
    Instruction instruction = computation.instruction(id);
    int[] result = new int[instruction.shape().leafCount()];
    Arrays.fill(result, NONE);
    Forwarding forwarding = Forwarding.of(instruction);
    if (forwarding == Forwarding.TUPLE
        || forwarding == Forwarding.ELEMENT
        || (instruction.opcode() == Opcode.BITCAST
            && keepsElements(computation, id)
            && elementType(instruction.shape())
                == elementType(computation.operandShapes(id).getFirst()))
        || (forwarding.keepsValue()
            && instruction.shape().equals(computation.operandShapes(id).getFirst()))) {
      for (int leaf = 0; leaf < result.length; leaf++) {
        Forwarding.Leaf source = Forwarding.source(computation, new Forwarding.Leaf(id, leaf));
        result[leaf] = values[source.id()][source.leaf()];
      }
      return result;
    }
    if (instruction.opcode() == Opcode.WHILE) {
      var loop = Loop.of(module, computation, id);
      Arrays.setAll(
          result,
          leaf -> loop.isInvariant(leaf) ? values[computation.operandId(id, 0)][leaf] : NONE);
      return result;
    }
    int issueId =
        instruction.opcode() == Opcode.ASYNC_DONE ? AsyncOps.startOf(computation, id) : id;
    if (issueId < 0 || instruction.opcode().isStart()) {
      return result;
    }
    Instruction issuer = computation.instruction(issueId);
    int[] operands = computation.operandIds(issueId);
    if (issuer.opcode() == Opcode.FUSION || AsyncOps.isWrapped(issuer)) {
      Computation callee = module.callees(issuer).getFirst();
      boolean isWorthALook =
          callee.parameterCount() == operands.length
              && isLight(issuer)
              && (AsyncOps.isWrapped(issuer)
                  || IntStream.of(operands).allMatch(operand -> isNumbered(values[operand])));
      return isWorthALook
          ? run(callee, parameter -> values[operands[parameter.parameterNumber()]])[callee.rootId()]
          : result;
    }
    if (instruction.opcode() == Opcode.ALL_GATHER && operands.length == result.length) {
      for (int leaf = 0; leaf < result.length; leaf++) {
        int shard = values[operands[leaf]][0];
        result[leaf] =
            shard == NONE
                ? NONE
                : number(
                    List.of(
                        identity(instruction, instruction.shape().leaves().get(leaf)),
                        GroupMode.of(instruction),
                        computation.instruction(operands[leaf]).shape(),
                        shard));
      }
    } else if (result.length == 1
        && isLight(instruction)
        && IntStream.of(operands)
            .allMatch(operand -> values[operand].length == 1 && isNumbered(values[operand]))) {
      result[0] =
          apply(
              operator(computation, id),
              IntStream.of(operands).mapToObj(operand -> values[operand][0]).toList());
    }
    return result;
  }

  /** Whether each element of an operation's one operand stays at its place in memory. */
  private static boolean keepsElements(Computation computation, int id) {
    Instruction instruction = computation.instruction(id);
    return instruction.shape() instanceof ArrayShape to
        && computation.operandShapes(id).getFirst() instanceof ArrayShape from
        && from.isOrdinary()
        && to.isOrdinary()
        && to.elementCount() > 1
        && to.elementCount() == from.elementCount()
        && (instruction.opcode() == Opcode.BITCAST
            || ElementOrder.of(from).equals(ElementOrder.of(to)));
  }

  private static ElementType elementType(Shape array) {
    return ((ArrayShape) array).type();
  }

  private static boolean isNumbered(int[] leaves) {
    return IntStream.of(leaves).allMatch(number -> number != NONE);
  }

  private int apply(Operator operator, List<Integer> operands) {
    if (operator.kernel == null || !operands.stream().allMatch(integers::containsKey)) {
      return number(List.of(operator.number, operands));
    }
    IntArray value =
        operator.kernel.apply(operands.stream().map(integers::get).toArray(IntArray[]::new));
    if (value == null) {
      return number(List.of(operator.number, operands));
    }
    int number = number(List.of(value.shape().type(), value.first()));
    integers.putIfAbsent(number, value);
    return number;
  }

  private Operator operator(Computation computation, int id) {
    Operator[] known =
        operators.computeIfAbsent(computation, _ -> new Operator[computation.size()]);
    if (known[id] == null) {
      Instruction instruction = computation.instruction(id);
      boolean isScalar = instruction.shape() instanceof ArrayShape array && array.rank() == 0;
      known[id] =
          new Operator(
              number(
                  instruction.opcode() == Opcode.CONVERT && keepsElements(computation, id)
                      ? List.of(Opcode.CONVERT, elementType(instruction.shape()))
                      : List.of(
                          identity(instruction, instruction.shape()),
                          computation.operandShapes(id))),
              isScalar ? KnownIntegers.kernel(computation, id) : null);
    }
    return known[id];
  }

  private static List<Object> identity(Instruction instruction, Shape shape) {
    boolean isItsOwn =
        instruction.opcode() == Opcode.CONSTANT
            && (shape.leaves().stream()
                    .anyMatch(array -> array.elementCount() > MAX_COMPARED_ELEMENTS)
                || Literals.isElided(instruction));
    return List.of(
        instruction.opcode(),
        shape,
        isItsOwn ? instruction : instruction.literal(),
        instruction.attributes().stream()
            .filter(attribute -> !IGNORED.contains(attribute.name()))
            .map(Attribute::toString)
            .toList());
  }

  private boolean isLight(Instruction instruction) {
    return switch (instruction.opcode()) {
      case PARAMETER,
          CONSTANT,
          IOTA,
          PARTITION_ID,
          REPLICA_ID,
          TUPLE,
          GET_TUPLE_ELEMENT,
          BITCAST,
          RESHAPE,
          TRANSPOSE,
          BROADCAST,
          SLICE,
          DYNAMIC_SLICE,
          CONCATENATE,
          PAD,
          REVERSE,
          COPY,
          ALL_GATHER ->
          true;
      case FUSION, ASYNC_START -> {
        Computation callee = module.callees(instruction).getFirst();
        Boolean known = light.get(callee);
        if (known == null) {
          known = callee.instructions().stream().allMatch(this::isLight);
          light.put(callee, known);
        }
        yield known
            && (instruction.opcode() != Opcode.FUSION
                || (Keys.FUSION_KIND.of(instruction) != FusionKind.CUSTOM
                    && !SliceOffsets.isCopyByTable(instruction)));
      }
      default -> instruction.opcode().isElementwise();
    };
  }

  private int number(Object meaning) {
    return numbers.computeIfAbsent(meaning, _ -> numbers.size());
  }
}
