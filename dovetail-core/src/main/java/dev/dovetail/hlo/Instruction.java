package dev.dovetail.hlo;

import dev.dovetail.diagnostic.Position;
import dev.dovetail.hlo.attribute.Keys;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** One operation. It refers to its operands and to computations by name. Immutable. */
public final class Instruction {
  private final String name;
  private final Shape shape;
  private final Opcode opcode;
  private final String opcodeText;
  private final List<String> operands;
  private final Literal literal;
  private final List<Attribute> attributes;
  private final List<String> calledComputations;
  private final Position position;
  private final Optional<Origin> origin;

  /**
   * An instruction from all its parts.
   *
   * @param literal a constant's value or a parameter's number, as written; otherwise empty
   */
  public Instruction(
      String name,
      Shape shape,
      String opcodeText,
      List<String> operands,
      String literal,
      List<Attribute> attributes,
      Position position) {
    this(
        name,
        shape,
        opcodeText,
        operands,
        Literal.of(literal),
        attributes,
        position,
        Optional.empty());
  }

  private Instruction(
      String name,
      Shape shape,
      String opcodeText,
      List<String> operands,
      Literal literal,
      List<Attribute> attributes,
      Position position,
      Optional<Origin> origin) {
    this.origin = origin;
    this.name = name;
    this.shape = shape;
    this.opcode = Opcode.fromText(opcodeText);
    this.opcodeText = opcodeText;
    this.operands = List.copyOf(operands);
    this.literal = literal;
    this.attributes = List.copyOf(attributes);
    this.calledComputations = calledBy(this.attributes);
    this.position = position;
  }

  /** Another's operation under a name and on some operands. Nothing is read anew. */
  private Instruction(Instruction other, String name, List<String> operands) {
    this.name = name;
    this.operands = List.copyOf(operands);
    origin = other.origin;
    shape = other.shape;
    opcode = other.opcode;
    opcodeText = other.opcodeText;
    literal = other.literal;
    attributes = other.attributes;
    calledComputations = other.calledComputations;
    position = other.position;
  }

  /** An instruction with no attributes. */
  public static Instruction of(String name, Shape shape, Opcode opcode, String... operands) {
    return new Instruction(
        name, shape, opcode.text(), List.of(operands), "", List.of(), Position.NONE);
  }

  /** A constant whose value fits its shape, and is spelled out each time that it is asked for. */
  public static Instruction packedConstant(
      String name,
      Shape shape,
      Supplier<String> value,
      List<Attribute> attributes,
      Position position) {
    return new Instruction(
        name,
        shape,
        Opcode.CONSTANT.text(),
        List.of(),
        new Literal.Packed(value),
        attributes,
        position,
        Optional.empty());
  }

  /** A computation's parameter. */
  public static Instruction parameter(String name, Shape shape, int number) {
    return new Instruction(
        name,
        shape,
        Opcode.PARAMETER.text(),
        List.of(),
        String.valueOf(number),
        List.of(),
        Position.NONE);
  }

  /** Whether an attribute of this name refers to computations. */
  public static boolean namesComputations(String attributeName) {
    return switch (attributeName) {
      case "calls",
          "to_apply",
          "condition",
          "body",
          "select",
          "scatter",
          "true_computation",
          "false_computation",
          "branch_computations",
          "called_computations" ->
          true;
      default -> false;
    };
  }

  /** The name, without a percent sign. */
  public String name() {
    return name;
  }

  /** The result's shape. */
  public Shape shape() {
    return shape;
  }

  /** What the instruction does. */
  public Opcode opcode() {
    return opcode;
  }

  /** The opcode as written, which differs from {@link #opcode} for shorthand and unknown ones. */
  public String opcodeText() {
    return opcodeText;
  }

  /** The operands' names. */
  public List<String> operands() {
    return operands;
  }

  /** A constant's value or a parameter's number, as written; otherwise empty. */
  public String literal() {
    return literal.text();
  }

  /** A parameter's number. */
  public int parameterNumber() {
    long number = new Attribute("the parameter's number", literal(), position).asLong();
    return Math.clamp(number, Integer.MIN_VALUE, Integer.MAX_VALUE);
  }

  /**
   * Whether this is a constant that was read in binary, whose {@link #literal} is made on demand.
   */
  public boolean isPackedConstant() {
    return literal instanceof Literal.Packed;
  }

  /** Whether two instructions surely have the same {@link #literal}, without making it. */
  public boolean sharesLiteralWith(Instruction other) {
    return literal.equals(other.literal);
  }

  /** Every attribute, in the order written. */
  public List<Attribute> attributes() {
    return attributes;
  }

  /** Where the instruction was read. */
  public Position position() {
    return position;
  }

  /** What its reader kept for a writer. */
  public Optional<Origin> origin() {
    return origin;
  }

  /** The same instruction with something kept for a writer. */
  public Instruction withOrigin(Origin kept) {
    return new Instruction(
        name, shape, opcodeText, operands, literal, attributes, position, Optional.of(kept));
  }

  /** The attribute of that name. */
  public Optional<Attribute> attribute(String attributeName) {
    return Attribute.find(attributes, attributeName);
  }

  /** A custom call's target; empty for other instructions. */
  public String customCallTarget() {
    return opcode == Opcode.CUSTOM_CALL ? Keys.CUSTOM_CALL_TARGET.find(this).orElse("") : "";
  }

  /** The names of the instructions that must come first although they are not operands. */
  public List<String> controlPredecessors() {
    return Keys.CONTROL_PREDECESSORS.of(this);
  }

  /**
   * The computations called: a loop's condition, then its body; a conditional's in branch order.
   */
  public List<String> calledComputations() {
    return calledComputations;
  }

  private static List<String> calledBy(List<Attribute> attributes) {
    List<String> called = List.of();
    for (int i = 0; i < attributes.size(); i++) {
      Attribute attribute = attributes.get(i);
      if (namesComputations(attribute.name())) {
        boolean leads =
            attribute.name().equals("condition") || attribute.name().equals("true_computation");
        var joined = new ArrayList<>(called);
        joined.addAll(leads ? 0 : joined.size(), attribute.asNames());
        called = List.copyOf(joined);
      }
    }
    return called;
  }

  /** The same instruction under another name. */
  public Instruction withName(String other) {
    return new Instruction(this, other, operands);
  }

  /** The same instruction with another opcode and result. */
  public Instruction withOperation(String otherOpcodeText, Shape otherShape) {
    return new Instruction(
        name, otherShape, otherOpcodeText, operands, literal, attributes, position, origin);
  }

  /** The same instruction on other operands. */
  public Instruction withOperands(List<String> others) {
    return new Instruction(this, name, others);
  }

  /** The same instruction with exactly these attributes. */
  public Instruction withAttributes(List<Attribute> others) {
    return new Instruction(name, shape, opcodeText, operands, literal, others, position, origin);
  }

  /** The same instruction with an attribute added or replaced. */
  public Instruction withAttribute(String attributeName, String value) {
    return withAttributes(Attribute.of(attributeName, value).setIn(attributes));
  }

  /** The same instruction with exactly these control predecessors. */
  public Instruction withControlPredecessors(Collection<String> names) {
    return names.isEmpty()
        ? Keys.CONTROL_PREDECESSORS.remove(this)
        : Keys.CONTROL_PREDECESSORS.set(this, List.copyOf(names));
  }

  @Override
  public String toString() {
    return "%" + name;
  }
}
