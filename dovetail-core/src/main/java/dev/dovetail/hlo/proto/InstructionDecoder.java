package dev.dovetail.hlo.proto;

import static java.util.stream.Collectors.joining;

import com.google.protobuf.ByteString;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.proto.schema.InstructionProto;
import dev.dovetail.hlo.proto.schema.LiteralProto;
import dev.dovetail.hlo.proto.schema.PayloadProto;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;

/**
 * Turns the instructions of one module into the IR. A fault is an {@link IllegalArgumentException}.
 */
final class InstructionDecoder {
  /** A constant with more elements is not spelled out until somebody asks. */
  private static final long MOST_SPELLED_ELEMENTS = 64;

  private final List<ByteString> payloads;
  private final Map<Long, String> computationNames;
  private final Position position;
  private final Shapes shapes = new Shapes();

  /** The names are those of the computations read so far. */
  InstructionDecoder(
      List<ByteString> payloads, Map<Long, String> computationNames, Position position) {
    this.payloads = payloads;
    this.computationNames = computationNames;
    this.position = position;
  }

  Instruction decode(
      InstructionProto stored,
      LongFunction<Instruction> earlier,
      Kept.OfComputation home,
      int place) {
    InstructionProto message = withOwnPayloads(stored);
    var operands = new String[message.getOperandIdsCount()];
    var operandShapes = new Shape[operands.length];
    for (int i = 0; i < operands.length; i++) {
      Instruction operand = earlier.apply(message.getOperandIds(i));
      operands[i] = operand.name();
      operandShapes[i] = operand.shape();
    }
    Instruction instruction =
        instruction(
            message, List.of(operands), attributes(message, List.of(operandShapes), earlier));
    return instruction.withOrigin(new Kept.OfInstruction(message, instruction, home, place));
  }

  private Instruction instruction(
      InstructionProto message, List<String> operands, List<Attribute> attributes) {
    String name = Names.sanitized(message.getName());
    Shape shape = shapes.read(message.getShape());
    String opcode = Names.requireWord(message.getOpcode());
    boolean isLeaf = opcode.equals("constant") || opcode.equals("parameter");
    if (isLeaf && !operands.isEmpty()) {
      throw new IllegalArgumentException("a " + opcode + " takes no operands");
    }
    String literal = "";
    if (opcode.equals("parameter")) {
      literal = String.valueOf(message.getParameterNumber());
    } else if (isLeaf && !message.hasLiteral()) {
      literal = "{...}";
    } else if (isLeaf) {
      LiteralProto value = message.getLiteral();
      LiteralCodec.requireFit(value, shape, shapes);
      if (shape.leaves().stream()
          .anyMatch(leaf -> LiteralCodec.places(leaf) > MOST_SPELLED_ELEMENTS)) {
        return Instruction.packedConstant(
            name, shape, () -> LiteralCodec.print(value, new Shapes()), attributes, position);
      }
      literal = LiteralCodec.print(value, shapes);
    }
    return new Instruction(name, shape, opcode, operands, literal, attributes, position);
  }

  private List<Attribute> attributes(
      InstructionProto message, List<Shape> operands, LongFunction<Instruction> earlier) {
    var attributes = new ArrayList<Attribute>();
    InstructionFields.of(message.getOpcode())
        .read(
            message,
            operands,
            (name, value) -> attributes.add(new Attribute(name, value, position)));
    if (message.getCalleeIdsCount() > 0) {
      List<String> callees = message.getCalleeIdsList().stream().map(this::callee).toList();
      attributes.addAll(
          endOfOwn(attributes), Callees.read(message.getOpcode(), callees, operands, position));
    }
    if (message.getControlPredecessorIdsCount() > 0) {
      String names =
          message.getControlPredecessorIdsList().stream()
              .map(id -> earlier.apply(id).name())
              .collect(joining(", %", "{%", "}"));
      attributes.add(endOfOwn(attributes), new Attribute("control-predecessors", names, position));
    }
    return attributes;
  }

  /** Edges are printed ahead of the long attributes. */
  private static int endOfOwn(List<Attribute> attributes) {
    int end = attributes.size();
    while (end > 0 && InstructionFields.isCommon(attributes.get(end - 1).name())) {
      end--;
    }
    return end;
  }

  private String callee(long id) {
    String name = computationNames.get(id);
    if (name == null) {
      throw new IllegalArgumentException(
          "it calls computation "
              + id
              + ", which is not defined before it; callees must precede their callers, and cannot"
              + " form a cycle");
    }
    return name;
  }

  /** An instruction that refers to no table of its module can be written into any other. */
  private InstructionProto withOwnPayloads(InstructionProto message) {
    boolean sharesMetadata = message.getMetadata().getPayload().hasId();
    if (!message.hasBackendConfigPayload() && !sharesMetadata) {
      return message;
    }
    InstructionProto.Builder own = message.toBuilder();
    if (message.hasBackendConfigPayload()) {
      own.clearBackendConfigPayload().setBackendConfig(bytes(message.getBackendConfigPayload()));
    }
    if (sharesMetadata) {
      own.getMetadataBuilder()
          .getPayloadBuilder()
          .setValue(bytes(message.getMetadata().getPayload()));
    }
    return own.build();
  }

  private ByteString bytes(PayloadProto payload) {
    if (payload.hasId() && (payload.getId() < 0 || payload.getId() >= payloads.size())) {
      throw new IllegalArgumentException(
          "it uses payload " + payload.getId() + ", which does not exist");
    }
    return payload.hasId() ? payloads.get((int) payload.getId()) : payload.getValue();
  }
}
