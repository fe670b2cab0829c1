package dev.dovetail.analysis;

import dev.dovetail.analysis.Forwarding.Leaf;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One array of an instruction's result, within the fusions and calls that lead to it.
 *
 * @param caller the fusion or call that runs the computation; null in the one where a walk began
 */
record Place(Computation computation, int id, int leaf, @Nullable Place caller) {
  /** Callees that are called many times over could make a walk exponential. */
  private static final int MAX_MOVES = 10_000;

  static Place result(Computation computation, int leaf) {
    return new Place(computation, computation.rootId(), leaf, null);
  }

  Instruction instruction() {
    return computation.instruction(id);
  }

  Place operand(int index, int operandLeaf) {
    return new Place(computation, computation.operandId(id, index), operandLeaf, caller);
  }

  /** Whether this is a parameter of the computation where the walk began. */
  boolean isInput() {
    return caller == null && instruction().opcode() == Opcode.PARAMETER;
  }

  /** Where the value is made, looking through fusions, calls and these kinds of forwarding. */
  Place origin(HloModule module, Predicate<Forwarding> passes) {
    Place at = this;
    for (int moves = 0; moves < MAX_MOVES; moves++) {
      Instruction instruction = at.instruction();
      Forwarding forwarding = Forwarding.of(instruction);
      Place outer = at.caller;
      if (forwarding == Forwarding.TUPLE
          || forwarding == Forwarding.ELEMENT
          || passes.test(forwarding)) {
        Leaf source = Forwarding.source(at.computation, new Leaf(at.id, at.leaf));
        at = new Place(at.computation, source.id(), source.leaf(), outer);
      } else if (instruction.opcode() == Opcode.FUSION || instruction.opcode() == Opcode.CALL) {
        Computation callee = module.callees(instruction).getFirst();
        at = new Place(callee, callee.rootId(), at.leaf, at);
      } else if (instruction.opcode() == Opcode.PARAMETER && outer != null) {
        at = outer.operand(instruction.parameterNumber(), at.leaf);
      } else if (instruction.opcode() == Opcode.WHILE
          && Loop.of(module, at.computation, at.id).isInvariant(at.leaf)) {
        at = at.operand(0, at.leaf);
      } else {
        break;
      }
    }
    return at;
  }
}
