package dev.dovetail.gate.symbolic;

import static java.util.stream.Collectors.joining;

import dev.dovetail.collective.Collectives;
import dev.dovetail.collective.GroupMode;
import dev.dovetail.collective.ReplicaGroups;
import dev.dovetail.diagnostic.Position;
import dev.dovetail.eval.IntArray;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Layout;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.ElementOrder;
import dev.dovetail.hlo.view.Literals;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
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

  /** These are compared by what they come to. */
  private static final Set<String> SHAPE_MEETINGS =
      Set.of(Keys.DIMENSIONS.name(), Keys.REPLICA_GROUPS.name(), Keys.USE_GLOBAL_DEVICE_IDS.name());

  private final HloModule module;
  private final Terms terms;
  private final boolean byStructure;
  private final Map<Computation, int[]> byComputation = new HashMap<>();
  private final Map<Shape, Object> seenAs = new HashMap<>();
  private final Map<String, ReplicaGroups> groupsBySpelling = new HashMap<>();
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
          : isSpelledOut(one)
              || one.sharesLiteralWith(other)
              || one.literal().equals(other.literal());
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

  /** The operator of the collective that would make one array of this one's result. */
  int ofOneArray(Instruction collective, ArrayShape from, ArrayShape to) {
    return terms.operator(
        operation(collective.withOperation(collective.opcodeText(), to), List.of(from)));
  }

  /** A number for a collective's kind and its groups, whatever its arrays and its reducer. */
  int ofMeeting(Instruction collective) {
    var identity = new ArrayList<Object>(List.of(collective.opcode(), GroupMode.of(collective)));
    identity.add(
        groupsBySpelling.computeIfAbsent(
            Keys.REPLICA_GROUPS.written(collective).map(Attribute::value).orElse(""),
            _ -> ReplicaGroups.of(collective)));
    addAttributes(
        identity,
        collective,
        name -> PLACE_COLLECTIVES.contains(name) || SHAPE_MEETINGS.contains(name));
    return terms.operator(identity);
  }

  private Operation operation(Instruction instruction, List<Shape> operandShapes) {
    List<Object> identity = identity(instruction);
    // A detailed run's terms have no shapes. And one sample evaluates all that are equal to it.
    if (byStructure || IntArray.holds(instruction.shape())) {
      for (Shape shape : operandShapes) {
        identity.add(seenAs.computeIfAbsent(shape, Operators::spelledOneWay));
      }
    }
    return new Operation(identity, instruction, operandShapes);
  }

  /** A shape's arrays, whether or not a layout is written and wherever it puts a size of 1. */
  private static Object spelledOneWay(Shape shape) {
    return shape.leaves().stream()
        .map(array ->
            array.withoutLayout().toString()
                + ElementOrder.of(array)
                + array.layout().map(Layout::details).orElse(""))
        .collect(joining());
  }

  private static void addAttributes(
      List<Object> identity, Instruction instruction, Predicate<String> isIgnored) {
    for (Attribute attribute : instruction.attributes()) {
      String name = attribute.name();
      if (!NEVER_MATTER.contains(name)
          && !Instruction.namesComputations(name)
          && !isIgnored.test(name)) {
        identity.add(name);
        identity.add(attribute.value());
      }
    }
  }

  private List<Object> identity(Instruction instruction) {
    var identity = new ArrayList<Object>(List.of(instruction.opcodeText(), instruction.shape()));
    boolean isCollective = Collectives.isPlain(instruction);
    // The offsets in a slice's configuration are compared by what they come to.
    boolean ignoresConfig = byStructure && Offsets.isSlice(instruction);
    // cuBLASLt reads its addend from a buffer of its own, which may or may not be the result's.
    boolean ignoresAliasing = instruction.customCallTarget().equals("__cublas$lt$matmul");
    addAttributes(
        identity,
        instruction,
        name ->
            (isCollective && PLACE_COLLECTIVES.contains(name))
                || (ignoresConfig && name.equals(Keys.BACKEND_CONFIG.name()))
                || (ignoresAliasing && name.equals(Keys.OUTPUT_TO_OPERAND_ALIASING.name())));
    module.callees(instruction).forEach(callee -> identity.add(ofCallee(callee)));
    if (isCollective) {
      identity.add(GroupMode.of(instruction));

    } else if (isSpelledOut(instruction)) {
      identity.add(instruction.literal());
    }
    return identity;
  }

  /** Whether an instruction's identity holds its literal. */
  private static boolean isSpelledOut(Instruction instruction) {
    return !instruction.isPackedConstant() || instruction.shape().byteSize() <= Long.BYTES;
  }

  int ofCallee(Computation computation) {
    Integer known = asCallee.get(computation);
    if (known == null) {
      var identity =
          new ArrayList<Object>(List.of(byStructure ? computation.rootId() : computation));
      for (int id = 0; id < computation.size(); id++) {
        if (byStructure) {
          identity.add(of(computation, id));
          identity.add(Arrays.stream(computation.operandIds(id)).boxed().toList());
        } else {
          module
              .callees(computation.instruction(id))
              .forEach(inner -> identity.add(ofCallee(inner)));
        }
      }
      known = terms.operator(identity);
      asCallee.put(computation, known);
    }
    return known;
  }
}
