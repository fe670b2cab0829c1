package dev.dovetail.hlo.proto;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.proto.schema.InstructionProto;
import dev.dovetail.hlo.proto.schema.LiteralProto;
import dev.dovetail.hlo.proto.schema.WindowProto;
import dev.dovetail.hlo.spelling.Spelled;
import dev.dovetail.hlo.view.Literals;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Writes instructions: one that was read from a proto as that message, with what has changed. */
final class InstructionEncoder {
  private final Ids ids;
  private final Shapes shapes = new Shapes();

  InstructionEncoder(Ids ids) {
    this.ids = ids;
  }

  InstructionProto encode(Computation computation, int index, long[] instructionIds) {
    Instruction instruction = computation.instruction(index);
    InstructionProto.Builder message;
    try {
      message = operation(instruction);
    } catch (IllegalArgumentException e) {
      throw new InvalidInputException(
          instruction.position(), "cannot write " + instruction + " as a proto: " + e.getMessage());
    } catch (InvalidInputException fault) {
      throw fault.position().equals(Position.NONE)
          ? new InvalidInputException(instruction.position(), fault.reason())
          : fault;
    }
    message
        .setName(instruction.name())
        .setId(instructionIds[index])
        .clearOperandIds()
        .clearControlPredecessorIds()
        .clearCalleeIds();
    int[] predecessors = computation.predecessorIds(index);
    for (int i = 0; i < predecessors.length; i++) {
      if (i < instruction.operands().size()) {
        message.addOperandIds(instructionIds[predecessors[i]]);
      } else {
        message.addControlPredecessorIds(instructionIds[predecessors[i]]);
      }
    }
    Callees.of(instruction).forEach(callee -> message.addCalleeIds(ids.of(callee)));
    return message.build();
  }

  /** All but the name, the id and the edges. */
  private InstructionProto.Builder operation(Instruction instruction) {
    FieldTable fields = InstructionFields.of(instruction.opcodeText());
    Optional<Kept.OfInstruction> kept = Kept.by(instruction);
    Optional<Instruction> asRead =
        kept.map(Kept.OfInstruction::asRead)
            .filter(old -> old.opcodeText().equals(instruction.opcodeText()));
    InstructionProto.Builder message;
    if (asRead.isPresent()) {
      message = kept.orElseThrow().message().toBuilder();
    } else if (kept.isEmpty() && Spelled.isShorthand(instruction)) {
      throw new IllegalArgumentException(
          "only text has the opcode "
              + instruction.opcodeText()
              + ", and its start and its done are not both in this computation");
    } else {
      message = InstructionProto.newBuilder().setOpcode(instruction.opcodeText());
      kept.ifPresent(old -> message.setUnknownFields(old.message().getUnknownFields()));
      fields.reset(message);
    }
    boolean keepsShape = asRead.isPresent() && asRead.get().shape().equals(instruction.shape());
    if (!keepsShape) {
      message.setShape(shapes.write(instruction.shape()));
    }
    if (instruction.opcode() == Opcode.PARAMETER) {
      message.setParameterNumber(
          new Attribute("the parameter's number", instruction.literal(), instruction.position())
              .asLong());
    } else if (instruction.opcode() == Opcode.CONSTANT
        && !(keepsShape && instruction.sharesLiteralWith(asRead.orElseThrow()))) {
      message.setLiteral(value(instruction));
    }
    List<Attribute> before = asRead.map(Instruction::attributes).orElse(List.of());
    if (!before.equals(instruction.attributes())) {
      fields.update(
          message,
          before,
          withoutEdges(instruction.attributes()),
          instruction + " (" + instruction.opcodeText() + ")");
    }
    if (instruction.opcode() == Opcode.CONVOLUTION && !message.hasWindow()) {
      // XLA wants a window even of no dimensions.
      message.setWindow(WindowProto.getDefaultInstance());
    }
    return message;
  }

  private LiteralProto value(Instruction constant) {
    if (Literals.isElided(constant)) {
      throw new IllegalArgumentException(
          "the dump left out the constant's value; dump again with --xla_dump_large_constants=true,"
              + " or write text");
    }
    return LiteralCodec.parse(constant, shapes);
  }

  private static List<Attribute> withoutEdges(List<Attribute> attributes) {
    var others = new ArrayList<>(attributes);
    others.removeIf(each ->
        Instruction.namesComputations(each.name()) || each.name().equals("control-predecessors"));
    return others;
  }
}
