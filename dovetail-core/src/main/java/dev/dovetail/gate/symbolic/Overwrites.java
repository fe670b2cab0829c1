package dev.dovetail.gate.symbolic;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.Alias;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Which of its operands' arrays a kernel must write its results into. */
final class Overwrites {
  private final HloModule module;
  private final Function<Computation, Leaves> leaves;
  private final Map<Computation, List<Overwrite>> byFusion = new HashMap<>();

  /**
   * One result in the buffer of one operand.
   *
   * @param isSafe whether the kernel is known to read nothing there that it has overwritten
   */
  record Overwrite(Alias alias, boolean isSafe) {}

  Overwrites(HloModule module, Function<Computation, Leaves> leaves) {
    this.module = module;
    this.leaves = leaves;
  }

  /** For a plain instruction: no start, and no loop, call or conditional. */
  List<Overwrite> of(Computation computation, int id) {
    Instruction instruction = computation.instruction(id);
    List<Overwrite> implied =
        switch (instruction.opcode()) {
          case DYNAMIC_UPDATE_SLICE, SCATTER, SET_DIMENSION_SIZE ->
              each(instruction, leaf -> new Alias(leaf, leaf, 0));
          case RAGGED_ALL_TO_ALL -> each(instruction, leaf -> new Alias(leaf, 1, leaf));
          case COLLECTIVE_PERMUTE ->
              Keys.SLICE_SIZES.isIn(instruction)
                  ? each(instruction, leaf -> new Alias(leaf, 1, leaf))
                  : List.of();
          case FUSION, CALL -> within(module.callees(instruction).getFirst());
          default -> List.of();
        };
    return Keys.OUTPUT_TO_OPERAND_ALIASING.isIn(instruction)
        ? Stream.concat(
                implied.stream(),
                Alias.declared(instruction, computation.operandShapes(id)).stream()
                    .map(alias -> new Overwrite(alias, false)))
            .toList()
        : implied;
  }

  private static List<Overwrite> each(Instruction instruction, IntFunction<Alias> ofResult) {
    return IntStream.range(0, instruction.shape().leafCount())
        .mapToObj(leaf -> new Overwrite(ofResult.apply(leaf), true))
        .toList();
  }

  private List<Overwrite> within(Computation fused) {
    List<Overwrite> overwrites = byFusion.get(fused);
    if (overwrites == null) {
      overwrites = List.of();
      for (int id = 0; id < fused.size(); id++) {
        if (mayUpdate(fused.instruction(id))) {
          overwrites = follow(fused);
          break;
        }
      }
      byFusion.put(fused, overwrites);
    }
    return overwrites;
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

  /** Carries each parameter's buffer forwards, and sees which reach the root with an update. */
  private List<Overwrite> follow(Computation fused) {
    Leaves arrays = leaves.apply(fused);
    var homes = new HashMap<Integer, Alias>();
    var updated = new BitSet();
    var readElsewhere = new HashSet<Alias>();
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
      boolean reads =
          !Leaves.onlyNames(instruction.opcode()) && instruction.opcode() != Opcode.RESHAPE;
      var taken =
          IntStream.of(reads ? arrays.ofOperands(id) : new int[0])
              .boxed()
              .collect(Collectors.toCollection(ArrayList::new));
      for (Overwrite overwrite : of(fused, id)) {
        Integer operand =
            arrays.ofOperand(id, overwrite.alias.input())[overwrite.alias.inputLeaf()];
        Alias home = homes.get(operand);
        if (home != null) {
          homes.put(first + overwrite.alias.resultLeaf(), home);
          updated.set(first + overwrite.alias.resultLeaf());
        }
        if (overwrite.isSafe) {
          taken.remove(/* element */ operand);
        }
      }
      taken.stream().filter(homes::containsKey).map(homes::get).forEach(readElsewhere::add);
    }
    int[] results = arrays.ofRoot();
    return IntStream.range(0, results.length)
        .filter(leaf -> updated.get(results[leaf]))
        .mapToObj(leaf -> {
          Alias home = requireNonNull(homes.get(results[leaf]));
          return new Overwrite(
              new Alias(leaf, home.input(), home.inputLeaf()), !readElsewhere.contains(home));
        })
        .toList();
  }
}
