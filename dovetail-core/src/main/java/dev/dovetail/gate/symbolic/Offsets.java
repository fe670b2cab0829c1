package dev.dovetail.gate.symbolic;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.SliceOffsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * The byte offsets that XLA notes on a loop's slices. A GPU may copy from those and ignore the
 * index, so a slice is the same as one without a note only if the two agree.
 */
final class Offsets {
  private final Terms terms;

  /** The iteration of each loop that is running, outermost first: a number or a symbol. */
  private final List<Object> iterations = new ArrayList<>();

  private final Map<Instruction, Optional<SliceOffsets>> parsed = new HashMap<>();

  Offsets(Terms terms) {
    this.terms = terms;
  }

  static boolean isSlice(Instruction instruction) {
    return instruction.opcode() == Opcode.DYNAMIC_SLICE
        || instruction.opcode() == Opcode.DYNAMIC_UPDATE_SLICE;
  }

  /** Runs some work within an iteration. */
  void during(Object iteration, Runnable work) {
    iterations.add(iteration);
    work.run();
    iterations.removeLast();
  }

  /** A term for this execution of this very instruction, which no copy of it has. */
  int execution(Instruction instruction) {
    return terms.of(List.of(instruction.name(), List.copyOf(iterations)));
  }

  /** The term for where a slice's note points now; empty if it has none. */
  OptionalInt noted(Instruction slice) {
    Optional<SliceOffsets> offsets =
        isSlice(slice) ? parsed.computeIfAbsent(slice, SliceOffsets::of) : Optional.empty();
    if (SliceOffsets.isCopyByTable(slice)
        || !offsets.map(SliceOffsets::isUnderstood).orElse(true)) {
      return OptionalInt.of(
          terms.of(List.of(Keys.BACKEND_CONFIG.of(slice), List.copyOf(iterations))));
    }
    return offsets.isPresent()
        ? OptionalInt.of(terms.of(position(offsets.get())))
        : OptionalInt.empty();
  }

  /** The same, but empty too if the slice's index is known and points there as well. */
  OptionalInt discrepancy(Computation computation, int id, int[] operands) {
    OptionalInt noted = noted(computation.instruction(id));
    if (noted.isEmpty()) {
      return noted;
    }
    OptionalLong indexed = indexedBytes(computation, id, operands);
    return indexed.isPresent() && terms.of(indexed.getAsLong()) == noted.getAsInt()
        ? OptionalInt.empty()
        : noted;
  }

  private Object position(SliceOffsets offsets) {
    if (!offsets.moves()) {
      return offsets.bytesAt(0);
    }
    int loop = iterations.size() - 1 - offsets.loopIndex().orElse(0);
    if (loop < 0 || loop >= iterations.size()) {
      return List.of(offsets);
    }
    return iterations.get(loop) instanceof Long number && offsets.isKnownAt(number)
        ? (Object) offsets.bytesAt(number)
        : List.of(offsets, iterations.get(loop));
  }

  private OptionalLong indexedBytes(Computation computation, int id, int[] operands) {
    var indices = new Indices(terms, computation, id);
    long position = indices.position(operands);
    long elementBytes = indices.whole.byteSize() / Math.max(1, indices.whole.elementCount());
    return position < 0 ? OptionalLong.empty() : OptionalLong.of(position * elementBytes);
  }
}
