package dev.dovetail.hlo.proto;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.DebugTable;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Origin;
import dev.dovetail.hlo.proto.schema.ComputationProto;
import dev.dovetail.hlo.proto.schema.InstructionProto;
import dev.dovetail.hlo.proto.schema.ModuleProto;
import java.util.List;
import java.util.Optional;

/** What the reader keeps for the writer: each message, and what it made of it. */
sealed interface Kept extends Origin {
  /** The message lacks its computations and its schedule. */
  record OfModule(ModuleProto message, List<Attribute> header, List<DebugTable> tables)
      implements Kept {}

  /**
   * The message lacks its instructions.
   *
   * @param isLeftOutOfSchedule whether the module had a schedule, but no sequence for this
   */
  record OfComputation(
      ComputationProto message, List<Attribute> attributes, boolean isLeftOutOfSchedule)
      implements Kept {}

  /**
   * One instruction.
   *
   * @param home the computation that held it
   * @param place its index in that computation's list
   */
  record OfInstruction(InstructionProto message, Instruction asRead, OfComputation home, int place)
      implements Kept {}

  static Optional<OfModule> by(HloModule module) {
    return module.origin().filter(OfModule.class::isInstance).map(OfModule.class::cast);
  }

  static Optional<OfComputation> by(Computation computation) {
    return computation
        .origin()
        .filter(OfComputation.class::isInstance)
        .map(OfComputation.class::cast);
  }

  static Optional<OfInstruction> by(Instruction instruction) {
    return instruction
        .origin()
        .filter(OfInstruction.class::isInstance)
        .map(OfInstruction.class::cast);
  }
}
