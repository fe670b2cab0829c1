package dev.dovetail.memory;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.FusionKind;
import dev.dovetail.hlo.attribute.Keys;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** Whether a kernel may write a result over an operand that dies there, which XLA then does. */
final class OperandReuse {
  private final Dataflow flow;
  private final Map<Long, Boolean> known = new ConcurrentHashMap<>();

  OperandReuse(Dataflow flow) {
    this.flow = flow;
  }

  /** Whether the definer of a value may put it in the place of one that it takes. */
  boolean allows(int dying, int value) {
    ArrayShape from = flow.shape(dying);
    ArrayShape to = flow.shape(value);
    return flow.bytes(dying) == flow.bytes(value)
        && from.type().bits() == to.type().bits()
        && known.computeIfAbsent(
            (long) dying << Integer.SIZE | value, _ -> isElementwisePath(dying, value));
  }

  private boolean isElementwisePath(int dying, int value) {
    int node = flow.definer(value);
    Frame frame = flow.frameOf(node);
    Instruction user = flow.instruction(node);
    int[] operands = frame.computation().operandIds(node - frame.firstNode());
    int[] inputs =
        IntStream.range(0, operands.length)
            .filter(i -> Arrays.equals(flow.values(frame.node(operands[i])), new int[] {dying}))
            .toArray();
    int leaf = value - flow.values(node)[0];
    if (inputs.length == 0 || user.opcode() != Opcode.FUSION) {
      return inputs.length > 0
          && (keepsIndices(user)
              || (worksInPlace(user) && Arrays.equals(inputs, new int[] {leaf})));
    }
    Computation fused = flow.module().callees(user).getFirst();
    int output = fused.rootId();
    if (fused.root().opcode() == Opcode.SORT) {
      return inputs.length == 1 && fused.operandId(output, leaf) == fused.parameterId(inputs[0]);
    }
    if (fused.root().opcode() == Opcode.TUPLE) {
      if (fused.root().operands().size() != flow.values(node).length) {
        return false;
      }
      output = fused.operandId(output, leaf);
    }
    // A reduction kernel reads all the input of its first reduction before it writes anything.
    int readsFirst = Keys.FUSION_KIND.of(user) == FusionKind.INPUT ? firstReduction(fused) : -1;
    var reached = new BitSet();
    Arrays.stream(inputs).map(fused::parameterId).forEach(reached::set);
    for (int id = 0; id < fused.size(); id++) {
      Instruction inner = fused.instruction(id);
      boolean follows = false;
      for (int i = 0; i < inner.operands().size(); i++) {
        follows |= reached.get(fused.operandId(id, i));
      }
      if (follows && id != readsFirst) {
        if (!keepsIndices(inner)
            && inner.opcode() != Opcode.BITCAST
            && inner.opcode() != Opcode.TUPLE) {
          return false;
        }
        reached.set(id);
      }
    }
    return reached.get(output);
  }

  /** The reduction behind the first output that has one; -1 if none has. */
  private static int firstReduction(Computation fused) {
    // For each instruction, the reduction whose result it works on element by element.
    int[] behind = new int[fused.size()];
    for (int id = 0; id < behind.length; id++) {
      Instruction inner = fused.instruction(id);
      behind[id] = inner.opcode() == Opcode.REDUCE ? id : -1;
      if (keepsIndices(inner) || Forwarding.of(inner).keepsBuffer()) {
        for (int i = 0; behind[id] < 0 && i < inner.operands().size(); i++) {
          behind[id] = behind[fused.operandId(id, i)];
        }
      }
    }
    return behind[fused.rootId()];
  }

  private static boolean keepsIndices(Instruction instruction) {
    return instruction.opcode().isElementwise() && instruction.opcode() != Opcode.COPY;
  }

  /** Whether each result may take the place of the operand in the same position. */
  private static boolean worksInPlace(Instruction instruction) {
    return switch (instruction.opcode()) {
      case SORT, ALL_REDUCE, COLLECTIVE_BROADCAST -> true;
      default -> false;
    };
  }
}
