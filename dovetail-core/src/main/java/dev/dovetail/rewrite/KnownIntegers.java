package dev.dovetail.rewrite;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.analysis.Forwarding.Leaf;
import dev.dovetail.analysis.Loop;
import dev.dovetail.eval.IntArray;
import dev.dovetail.eval.IntOperations;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Works out single integers of one run of a computation, as far as constants decide them. */
final class KnownIntegers {
  /** An index is a short sum; this keeps a long chain from exhausting the stack. */
  private static final int MAX_DEPTH = 400;

  private final HloModule module;
  private final Computation computation;
  private final Inputs inputs;
  private final Map<Instruction, Optional<IntOperations.Kernel>> kernels;
  private final Map<Leaf, Optional<IntArray>> known = new HashMap<>();

  @FunctionalInterface
  private interface Inputs {
    Optional<IntArray> get(int parameter, int leaf, int depth);
  }

  /** A run whose arguments are unknown. */
  KnownIntegers(HloModule module, Computation computation) {
    this(module, computation, (_, _, _) -> Optional.empty(), new HashMap<>());
  }

  private KnownIntegers(
      HloModule module,
      Computation computation,
      Inputs inputs,
      Map<Instruction, Optional<IntOperations.Kernel>> kernels) {
    this.module = module;
    this.computation = computation;
    this.inputs = inputs;
    this.kernels = kernels;
  }

  /** The run of a callee on an instruction's operands. */
  KnownIntegers inside(int callerId, Computation callee) {
    Inputs operands =
        (parameter, leaf, depth) ->
            of(new Leaf(computation.operandId(callerId, parameter), leaf), depth);
    return new KnownIntegers(module, callee, operands, kernels);
  }

  /** One iteration of a loop's body, of whose state only the counter is known. */
  KnownIntegers inIteration(Loop loop, Loop.Counter counter, long iteration) {
    ElementType type = loop.instruction().shape().leaves().get(counter.leaf()).type();
    IntArray value = IntArray.scalar(type, counter.first() + counter.stride() * iteration);
    Inputs state = (_, leaf, _) -> leaf == counter.leaf() ? Optional.of(value) : Optional.empty();
    return new KnownIntegers(module, loop.body(), state, kernels);
  }

  Optional<IntArray> of(int id) {
    return of(new Leaf(id, 0), 0);
  }

  private Optional<IntArray> of(Leaf array, int depth) {
    Optional<IntArray> value = known.get(array);
    if (value == null) {
      value = depth > MAX_DEPTH ? Optional.empty() : evaluate(array, depth + 1);
      known.put(array, value);
    }
    return value;
  }

  private Optional<IntArray> evaluate(Leaf array, int depth) {
    Instruction instruction = computation.instruction(array.id());
    Forwarding how = Forwarding.of(instruction);
    if (how == Forwarding.TUPLE || how == Forwarding.ELEMENT || how.keepsValue()) {
      return of(Forwarding.source(computation, array), depth);
    }
    if (instruction.opcode() == Opcode.PARAMETER) {
      return inputs.get(instruction.parameterNumber(), array.leaf(), depth);
    }
    if (instruction.opcode() == Opcode.FUSION) {
      Computation fused = module.callees(instruction).getFirst();
      return inside(array.id(), fused).of(new Leaf(fused.rootId(), array.leaf()), depth);
    }
    Optional<IntOperations.Kernel> kernel =
        kernels.computeIfAbsent(
            instruction, _ -> Optional.ofNullable(kernel(computation, array.id())));
    if (kernel.isEmpty()) {
      return Optional.empty();
    }
    var operands = new IntArray[instruction.operands().size()];
    for (int i = 0; i < operands.length; i++) {
      Optional<IntArray> operand = of(new Leaf(computation.operandId(array.id(), i), 0), depth);
      if (operand.isEmpty()) {
        return operand;
      }
      operands[i] = operand.get();
    }
    return Optional.ofNullable(kernel.get().apply(operands));
  }

  /** What works out an instruction that gives a single integer; null for any other. */
  static IntOperations.@Nullable Kernel kernel(Computation computation, int id) {
    Instruction instruction = computation.instruction(id);
    if (!(instruction.shape() instanceof ArrayShape array)
        || array.elementCount() != 1
        || array.type().isFloatingPoint()
        || !IntArray.holds(array)) {
      return null;
    }
    if (instruction.opcode() == Opcode.CONSTANT) {
      IntArray value = IntArray.of(instruction);
      return value == null ? null : _ -> value;
    }
    return IntOperations.of(instruction, computation.operandShapes(id));
  }
}
