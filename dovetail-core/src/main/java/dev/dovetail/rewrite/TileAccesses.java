package dev.dovetail.rewrite;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.analysis.Forwarding.Leaf;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.rewrite.Uses.Use;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Recognizes the kernels that touch an array only by its tiles. */
final class TileAccesses {
  private static final Set<Forwarding> NAMES = EnumSet.of(Forwarding.SAME_BUFFER, Forwarding.TUPLE);

  private final HloModule module;
  private final Uses uses;
  private final Map<Parameter, Optional<Slicing>> slicings = new HashMap<>();

  private record Parameter(Computation body, int number) {}

  /**
   * What a body does with a parameter.
   *
   * @param sliceIds the instructions that read parts of it
   * @param updateId the one that writes a part; -1 if none does
   * @param output which array of the result that one gives
   */
  record Slicing(List<Integer> sliceIds, int updateId, int output) {}

  /** What a kernel does with an operand. There is one tile read for each of the slices. */
  record Access(
      KernelSite kernel, int operand, Slicing slicing, List<Tile> read, Optional<Tile> written) {
    /** The array after the write. */
    Leaf result() {
      return new Leaf(kernel.resultId(), slicing.output);
    }
  }

  TileAccesses(HloModule module, Uses uses) {
    this.module = module;
    this.uses = uses;
  }

  /** Empty if a use is anything but reading tiles and writing one, each at a known place. */
  Optional<Access> of(Computation computation, Use use, KnownIntegers integers) {
    if (use.isReturned() || !holds(computation.instruction(use.userId()), TileAccesses::isAccess)) {
      return Optional.empty();
    }
    return KernelSite.at(module, computation, use.userId(), uses)
        .flatMap(kernel ->
            slicings
                .computeIfAbsent(new Parameter(kernel.body(), use.operand()), this::slicing)
                .flatMap(slicing ->
                    locate(
                        kernel,
                        use.operand(),
                        slicing,
                        integers.inside(use.userId(), kernel.body()))));
  }

  /** Whether an instruction is or wraps a dynamic update. */
  boolean updates(Instruction instruction) {
    return holds(instruction, each -> each.opcode() == Opcode.DYNAMIC_UPDATE_SLICE);
  }

  private boolean holds(Instruction instruction, Predicate<Instruction> wanted) {
    if (instruction.opcode() == Opcode.FUSION || AsyncOps.isWrapped(instruction)) {
      for (Instruction inner : module.callees(instruction).getFirst().instructions()) {
        if (holds(inner, wanted)) {
          return true;
        }
      }
    }
    return wanted.test(instruction);
  }

  static boolean isAccess(Instruction instruction) {
    return instruction.opcode() == Opcode.SLICE
        || instruction.opcode() == Opcode.DYNAMIC_SLICE
        || instruction.opcode() == Opcode.DYNAMIC_UPDATE_SLICE;
  }

  private Optional<Slicing> slicing(Parameter parameter) {
    Computation body = parameter.body;
    var sliceIds = new ArrayList<Integer>();
    int updateId = -1;
    int output = -1;
    for (Use use : uses.of(body, new Leaf(body.parameterId(parameter.number), 0), NAMES)) {
      if (use.isReturned() || use.operand() != 0 || !isAccess(body.instruction(use.userId()))) {
        return Optional.empty();
      }
      if (body.instruction(use.userId()).opcode() != Opcode.DYNAMIC_UPDATE_SLICE) {
        sliceIds.add(use.userId());
        continue;
      }
      List<Use> after = uses.of(body, new Leaf(use.userId(), 0), NAMES);
      if (updateId >= 0 || after.size() != 1 || !after.getFirst().isReturned()) {
        return Optional.empty();
      }
      updateId = use.userId();
      output = after.getFirst().leaf();
    }
    return Optional.of(new Slicing(List.copyOf(sliceIds), updateId, output));
  }

  private static Optional<Access> locate(
      KernelSite kernel, int operand, Slicing slicing, KnownIntegers integers) {
    List<Tile> read =
        slicing.sliceIds.stream()
            .flatMap(id -> Tile.of(kernel.body(), id, integers).stream())
            .toList();
    Optional<Tile> written =
        slicing.updateId < 0
            ? Optional.empty()
            : Tile.of(kernel.body(), slicing.updateId, integers);
    return read.size() == slicing.sliceIds.size() && written.isPresent() == slicing.updateId >= 0
        ? Optional.of(new Access(kernel, operand, slicing, read, written))
        : Optional.empty();
  }
}
