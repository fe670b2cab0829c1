package dev.dovetail.gate.symbolic;

import dev.dovetail.collective.Collectives;
import dev.dovetail.collective.GroupMode;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.eval.IntArray;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.Literals;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gives the instructions of one module their operators: equal ones for those that do the same. */
final class Operators {
  private static final Set<String> NEVER_MATTER =
      Set.of(Keys.METADATA.name(), Keys.CONTROL_PREDECESSORS.name(), Keys.SCHEDULE.name());

  /** These say where a collective runs and under which name, but not what it gives. */
  private static final Set<String> PLACE_COLLECTIVES =
      Set.of(
          Keys.BACKEND_CONFIG.name(),
          Keys.FRONTEND_ATTRIBUTES.name(),
          Keys.CHANNEL_ID.name(),
          Keys.OUTPUT_TO_OPERAND_ALIASING.name());

  private final HloModule module;
  private final Terms terms;
  private final boolean byStructure;
  private final Map<Computation, int[]> byComputation = new HashMap<>();
  private final Map<Instruction, int[]> byArray = new HashMap<>();
  private final Map<Computation, Integer> asCallee = new HashMap<>();

  /** An instruction but for its name and operands. The sample serves to evaluate it. */
  record Operation(List<Object> identity, Instruction sample, List<Shape> operandShapes) {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Operation that
          && identity.equals(that.identity)
          && (sample.opcode() != Opcode.CONSTANT || isSameConstant(sample, that.sample));
    }

    /** One whose value a dump has left out equals only its own copies, which keep its position. */
    @SuppressWarnings("ReferenceEquality")
    private static boolean isSameConstant(Instruction one, Instruction other) {
      return Literals.isElided(one)
          ? one.position() == other.position()
              && (!one.position().equals(Position.NONE) || one.name().equals(other.name()))
          : one.sharesLiteralWith(other) || one.literal().equals(other.literal());
    }

    @Override
    public int hashCode() {
      return identity.hashCode();
    }
  }

  /**
   * Prepares for a module.
   *
   * @param byStructure whether equal callees count as the same, which takes a look inside each.
   *     Otherwise they must be one object, as they are when a pass has left them alone
   */
  Operators(HloModule module, Terms terms, boolean byStructure) {
    this.module = module;
    this.terms = terms;
    this.byStructure = byStructure;
  }

  int of(Computation computation, int id) {
    int[] known = byComputation.computeIfAbsent(computation, _ -> new int[computation.size()]);
    if (known[id] == 0) {
      Instruction instruction = computation.instruction(id);
      known[id] = 1 + terms.operator(operation(instruction, computation.operandShapes(id)));
    }
    return known[id] - 1;
  }

  /** The operators of the instructions that would each give one array of this one's result. */
  int[] ofEachArray(Instruction instruction) {
    return byArray.computeIfAbsent(
        instruction,
        _ ->
            instruction.shape().leaves().stream()
                .mapToInt(array ->
                    terms.operator(
                        identity(instruction.withOperation(instruction.opcodeText(), array))))
                .toArray());
  }

  private Operation operation(Instruction instruction, List<Shape> operandShapes) {
    List<Object> identity = identity(instruction);
    // One sample evaluates all that are equal, and it goes by its own operands' sizes and types.
    if (IntArray.holds(instruction.shape())) {
      operandShapes.forEach(shape -> identity.add(shape.withoutLayout()));
    }
    return new Operation(identity, instruction, operandShapes);
  }

  private List<Object> identity(Instruction instruction) {
    var identity = new ArrayList<Object>(List.of(instruction.opcodeText(), instruction.shape()));
    boolean isCollective = Collectives.isPlain(instruction);
    // The offsets in a slice's configuration are compared by what they come to.
    boolean ignoresConfig = byStructure && Offsets.isSlice(instruction);
    for (Attribute attribute : instruction.attributes()) {
      if (!NEVER_MATTER.contains(attribute.name())
          && !Instruction.namesComputations(attribute.name())
          && !(isCollective && PLACE_COLLECTIVES.contains(attribute.name()))
          && !(ignoresConfig && Keys.BACKEND_CONFIG.names(attribute))) {
        identity.add(attribute.name());
        identity.add(attribute.value());
      }
    }
    module.callees(instruction).forEach(callee -> identity.add(callee(callee)));
    if (isCollective) {
      identity.add(GroupMode.of(instruction));

    } else if (!instruction.isPackedConstant() || instruction.shape().byteSize() <= Long.BYTES) {
      identity.add(instruction.literal());
    }
    return identity;
  }

  private int callee(Computation computation) {
    Integer known = asCallee.get(computation);
    if (known == null) {
      var identity =
          new ArrayList<Object>(List.of(byStructure ? computation.rootId() : computation));
      for (int id = 0; id < computation.size(); id++) {
        if (byStructure) {
          identity.add(of(computation, id));
          identity.add(Arrays.stream(computation.operandIds(id)).boxed().toList());
        } else {
          module.callees(computation.instruction(id)).forEach(inner -> identity.add(callee(inner)));
        }
      }
      known = terms.operator(identity);
      asCallee.put(computation, known);
    }
    return known;
  }
}
