package dev.dovetail.hlo.proto;

import com.google.protobuf.ByteString;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Origin;
import dev.dovetail.hlo.proto.schema.InstructionProto;
import dev.dovetail.hlo.proto.schema.LiteralProto;
import dev.dovetail.hlo.proto.schema.ShapeProto;
import dev.dovetail.hlo.proto.schema.WindowProto;
import dev.dovetail.hlo.spelling.Spelled;
import dev.dovetail.hlo.view.Literals;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;

/**
 * Writes what instructions do: one that was read from a proto as that message, with what has
 * changed. All copies of an instruction are written once.
 */
final class InstructionEncoder {
  /** An instruction's message without its name, its id and its edges. */
  record Operation(ByteString fields, ShapeProto shape) {}

  private record Written(
      Instruction instruction, List<Attribute> attributes, Operation operation) {}

  /** The last that was written from each message. The copies of one seldom differ. */
  private final IdentityHashMap<Origin, Written> latest = new IdentityHashMap<>();

  private final Shapes shapes = new Shapes();

  Operation encode(Instruction instruction) {
    List<Attribute> attributes = withoutEdges(instruction.attributes());
    Origin origin = instruction.origin().orElse(null);
    Written earlier = origin == null ? null : latest.get(origin);
    if (earlier != null
        && earlier.instruction.opcodeText().equals(instruction.opcodeText())
        && earlier.instruction.shape().equals(instruction.shape())
        && earlier.instruction.sharesLiteralWith(instruction)
        && earlier.attributes.equals(attributes)) {
      return earlier.operation;
    }
    InstructionProto message = message(instruction);
    var operation = new Operation(Wire.bytes(message), message.getShape());
    if (origin != null) {
      latest.put(origin, new Written(instruction, attributes, operation));
    }
    return operation;
  }

  private InstructionProto message(Instruction instruction) {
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
    return message
        .clearName()
        .clearId()
        .clearOperandIds()
        .clearControlPredecessorIds()
        .clearCalleeIds()
        .build();
  }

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
