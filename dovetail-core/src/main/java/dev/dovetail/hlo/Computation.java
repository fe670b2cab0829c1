package dev.dovetail.hlo;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.util.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Instructions in an order where each follows all that it needs; in a scheduled module, the order
 * in which they run. An instruction's id is its index in that order. Immutable.
 */
public final class Computation {
  private final String name;
  private final List<Instruction> instructions;
  private final List<Attribute> attributes;
  private final Map<String, Integer> ids;
  private final int[][] operandIds;
  private final int[][] controlPredecessorIds;
  private final int[] parameterIds;
  private final int rootId;
  private final List<String> calledComputations;
  private final Optional<Origin> origin;

  /**
   * A computation whose result is that of the instruction named as root.
   *
   * @throws InvalidInputException if a name is repeated or is used before it is defined, or the
   *     parameters are not numbered from 0
   */
  public Computation(
      String name, List<Instruction> instructions, String root, List<Attribute> attributes) {
    this(name, instructions, root, attributes, Optional.empty());
  }

  /** The same, with what a reader kept for a writer. */
  public Computation(
      String name,
      List<Instruction> instructions,
      String root,
      List<Attribute> attributes,
      Optional<Origin> origin) {
    this.origin = origin;
    this.name = name;
    this.instructions = List.copyOf(instructions);
    this.attributes = List.copyOf(attributes);
    this.ids = HashMap.newHashMap(instructions.size());
    this.operandIds = new int[instructions.size()][];
    this.controlPredecessorIds = new int[instructions.size()][];
    var parameters = new IntList();
    var called = new ArrayList<String>(0);
    for (int id = 0; id < operandIds.length; id++) {
      Instruction instruction = this.instructions.get(id);
      operandIds[id] = resolve(instruction.operands(), instruction.position());
      controlPredecessorIds[id] =
          resolve(instruction.controlPredecessors(), instruction.position());
      Integer earlier = ids.put(instruction.name(), id);
      if (earlier != null) {
        throw new InvalidInputException(
            instruction.position(),
            instruction + " is already defined, on line " + instruction(earlier).position().line());
      }
      if (instruction.opcode() == Opcode.PARAMETER) {
        parameters.add(id);
      }
      if (!instruction.calledComputations().isEmpty()) {
        called.addAll(instruction.calledComputations());
      }
    }
    this.calledComputations = List.copyOf(called);
    this.parameterIds = byNumber(parameters);
    this.rootId = resolve(List.of(root), Position.NONE)[0];
  }

  private static final int[] NONE = {};

  private int[] resolve(List<String> names, Position user) {
    int[] resolved = names.isEmpty() ? NONE : new int[names.size()];
    for (int i = 0; i < resolved.length; i++) {
      Integer id = ids.get(names.get(i));
      if (id == null) {
        throw new InvalidInputException(
            user, "%" + names.get(i) + " is not defined before its use in %" + name);
      }
      resolved[i] = id;
    }
    return resolved;
  }

  private int[] byNumber(IntList parameters) {
    int[] numbered = new int[parameters.size()];
    Arrays.fill(numbered, -1);
    for (int i = 0; i < numbered.length; i++) {
      Instruction parameter = instruction(parameters.get(i));
      int number = parameter.parameterNumber();
      if (number < 0 || number >= numbered.length || numbered[number] >= 0) {
        throw new InvalidInputException(
            parameter.position(),
            "the parameters of %"
                + name
                + " must be numbered 0 to "
                + (numbered.length - 1)
                + ", each once, but "
                + parameter
                + " is number "
                + number);
      }
      numbered[number] = parameters.get(i);
    }
    return numbered;
  }

  /** The name, without a percent sign. */
  public String name() {
    return name;
  }

  /** The instructions, in order. */
  public List<Instruction> instructions() {
    return instructions;
  }

  /** The attributes after the closing brace, such as {@code execution_thread}. */
  public List<Attribute> attributes() {
    return attributes;
  }

  /** The execution thread; {@code main} unless the computation names another. */
  public String executionThread() {
    return Attribute.find(attributes, "execution_thread").map(Attribute::asString).orElse("main");
  }

  /** The computations that its instructions call, in their order and once for each call. */
  public List<String> calledComputations() {
    return calledComputations;
  }

  /** The number of instructions. */
  public int size() {
    return operandIds.length;
  }

  /** The instruction with that id. */
  public Instruction instruction(int id) {
    return instructions.get(id);
  }

  /** The id of the instruction of that name, or -1. */
  public int idOf(String instructionName) {
    return ids.getOrDefault(instructionName, -1);
  }

  /** The id of the instruction that gives the result. */
  public int rootId() {
    return rootId;
  }

  /** The instruction that gives the result. */
  public Instruction root() {
    return instruction(rootId);
  }

  /** The id of one operand of an instruction. */
  public int operandId(int id, int operandIndex) {
    return operandIds[id][operandIndex];
  }

  /** The ids of an instruction's operands. */
  public int[] operandIds(int id) {
    return operandIds[id].clone();
  }

  /** The shapes of an instruction's operands. */
  public List<Shape> operandShapes(int id) {
    var shapes = new Shape[operandIds[id].length];
    Arrays.setAll(shapes, i -> instruction(operandIds[id][i]).shape());
    return List.of(shapes);
  }

  /** The ids of an instruction's operands, then of its control predecessors. */
  public int[] predecessorIds(int id) {
    int[] control = controlPredecessorIds[id];
    int[] all = Arrays.copyOf(operandIds[id], operandIds[id].length + control.length);
    System.arraycopy(control, 0, all, operandIds[id].length, control.length);
    return all;
  }

  /** The number of parameters. */
  public int parameterCount() {
    return parameterIds.length;
  }

  /** The id of the parameter with that number. */
  public int parameterId(int number) {
    return parameterIds[number];
  }

  /** A computation of the same name, root and attributes, with other instructions. */
  public Computation withInstructions(List<Instruction> others) {
    return withInstructions(others, root().name());
  }

  /** A computation of the same name and attributes, with other instructions and another root. */
  public Computation withInstructions(List<Instruction> others, String root) {
    return new Computation(name, others, root, attributes, origin);
  }

  /** What its reader kept for a writer. */
  public Optional<Origin> origin() {
    return origin;
  }

  /** The same instructions in the order of these ids. */
  public Computation reordered(int[] order) {
    if (order.length != size()) {
      throw new IllegalArgumentException("expected " + size() + " ids, got " + order.length);
    }
    return withInstructions(Arrays.stream(order).mapToObj(this::instruction).toList());
  }

  @Override
  public String toString() {
    return "%" + name;
  }
}
