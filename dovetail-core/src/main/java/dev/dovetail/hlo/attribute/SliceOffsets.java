package dev.dovetail.hlo.attribute;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.io.Json;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The {@code dynamic_slice_config} of a dynamic slice or update. XLA may copy from these offsets
 * and ignore the index operands.
 *
 * @param loopIndex which loop's iterations count: 0 is the innermost around the instruction; empty
 *     where the offset is fixed
 * @param offsetBytes where the slice begins in its buffer on iteration 0
 * @param strideBytes how far it moves on each iteration
 * @param tableBytes in place of those two, where it begins on each iteration; else empty
 * @param isUnderstood false if the config has a field that Dovetail does not know
 */
public record SliceOffsets(
    OptionalInt loopIndex,
    long offsetBytes,
    long strideBytes,
    List<Long> tableBytes,
    boolean isUnderstood) {
  private static final Pattern KNOWN_FIELD =
      Pattern.compile("loop(_i|I)ndex|byte(_o|O)ffset|byte(_s|S)tride|linear|table|offsets");

  public SliceOffsets {
    tableBytes = List.copyOf(tableBytes);
  }

  public static Optional<SliceOffsets> of(Instruction slice) {
    Json config =
        BackendConfig.member(BackendConfig.mentioning(slice, "dynamic"), "dynamic_slice_config");
    if (!config.isObject()) {
      return Optional.empty();
    }
    // From JAX 0.12 on, the figures lie under "linear" or "table", and the old ones are zero.
    Json figures = config.get("linear").isObject() ? config.get("linear") : config;
    Json table = config.get("table");
    List<Long> offsets = table.get("offsets").items().stream().map(BackendConfig::integer).toList();
    return Optional.of(
        new SliceOffsets(
            BackendConfig.member(config, "loop_index").isPresent()
                ? OptionalInt.of((int) BackendConfig.integer(config, "loop_index"))
                : OptionalInt.empty(),
            BackendConfig.integer(figures, "byte_offset"),
            BackendConfig.integer(figures, "byte_stride"),
            offsets,
            table.isPresent() != offsets.isEmpty()
                && Stream.of(config, figures, table)
                    .flatMap(part -> part.keys().stream())
                    .allMatch(KNOWN_FIELD.asMatchPredicate())));
  }

  /** Whether the offset depends on the iteration. */
  public boolean moves() {
    return strideBytes != 0 || !tableBytes.isEmpty();
  }

  /**
   * Whether {@link #bytesAt} has an answer: the form is understood, and any table is long enough.
   */
  public boolean isKnownAt(long iteration) {
    return isUnderstood && (tableBytes.isEmpty() || iteration < tableBytes.size());
  }

  /** Where the slice begins on an iteration, counted from 0. */
  public long bytesAt(long iteration) {
    return tableBytes.isEmpty()
        ? offsetBytes + strideBytes * iteration
        : tableBytes.get((int) Math.min(iteration, tableBytes.size() - 1));
  }
}
