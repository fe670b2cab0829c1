package dev.dovetail.hlo.proto;

import com.google.protobuf.Message;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.DebugTable;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.proto.schema.ComputationProto;
import dev.dovetail.hlo.proto.schema.InstructionProto;
import dev.dovetail.hlo.proto.schema.ModuleProto;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Turns a module's proto into the IR. */
final class ModuleDecoder {
  static final FieldTable COMPUTATION_FIELDS =
      new FieldTable(
          List.of(
              SlotField.of(
                  ComputationProto.getDefaultInstance(), "execution_thread", Strings.THREAD),
              SlotField.of(
                  ComputationProto.getDefaultInstance(), "backend_config", Strings.CONFIG)));

  private final ModuleProto module;
  private final Position position;
  private final Map<Long, String> computationNames = new HashMap<>();
  private final InstructionDecoder instructions;

  private ModuleDecoder(ModuleProto module, Position position) {
    this.module = module;
    this.position = position;
    instructions = new InstructionDecoder(module.getPayloadsList(), computationNames, position);
  }

  static HloModule decode(ModuleProto module, Position position) {
    try {
      return new ModuleDecoder(module, position).module();
    } catch (IllegalArgumentException e) {
      throw new InvalidInputException(position, "in the module: " + e.getMessage());
    }
  }

  private HloModule module() {
    var computations = new ArrayList<Computation>();
    for (ComputationProto message : module.getComputationsList()) {
      try {
        computations.add(computation(message));
      } catch (IllegalArgumentException e) {
        throw new InvalidInputException(
            position, "in the computation " + shown(message.getName()) + ": " + e.getMessage());
      }
    }
    for (long id : module.getSchedule().getSequencesMap().keySet()) {
      if (!computationNames.containsKey(id)) {
        throw new IllegalArgumentException(
            "its schedule orders computation " + id + ", which does not exist");
      }
    }
    String entry = computationNames.get(module.getEntryId());
    if (entry == null) {
      throw new IllegalArgumentException(
          "its entry is computation " + module.getEntryId() + ", which does not exist");
    }
    List<Attribute> header = attributes(Header.FIELDS, module);
    List<DebugTable> tables = StackFrames.read(module.getFrames(), position);
    var kept =
        new Kept.OfModule(
            module.toBuilder().clearComputations().clearSchedule().build(), header, tables);
    return new HloModule(
        Names.sanitized(module.getName()), header, tables, computations, entry, Optional.of(kept));
  }

  private Computation computation(ComputationProto message) {
    String name = Names.sanitized(message.getName());
    Optional<ModuleProto.Schedule.Sequence> sequence =
        Optional.ofNullable(module.getSchedule().getSequencesMap().get(message.getId()));
    var kept =
        new Kept.OfComputation(
            message.toBuilder().clearInstructions().build(),
            attributes(COMPUTATION_FIELDS, message),
            module.hasSchedule() && sequence.isEmpty() && !message.getIsFusion());
    LinkedHashMap<Long, Instruction> byId =
        LinkedHashMap.newLinkedHashMap(message.getInstructionsCount());
    var names = HashSet.<String>newHashSet(message.getInstructionsCount());
    for (InstructionProto each : message.getInstructionsList()) {
      try {
        Instruction instruction =
            instructions.decode(each, id -> defined(id, byId, message), kept, byId.size());
        if (byId.put(each.getId(), instruction) != null || !names.add(instruction.name())) {
          throw new IllegalArgumentException("an earlier instruction has the same name or id");
        }
      } catch (IllegalArgumentException e) {
        throw new InvalidInputException(
            position, "in " + shown(each.getName()) + " of %" + name + ": " + e.getMessage());
      }
    }
    Instruction root = byId.get(message.getRootId());
    if (root == null) {
      throw new IllegalArgumentException(
          "its root has the id " + message.getRootId() + ", which no instruction has");
    }
    List<Instruction> ordered =
        sequence.isPresent()
            ? scheduled(byId, sequence.get().getIdsList())
            : List.copyOf(byId.values());
    if (computationNames.put(message.getId(), name) != null) {
      throw new IllegalArgumentException("an earlier computation has the same id");
    }
    try {
      return new Computation(name, ordered, root.name(), kept.attributes(), Optional.of(kept));
    } catch (InvalidInputException fault) {
      throw new IllegalArgumentException(
          (sequence.isPresent() ? "as scheduled, " : "") + fault.reason(), fault);
    }
  }

  private static Instruction defined(
      long id, Map<Long, Instruction> earlier, ComputationProto computation) {
    Instruction found = earlier.get(id);
    if (found != null) {
      return found;
    }
    throw new IllegalArgumentException(
        computation.getInstructionsList().stream()
            .filter(each -> each.getId() == id)
            .findFirst()
            .map(later ->
                shown(later.getName())
                    + " is used before it is defined; instructions must follow what they use, and"
                    + " cannot form a cycle")
            .orElse("it uses the id " + id + ", which no instruction of the computation has"));
  }

  private static List<Instruction> scheduled(Map<Long, Instruction> byId, List<Long> sequence) {
    var ordered = new ArrayList<Instruction>(byId.size());
    for (long id : sequence) {
      Instruction next = byId.remove(id);
      if (next == null) {
        throw new IllegalArgumentException(
            "its schedule has the id " + id + " twice, or no instruction has it");
      }
      ordered.add(next);
    }
    if (!byId.isEmpty()) {
      throw new IllegalArgumentException(
          "its schedule leaves out " + byId.values().iterator().next());
    }
    return ordered;
  }

  private List<Attribute> attributes(FieldTable fields, Message message) {
    var attributes = new ArrayList<Attribute>();
    fields.read(
        message, List.of(), (name, value) -> attributes.add(new Attribute(name, value, position)));
    return List.copyOf(attributes);
  }

  private static String shown(String name) {
    return name.isEmpty() ? "\"\"" : "%" + Names.sanitized(name);
  }
}
