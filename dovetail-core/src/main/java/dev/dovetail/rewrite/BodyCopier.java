package dev.dovetail.rewrite;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.FusionKind;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.SliceOffsets;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.spelling.Renaming;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.OpNames;
import dev.dovetail.plan.Copies;
import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Writes out iterations of loops. A copy of {@code x} for iteration 3 is named {@code x.trip3}. The
 * copies of a kernel share its computation, unless they go by offsets, which each needs for itself.
 */
final class BodyCopier {
  private final HloModule module;
  private final ModuleEditor editor;
  private final Map<Computation, Boolean> moving = new HashMap<>();
  private final Map<Computation, String> withoutOffsets = new HashMap<>();

  BodyCopier(ModuleEditor editor) {
    this.editor = editor;
    module = editor.original();
  }

  /** Appends one iteration on a state, and returns the name of the next state. */
  String append(Computation body, Trip trip, String state, List<Instruction> out) {
    var names = new HashMap<String, String>();
    for (Instruction instruction : body.instructions()) {
      if (instruction.opcode() == Opcode.PARAMETER) {
        names.put(instruction.name(), state);
      } else {
        out.add(copy(instruction, trip, 0, names));
      }
    }
    return requireNonNull(names.get(body.root().name()));
  }

  /**
   * Appends what some instructions of a body need on its first iteration, and returns the names of
   * the copies. Their control edges stay behind.
   */
  List<String> appendNeeds(
      Computation body, List<String> results, String state, List<Instruction> out) {
    var names = new HashMap<>(Map.of(body.instruction(body.parameterId(0)).name(), state));
    int[] needed =
        Permutations.postOrder(
            body.size(), body::operandIds, results.stream().mapToInt(body::idOf).toArray());
    Arrays.sort(needed);
    for (int id : needed) {
      if (id != body.parameterId(0)) {
        out.add(
            copy(
                body.instruction(id).withControlPredecessors(List.of()),
                new Trip.Single(0),
                0,
                names));
      }
    }
    return results.stream().map(result -> requireNonNull(names.get(result))).toList();
  }

  private Instruction copy(
      Instruction instruction, Trip trip, int depth, Map<String, String> names) {
    String name = editor.freshName(OpNames.forTrip(instruction.name(), trip.first()));
    names.put(instruction.name(), name);
    return Renaming.uses(adapted(instruction, trip, depth), names).withName(name);
  }

  private Instruction adapted(Instruction instruction, Trip trip, int depth) {
    if (instruction.opcode().isControlFlow()) {
      int inner = depth + (instruction.opcode() == Opcode.WHILE ? 1 : 0);
      return ModuleEditor.withCallees(instruction, callee -> ownCopy(callee, trip, inner));
    }
    if (!moves(instruction)) {
      return instruction;
    }
    if (instruction.calledComputations().isEmpty()) {
      return trip.offsets(SliceOffsets.of(instruction).orElseThrow(), depth).setIn(instruction);
    }
    Computation callee = module.callees(instruction).getFirst();
    boolean isGeneratedKernel =
        instruction.opcode() == Opcode.FUSION
            && Keys.FUSION_KIND.of(instruction) != FusionKind.CUSTOM
            && !Copies.onlyMoves(callee)
            && callee.instructions().stream().noneMatch(each -> each.opcode() == Opcode.FUSION);
    return Keys.CALLS.set(
        instruction,
        isGeneratedKernel
            ? withoutOffsets.computeIfAbsent(
                callee,
                _ -> variant(callee, each -> moves(each) ? SliceOffsets.removeFrom(each) : each))
            : variant(callee, each -> adapted(each, trip, depth)));
  }

  /** XLA gives each loop and branch computations of its own. */
  private String ownCopy(String name, Trip trip, int depth) {
    Computation source = module.computation(name);
    var names = new HashMap<String, String>();
    List<Instruction> copies =
        source.instructions().stream().map(each -> copy(each, trip, depth, names)).toList();
    return editor.addLike(source, copies, copies.get(source.rootId()).name());
  }

  private String variant(Computation source, UnaryOperator<Instruction> change) {
    return editor.addLike(
        source, source.instructions().stream().map(change).toList(), source.root().name());
  }

  /** Whether an instruction is or wraps a slice whose offsets go by some loop's iterations. */
  private boolean moves(Instruction instruction) {
    if (instruction.opcode() == Opcode.DYNAMIC_SLICE
        || instruction.opcode() == Opcode.DYNAMIC_UPDATE_SLICE) {
      return SliceOffsets.of(instruction).filter(SliceOffsets::moves).isPresent();
    }
    if (instruction.opcode() != Opcode.FUSION && !AsyncOps.isWrapped(instruction)) {
      return false;
    }
    Computation callee = module.callees(instruction).getFirst();
    Boolean known = moving.get(callee);
    if (known == null) {
      known = callee.instructions().stream().anyMatch(this::moves);
      moving.put(callee, known);
    }
    return known;
  }
}
