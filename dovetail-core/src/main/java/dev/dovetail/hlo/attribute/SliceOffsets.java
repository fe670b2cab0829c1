package dev.dovetail.hlo.attribute;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.io.Json;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The {@code dynamic_slice_config} of a dynamic slice or update. XLA may copy from these offsets
 * and ignore the index operands.
 *
 * @param loopIndex which loop's iterations count: 0 is the innermost around the instruction; empty
 *     where the offset is fixed
 * @param offsetBytes where the slice begins in its buffer on iteration 0
 * @param strideBytes how far it moves on each iteration
 */
public record SliceOffsets(OptionalInt loopIndex, long offsetBytes, long strideBytes) {
  public static Optional<SliceOffsets> of(Instruction slice) {
    Json config =
        BackendConfig.member(BackendConfig.mentioning(slice, "dynamic"), "dynamic_slice_config");
    if (!config.isObject()) {
      return Optional.empty();
    }
    // From JAX 0.12 on, the figures lie under "linear", and the old ones are zero.
    Json figures = config.get("linear").isObject() ? config.get("linear") : config;
    return Optional.of(
        new SliceOffsets(
            BackendConfig.member(config, "loop_index").isPresent()
                ? OptionalInt.of((int) BackendConfig.integer(config, "loop_index"))
                : OptionalInt.empty(),
            BackendConfig.integer(figures, "byte_offset"),
            BackendConfig.integer(figures, "byte_stride")));
  }

  /** Where the slice begins on an iteration, counted from 0. */
  public long bytesAt(long iteration) {
    return offsetBytes + strideBytes * iteration;
  }
}
