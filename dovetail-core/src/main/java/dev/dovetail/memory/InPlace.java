package dev.dovetail.memory;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.hlo.view.AsyncOps;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Which results an operation writes into its operands' buffers. */
public final class InPlace {
  private InPlace() {}

  /** The aliases of an instruction. A start's result leaves are counted within its result alone. */
  public static List<Alias> of(HloModule module, Computation computation, int id) {
    Instruction instruction = computation.instruction(id);
    if (AsyncOps.isWrapped(instruction)) {
      Computation work = AsyncOps.wrappedComputation(module, instruction);
      List<Shape> operands =
          Arrays.stream(AsyncOps.operandIds(module, computation, id))
              .mapToObj(operand -> computation.instruction(operand).shape())
              .toList();
      return Stream.concat(
              AsyncOps.declaredAliases(instruction, operands, work.root().shape()).stream(),
              throughRoot(module, work).stream())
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
    var at = new Forwarding.Leaf(computation.rootId(), resultLeaf);
    boolean updated = false;
    while (computation.instruction(at.id()).opcode() != Opcode.PARAMETER) {
      Instruction instruction = computation.instruction(at.id());
      Forwarding forwarding = Forwarding.of(instruction);
      // Within a kernel, a reshape moves nothing either.
      if (forwarding.keepsBuffer() || forwarding == Forwarding.SAME_ELEMENTS) {
        at = Forwarding.source(computation, at);
        continue;
      }
      int wanted = at.leaf();
      Optional<Alias> alias =
          instruction.opcode().isElementwise()
              ? Optional.empty()
              : known.computeIfAbsent(at.id(), id -> of(module, computation, id)).stream()
                  .filter(
                      a -> a.resultLeaf() == wanted && a.input() < instruction.operands().size())
                  .findFirst();
      if (alias.isEmpty()) {
        return alias;
      }
      updated = true;
      at =
          new Forwarding.Leaf(
              computation.operandId(at.id(), alias.get().input()), alias.get().inputLeaf());
    }
    return updated
        ? Optional.of(
            new Alias(resultLeaf, computation.instruction(at.id()).parameterNumber(), at.leaf()))
        : Optional.empty();
  }
}
