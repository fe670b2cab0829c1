package dev.dovetail.memory;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.HeaderNotes;
import dev.dovetail.hlo.view.LeafRange;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Which results an operation writes into its operands' buffers. */
public final class InPlace {
  private static final String NO_COPIES = "unoptimized";

  private InPlace() {}

  /**
   * Whether a module's updates happen in place. XLA inserts the copies that make this safe before
   * it schedules, so an unscheduled module has none, nor has one that only Dovetail has scheduled.
   */
  public static boolean appliesTo(HloModule module) {
    return module.isScheduled() && HeaderNotes.get(module, NO_COPIES).isEmpty();
  }

  /** An unscheduled module marked as scheduled, in a way that {@link #appliesTo} recognises. */
  public static HloModule markScheduledWithoutCopies(HloModule module) {
    return HeaderNotes.add(module.withAttribute("is_scheduled", "true"), NO_COPIES, "true");
  }

  /** The aliases of an instruction. A start's result leaves are counted within its result alone. */
  public static List<Alias> of(HloModule module, Computation computation, int id) {
    Instruction instruction = computation.instruction(id);
    if (AsyncOps.isWrapped(instruction)) {
      LeafRange result = LeafRange.ofElement(instruction, AsyncOps.resultIndex(instruction));
      Stream<Alias> declared =
          Alias.declared(instruction, computation.operandShapes(id)).stream()
              .map(alias ->
                  new Alias(alias.resultLeaf() - result.first(), alias.input(), alias.inputLeaf()))
              .filter(alias -> alias.resultLeaf() >= 0 && alias.resultLeaf() < result.count());
      return Stream.concat(
              declared,
              throughRoot(module, AsyncOps.wrappedComputation(module, instruction)).stream())
          .toList();
    }
    return switch (instruction.opcode()) {
      case DYNAMIC_UPDATE_SLICE, SET_DIMENSION_SIZE, SCATTER -> eachWithItsOperand(instruction);
      case RAGGED_ALL_TO_ALL -> List.of(new Alias(0, 1, 0));
      case COLLECTIVE_PERMUTE ->
          !Keys.SLICE_SIZES.isIn(instruction) || instruction.operands().size() != 4
              ? List.of()
              : IntStream.range(0, instruction.shape().leafCount())
                  .mapToObj(leaf -> new Alias(leaf, 1, leaf))
                  .toList();
      case FUSION, CALL -> {
        List<Alias> declared = declared(instruction, computation, id);
        List<Alias> found = throughRoot(module, module.callees(instruction).getFirst());
        yield declared.isEmpty()
            ? found
            : Stream.concat(declared.stream(), found.stream()).toList();
      }
      default -> declared(instruction, computation, id);
    };
  }

  private static List<Alias> declared(Instruction instruction, Computation computation, int id) {
    return !Keys.OUTPUT_TO_OPERAND_ALIASING.isIn(instruction)
        ? List.of()
        : Alias.declared(instruction, computation.operandShapes(id));
  }

  private static List<Alias> eachWithItsOperand(Instruction instruction) {
    return IntStream.range(
            0, Math.min(instruction.shape().leafCount(), instruction.operands().size()))
        .mapToObj(leaf -> new Alias(leaf, leaf, 0))
        .toList();
  }

  /** The results that reach a parameter through in-place updates, tuples and bitcasts. */
  private static List<Alias> throughRoot(HloModule module, Computation computation) {
    var aliases = new ArrayList<Alias>(0);
    var known = new HashMap<Integer, List<Alias>>(0);
    for (int leaf = 0, leaves = computation.root().shape().leafCount(); leaf < leaves; leaf++) {
      trace(module, computation, leaf, known).ifPresent(aliases::add);
    }
    return aliases;
  }

  private static Optional<Alias> trace(
      HloModule module, Computation computation, int resultLeaf, Map<Integer, List<Alias>> known) {
    int id = computation.rootId();
    int leaf = resultLeaf;
    boolean updated = false;
    while (true) {
      Instruction instruction = computation.instruction(id);
      int operand = 0;
      switch (instruction.opcode()) {
        case PARAMETER -> {
          return updated
              ? Optional.of(new Alias(resultLeaf, Integer.parseInt(instruction.literal()), leaf))
              : Optional.empty();
        }
        case BITCAST, RESHAPE -> {}
        case GET_TUPLE_ELEMENT ->
            leaf +=
                LeafRange.ofElement(
                        computation.instruction(computation.operandId(id, 0)),
                        Keys.INDEX.of(instruction))
                    .first();
        case TUPLE -> {
          for (int count;
              leaf
                  >= (count =
                      computation
                          .instruction(computation.operandId(id, operand))
                          .shape()
                          .leafCount());
              operand++) {
            leaf -= count;
          }
        }
        default -> {
          int wanted = leaf;
          Optional<Alias> alias =
              instruction.opcode().isElementwise()
                  ? Optional.empty()
                  : known.computeIfAbsent(id, at -> of(module, computation, at)).stream()
                      .filter(a -> a.resultLeaf() == wanted)
                      .findFirst();
          if (alias.isEmpty()) {
            return alias;
          }
          updated = true;
          operand = alias.get().input();
          leaf = alias.get().inputLeaf();
        }
      }
      id = computation.operandId(id, operand);
    }
  }
}
