package dev.dovetail.rewrite;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.analysis.Forwarding.Leaf;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import java.util.Optional;

/** Recognizes arrays whose elements are all one constant. */
final class Fills {
  private Fills() {}

  /** The scalar constant that an array repeats, looking through copies, bitcasts and fusions. */
  static Optional<Instruction> constantOf(HloModule module, Computation computation, Leaf array) {
    return Optional.of(origin(module, computation, array))
        .filter(found -> found.instruction.opcode() == Opcode.CONSTANT)
        .map(Origin::instruction)
        .filter(constant -> constant.shape() instanceof ArrayShape shape && shape.rank() == 0);
  }

  private record Origin(Instruction instruction, int leaf) {}

  private static Origin origin(HloModule module, Computation computation, Leaf array) {
    Leaf at = array;
    while (true) {
      Instruction instruction = computation.instruction(at.id());
      if (Forwarding.of(instruction) != Forwarding.NONE) {
        at = Forwarding.source(computation, at);
      } else if (instruction.opcode() == Opcode.BROADCAST) {
        at = new Leaf(computation.operandId(at.id(), 0), 0);
      } else if (KernelSite.isGenerated(instruction)) {
        Computation body = module.callees(instruction).getFirst();
        Origin inner = origin(module, body, new Leaf(body.rootId(), at.leaf()));
        if (inner.instruction.opcode() != Opcode.PARAMETER) {
          return inner;
        }
        at =
            new Leaf(
                computation.operandId(at.id(), inner.instruction.parameterNumber()), inner.leaf);
      } else {
        return new Origin(instruction, at.leaf());
      }
    }
  }
}
