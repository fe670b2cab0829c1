package dev.dovetail.gate.symbolic;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.BackendConfig;
import dev.dovetail.hlo.attribute.FusionKind;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.SliceOffsets;
import dev.dovetail.hlo.view.ElementOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Which fusions are no more than their instructions. A library's kernel sums in its own order. */
final class Fusions {
  private final HloModule module;
  private final Terms terms;
  private final Function<Computation, Leaves> leaves;
  private final Map<Computation, Contents> contents = new HashMap<>();

  /**
   * What a fused computation holds.
   *
   * @param keepsLayouts whether no tuple in it gives an array another layout
   * @param work the instructions that neither move elements nor work out indices
   * @param unplaced a slice that notes no offsets
   * @param slicesAreRuns whether each slice is one stretch of memory
   */
  private record Contents(
      boolean keepsLayouts,
      List<Instruction> work,
      Optional<Instruction> unplaced,
      boolean slicesAreRuns) {}

  Fusions(HloModule module, Terms terms, Function<Computation, Leaves> leaves) {
    this.module = module;
    this.terms = terms;
    this.leaves = leaves;
  }

  boolean isTransparent(Instruction fusion) {
    Contents inside = contents.computeIfAbsent(module.callees(fusion).getFirst(), this::read);
    if (Keys.FUSION_KIND.of(fusion) != FusionKind.CUSTOM && !SliceOffsets.isCopyByTable(fusion)) {
      return inside.keepsLayouts;
    }
    boolean goesByOffsets = BackendConfig.isDynamicSliceFusion(fusion);
    if (goesByOffsets && inside.work.isEmpty() && inside.unplaced.isPresent()) {
      throw new Unprovable(
          inside.unplaced.get() + " needs its offsets, as " + fusion + " copies by them");
    }
    if (!inside.keepsLayouts || SliceOffsets.isCopyByTable(fusion)) {
      return false;
    }
    return inside.work.isEmpty() || (goesByOffsets && onlyPointsOneCall(inside));
  }

  /** Whether a fusion reads each element only to write the one at the same place. */
  boolean keepsIndices(Instruction fusion) {
    return Keys.FUSION_KIND.of(fusion) == FusionKind.LOOP
        && module.callees(fusion).getFirst().instructions().stream()
            .allMatch(each ->
                (each.opcode() == Opcode.PARAMETER || each.opcode().isElementwise())
                    && each.shape().equals(fusion.shape()));
  }

  /** Such a fusion hands a library's call the addresses of its slices. */
  private static boolean onlyPointsOneCall(Contents inside) {
    return inside.work.size() == 1
        && inside.work.getFirst().opcode() == Opcode.CUSTOM_CALL
        && inside.unplaced.isEmpty()
        && inside.slicesAreRuns;
  }

  private Contents read(Computation fused) {
    var work = new ArrayList<Instruction>();
    Optional<Instruction> unplaced = Optional.empty();
    boolean slicesAreRuns = true;
    for (int id = 0; id < fused.size(); id++) {
      Instruction instruction = fused.instruction(id);
      if (Offsets.isSlice(instruction)) {
        slicesAreRuns &= new Indices(terms, fused, id).region().isRun();
        if (unplaced.isEmpty() && SliceOffsets.of(instruction).isEmpty()) {
          unplaced = Optional.of(instruction);
        }
      } else if (!onlyMoves(instruction)) {
        work.add(instruction);
      }
    }
    return new Contents(keepsLayouts(fused), work, unplaced, slicesAreRuns);
  }

  private boolean keepsLayouts(Computation fused) {
    Leaves arrays = leaves.apply(fused);
    var shapes = new ArrayList<ArrayShape>(arrays.count());
    for (Instruction instruction : fused.instructions()) {
      for (ArrayShape shape : instruction.shape().leaves()) {
        int source = instruction.opcode() == Opcode.BITCAST ? -1 : arrays.source(shapes.size());
        if (source >= 0 && !ElementOrder.of(shape).equals(ElementOrder.of(shapes.get(source)))) {
          return false;
        }
        shapes.add(shape);
      }
    }
    return true;
  }

  private static boolean onlyMoves(Instruction instruction) {
    return switch (instruction.opcode()) {
      case PARAMETER, CONSTANT, COPY, SLICE -> true;
      default ->
          Leaves.onlyNames(instruction.opcode())
              || (instruction.opcode().isElementwise() && Folding.holds(instruction.shape()));
    };
  }
}
