package dev.dovetail.hlo.proto;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.proto.schema.ComputationProto;
import dev.dovetail.hlo.proto.schema.FrontendProto;
import dev.dovetail.hlo.proto.schema.InstructionProto;
import dev.dovetail.hlo.proto.schema.ModuleProto;
import dev.dovetail.hlo.proto.schema.SignatureProto;
import dev.dovetail.hlo.spelling.Spelled;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Turns the IR into a module's proto. */
final class ModuleEncoder {
  private final HloModule module;
  private final List<Computation> computations;
  private final Ids ids;
  private final InstructionEncoder instructions;
  private final Set<String> fused = new HashSet<>();
  private final ModuleProto.Schedule.Builder schedule = ModuleProto.Schedule.newBuilder();

  private ModuleEncoder(HloModule module) {
    this.module = module;
    computations = Unshared.of(Spelled.forProto(module));
    ids = new Ids(computations);
    instructions = new InstructionEncoder(ids);
    for (Computation computation : computations) {
      for (Instruction instruction : computation.instructions()) {
        if (instruction.opcode() == Opcode.FUSION) {
          fused.addAll(instruction.calledComputations());
        }
      }
    }
  }

  static ModuleProto encode(HloModule module) {
    return new ModuleEncoder(module).module();
  }

  private ModuleProto module() {
    ModuleProto.Builder message = header();
    String entry = module.entry().name();
    message.setEntryName(entry).setEntryId(ids.of(entry));
    for (Computation computation : computations) {
      ComputationProto written = computation(computation);
      message.addComputations(written);
      if (computation.name().equals(entry) && !message.getSignature().hasResult()) {
        message.mergeSignature(written.getSignature());
      }
    }
    if (module.isScheduled()) {
      message.setSchedule(schedule);
    }
    return message.build();
  }

  private ModuleProto.Builder header() {
    Kept.OfModule kept =
        Kept.by(module)
            .orElse(new Kept.OfModule(ModuleProto.getDefaultInstance(), List.of(), List.of()));
    // The id counts the modules that one process has made, so hosts disagree on it. XLA ignores it.
    ModuleProto.Builder message = kept.message().toBuilder().clearId();
    if (message.getName().isEmpty() || !Names.sanitized(message.getName()).equals(module.name())) {
      message.setName(module.name());
    }
    // XLA writes these even when they are empty, which is how a reader knows that it has the end.
    message
        .mergeAliases(ModuleProto.Aliases.getDefaultInstance())
        .mergeDonors(ModuleProto.Donors.getDefaultInstance())
        .mergeFrontend(FrontendProto.getDefaultInstance());
    Header.FIELDS.update(message, kept.header(), module.attributes(), "the module's header");
    if (!module.debugTables().equals(kept.tables())) {
      message.setFrames(StackFrames.write(module.debugTables()));
    }
    return message;
  }

  private ComputationProto computation(Computation computation) {
    Optional<Kept.OfComputation> kept = Kept.by(computation);
    ComputationProto.Builder message =
        kept.map(each -> each.message().toBuilder()).orElseGet(ComputationProto::newBuilder);
    ModuleDecoder.COMPUTATION_FIELDS.update(
        message,
        kept.map(Kept.OfComputation::attributes).orElse(List.of()),
        computation.attributes(),
        computation.toString());
    long[] instructionIds = ids.within(computation);
    var written = new InstructionProto[computation.size()];
    for (int index : ListOrder.of(computation)) {
      written[index] = instructions.encode(computation, index, instructionIds);
      message.addInstructions(written[index]);
    }
    var signature = SignatureProto.newBuilder().setResult(written[computation.rootId()].getShape());
    for (int number = 0; number < computation.parameterCount(); number++) {
      InstructionProto parameter = written[computation.parameterId(number)];
      signature.addParameters(parameter.getShape()).addParameterNames(parameter.getName());
    }
    message
        .setName(computation.name())
        .setId(ids.of(computation.name()))
        .setRootId(instructionIds[computation.rootId()])
        .setSignature(signature)
        .setIsFusion(fused.contains(computation.name()));
    if (!message.getIsFusion() && kept.filter(Kept.OfComputation::isLeftOutOfSchedule).isEmpty()) {
      var sequence = ModuleProto.Schedule.Sequence.newBuilder();
      Arrays.stream(instructionIds).forEach(sequence::addIds);
      schedule.putSequences(message.getId(), sequence.build());
    }
    return message.build();
  }
}
