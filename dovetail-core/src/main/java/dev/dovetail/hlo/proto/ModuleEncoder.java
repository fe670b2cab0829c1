package dev.dovetail.hlo.proto;

import com.google.protobuf.ByteString;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Origin;
import dev.dovetail.hlo.proto.schema.ComputationProto;
import dev.dovetail.hlo.proto.schema.FrontendProto;
import dev.dovetail.hlo.proto.schema.InstructionProto;
import dev.dovetail.hlo.proto.schema.ModuleProto;
import dev.dovetail.hlo.proto.schema.SignatureProto;
import dev.dovetail.hlo.spelling.Spelled;
import dev.dovetail.hlo.spelling.Unshared;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Turns the IR into a module's proto. */
final class ModuleEncoder {
  /**
   * What all instances of a computation have in common, with the arrays by instruction.
   *
   * @param fields those of the computation's own that no instance changes
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or shown.
  private record Template(
      ByteString fields,
      int[] listOrder,
      int[] localIds,
      List<ByteString> names,
      List<InstructionEncoder.Operation> operations) {}

  private final HloModule module;
  private final List<Unshared.Instance> instances;
  private final Ids ids;
  private final DistinctNames names;
  private final InstructionEncoder instructions = new InstructionEncoder();
  private final Map<Computation, Template> templates = new HashMap<>();
  private final Set<String> fused = new HashSet<>();
  private final ModuleProto.Schedule.Builder schedule = ModuleProto.Schedule.newBuilder();
  private final Wire computationWire = new Wire();
  private final Wire instructionWire = new Wire();
  private final Wire idsWire = new Wire();

  private ModuleEncoder(HloModule module) {
    this.module = module;
    List<Computation> computations = Spelled.forProto(module);
    Set<Origin> callersSeen = Collections.newSetFromMap(new IdentityHashMap<>());
    instances =
        Unshared.of(
            computations,
            caller ->
                Kept.by(caller)
                    .filter(kept ->
                        callersSeen.add(kept)
                            && kept.asRead()
                                .calledComputations()
                                .equals(caller.calledComputations()))
                    .isPresent());
    ids = new Ids(instances);
    names = new DistinctNames(computations);
    for (Unshared.Instance instance : instances) {
      for (int index = 0; index < instance.source().size(); index++) {
        if (instance.source().instruction(index).opcode() == Opcode.FUSION) {
          fused.addAll(callees(instance, index));
        }
      }
    }
  }

  static byte[] encode(HloModule module) {
    return new ModuleEncoder(module).module();
  }

  /** The module's own fields keep their order, by which a reader knows a truncated file. */
  private byte[] module() {
    ModuleProto.Builder rest = header();
    String entry = module.entry().name();
    var wire =
        new Wire()
            .fields(
                Wire.bytes(
                    ModuleProto.newBuilder().setName(rest.getName()).setEntryName(entry).build()));
    for (Unshared.Instance instance : instances) {
      Template template = templates.computeIfAbsent(instance.source(), this::template);
      wire.nested(ModuleProto.COMPUTATIONS_FIELD_NUMBER, computation(instance, template));
      if (instance.name().equals(entry) && !rest.getSignature().hasResult()) {
        rest.mergeSignature(signature(instance, template));
      }
    }
    if (module.isScheduled()) {
      rest.setSchedule(schedule);
    }
    rest.clearName().clearEntryName().setEntryId(ids.of(entry));
    return wire.fields(Wire.bytes(rest.build())).toArray();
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

  private Template template(Computation computation) {
    Optional<Kept.OfComputation> kept = Kept.by(computation);
    ComputationProto.Builder message =
        kept.map(each -> each.message().toBuilder()).orElseGet(ComputationProto::newBuilder);
    ModuleDecoder.COMPUTATION_FIELDS.update(
        message,
        kept.map(Kept.OfComputation::attributes).orElse(List.of()),
        computation.attributes(),
        computation.toString());
    return new Template(
        Wire.bytes(
            message.clearName().clearId().clearRootId().clearSignature().clearIsFusion().build()),
        ListOrder.of(computation),
        Ids.within(computation),
        computation.instructions().stream()
            .map(each -> ByteString.copyFromUtf8(each.name()))
            .toList(),
        computation.instructions().stream().map(instructions::encode).toList());
  }

  private Wire computation(Unshared.Instance instance, Template template) {
    Computation source = instance.source();
    long id = ids.of(instance.name());
    ByteString suffix = ByteString.copyFromUtf8(names.suffix(id));
    Wire wire =
        computationWire
            .clear()
            .string(
                ComputationProto.NAME_FIELD_NUMBER,
                ByteString.copyFromUtf8(instance.name()),
                ByteString.EMPTY);
    for (int index : template.listOrder) {
      wire.nested(
          ComputationProto.INSTRUCTIONS_FIELD_NUMBER,
          instruction(instance, template, index, id, suffix));
    }
    // XLA works a signature out from the instructions, so a copy is spared its own.
    if (!instance.isCopy()) {
      wire.nested(
          ComputationProto.SIGNATURE_FIELD_NUMBER,
          instructionWire.clear().fields(Wire.bytes(signature(instance, template))));
    }
    wire.integer(ComputationProto.ID_FIELD_NUMBER, id)
        .integer(
            ComputationProto.ROOT_ID_FIELD_NUMBER,
            Ids.ofInstruction(id, template.localIds[source.rootId()]));
    if (fused.contains(instance.name())) {
      wire.integer(ComputationProto.IS_FUSION_FIELD_NUMBER, 1);
    } else if (Kept.by(source).filter(Kept.OfComputation::isLeftOutOfSchedule).isEmpty()) {
      var sequence = ModuleProto.Schedule.Sequence.newBuilder();
      for (int local : template.localIds) {
        sequence.addIds(Ids.ofInstruction(id, local));
      }
      schedule.putSequences(id, sequence.build());
    }
    return wire.fields(template.fields);
  }

  private Wire instruction(
      Unshared.Instance instance, Template template, int index, long home, ByteString suffix) {
    Wire wire =
        instructionWire
            .clear()
            .string(
                InstructionProto.NAME_FIELD_NUMBER,
                template.names.get(index),
                names.needsSuffix(instance, index) ? suffix : ByteString.EMPTY)
            .fields(template.operations.get(index).fields())
            .integer(
                InstructionProto.ID_FIELD_NUMBER,
                Ids.ofInstruction(home, template.localIds[index]));
    Instruction instruction = instance.source().instruction(index);
    int[] predecessors = instance.source().predecessorIds(index);
    int next = 0;
    for (idsWire.clear(); next < instruction.operands().size(); next++) {
      idsWire.varint(Ids.ofInstruction(home, template.localIds[predecessors[next]]));
    }
    wire.nested(InstructionProto.OPERAND_IDS_FIELD_NUMBER, idsWire);
    for (idsWire.clear(); next < predecessors.length; next++) {
      idsWire.varint(Ids.ofInstruction(home, template.localIds[predecessors[next]]));
    }
    wire.nested(InstructionProto.CONTROL_PREDECESSOR_IDS_FIELD_NUMBER, idsWire);
    if (!instruction.calledComputations().isEmpty()) {
      idsWire.clear();
      callees(instance, index).forEach(callee -> idsWire.varint(ids.of(callee)));
      wire.nested(InstructionProto.CALLEE_IDS_FIELD_NUMBER, idsWire);
    }
    return wire;
  }

  private SignatureProto signature(Unshared.Instance instance, Template template) {
    Computation source = instance.source();
    var signature =
        SignatureProto.newBuilder().setResult(template.operations.get(source.rootId()).shape());
    for (int number = 0; number < source.parameterCount(); number++) {
      int index = source.parameterId(number);
      signature
          .addParameters(template.operations.get(index).shape())
          .addParameterNames(
              source.instruction(index).name()
                  + (names.needsSuffix(instance, index)
                      ? names.suffix(ids.of(instance.name()))
                      : ""));
    }
    return signature.build();
  }

  /** The names of an instruction's callees, in the proto's order. */
  private static List<String> callees(Unshared.Instance instance, int index) {
    String own = instance.ownCallees().get(index);
    return own == null ? Callees.of(instance.source().instruction(index)) : List.of(own);
  }
}
