package dev.dovetail.gate.symbolic;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.Alias;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Which of its operands' arrays a kernel must write its results into. */
final class Overwrites {
  private final HloModule module;
  private final Function<Computation, Leaves> leaves;
  private final Map<Computation, List<Alias>> byFusion = new HashMap<>();

  Overwrites(HloModule module, Function<Computation, Leaves> leaves) {
    this.module = module;
    this.leaves = leaves;
  }

  /** For a plain instruction: no start, and no loop, call or conditional. */
  List<Alias> of(Computation computation, int id) {
    Instruction instruction = computation.instruction(id);
    int results = instruction.shape().leafCount();
    List<Alias> implied =
        switch (instruction.opcode()) {
          case DYNAMIC_UPDATE_SLICE, SCATTER, SET_DIMENSION_SIZE ->
              IntStream.range(0, results).mapToObj(leaf -> new Alias(leaf, leaf, 0)).toList();
          case RAGGED_ALL_TO_ALL, COLLECTIVE_PERMUTE ->
              instruction.opcode() == Opcode.COLLECTIVE_PERMUTE
                      && !Keys.SLICE_SIZES.isIn(instruction)
                  ? List.of()
                  : IntStream.range(0, results).mapToObj(leaf -> new Alias(leaf, 1, leaf)).toList();
          case FUSION, CALL -> within(module.callees(instruction).getFirst());
          default -> List.of();
        };
    return Keys.OUTPUT_TO_OPERAND_ALIASING.isIn(instruction)
        ? Stream.concat(
                implied.stream(),
                Alias.declared(instruction, computation.operandShapes(id)).stream())
            .toList()
        : implied;
  }

  /** Carries each parameter's buffer forwards, and sees which reach the root with an update. */
  private List<Alias> within(Computation fused) {
    List<Alias> aliases = byFusion.get(fused);
    if (aliases == null) {
      aliases =
          fused.instructions().stream().anyMatch(Overwrites::mayUpdate) ? follow(fused) : List.of();
      byFusion.put(fused, aliases);
    }
    return aliases;
  }

  private static boolean mayUpdate(Instruction instruction) {
    return switch (instruction.opcode()) {
      case DYNAMIC_UPDATE_SLICE,
          SCATTER,
          SET_DIMENSION_SIZE,
          RAGGED_ALL_TO_ALL,
          COLLECTIVE_PERMUTE,
          FUSION,
          CALL,
          CUSTOM_CALL ->
          true;
      default -> false;
    };
  }

  private List<Alias> follow(Computation fused) {
    Leaves arrays = leaves.apply(fused);
    var homes = new HashMap<Integer, Alias>();
    var updated = new BitSet();
    for (int id = 0; id < fused.size(); id++) {
      Instruction instruction = fused.instruction(id);
      int first = arrays.first(id);
      for (int leaf = first; leaf < arrays.end(id); leaf++) {
        int source =
            instruction.opcode() == Opcode.RESHAPE
                ? arrays.ofOperand(id, 0)[0]
                : arrays.source(leaf);
        if (instruction.opcode() == Opcode.PARAMETER) {
          homes.put(leaf, new Alias(0, instruction.parameterNumber(), leaf - first));
        } else if (homes.containsKey(source)) {
          homes.put(leaf, homes.get(source));
          updated.set(leaf, updated.get(source));
        }
      }
      for (Alias alias : of(fused, id)) {
        Alias home = homes.get(arrays.ofOperand(id, alias.input())[alias.inputLeaf()]);
        if (home != null) {
          homes.put(first + alias.resultLeaf(), home);
          updated.set(first + alias.resultLeaf());
        }
      }
    }
    int[] results = arrays.ofRoot();
    return IntStream.range(0, results.length)
        .filter(leaf -> updated.get(results[leaf]))
        .mapToObj(leaf -> {
          Alias home = requireNonNull(homes.get(results[leaf]));
          return new Alias(leaf, home.input(), home.inputLeaf());
        })
        .toList();
  }
}
