package dev.dovetail.hlo.attribute;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.io.Json;
import dev.dovetail.io.JsonWriter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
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
  private static final String MEMBER = "dynamic_slice_config";
  private static final Pattern KNOWN_FIELD =
      Pattern.compile("loop(_i|I)ndex|byte(_o|O)ffset|byte(_s|S)tride|linear|table|offsets");

  public SliceOffsets {
    tableBytes = List.copyOf(tableBytes);
  }

  public static Optional<SliceOffsets> of(Instruction slice) {
    Json config = BackendConfig.member(BackendConfig.mentioning(slice, "dynamic"), MEMBER);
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

  /** Whether a fusion has offsets of its own for each iteration, as older XLA writes them. */
  public static boolean isCopyByTable(Instruction fusion) {
    return fusion.opcode() == Opcode.FUSION
        && Keys.BACKEND_CONFIG
            .find(fusion)
            .filter(text -> text.contains("dynamic_memcpy"))
            .isPresent();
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

  /** The offset of one iteration, for a copy of the slice that no longer lies in its loop. */
  public SliceOffsets at(long iteration) {
    return new SliceOffsets(OptionalInt.empty(), bytesAt(iteration), 0, List.of(), isUnderstood);
  }

  /** The offsets of every so many iterations, from one on. */
  public SliceOffsets every(long step, long first) {
    return tableBytes.isEmpty()
        ? new SliceOffsets(loopIndex, bytesAt(first), strideBytes * step, List.of(), isUnderstood)
        : new SliceOffsets(
            loopIndex,
            0,
            0,
            LongStream.iterate(first, i -> i < tableBytes.size(), i -> i + step)
                .mapToObj(this::bytesAt)
                .toList(),
            isUnderstood);
  }

  /** The same offsets, once a loop between the slice and the one that it goes by has gone. */
  public SliceOffsets oneLoopNearer() {
    return new SliceOffsets(
        OptionalInt.of(loopIndex.orElseThrow() - 1),
        offsetBytes,
        strideBytes,
        tableBytes,
        isUnderstood);
  }

  /** A slice that has offsets, with these in their place and in their spelling. */
  public Instruction setIn(Instruction slice) {
    Map<String, Object> figures =
        JsonWriter.object(
            "byte_offset", String.valueOf(offsetBytes), "byte_stride", String.valueOf(strideBytes));
    Json old = BackendConfig.member(BackendConfig.of(slice), MEMBER);
    Map<String, Object> config = JsonWriter.object();
    loopIndex.ifPresent(index -> config.put("loop_index", String.valueOf(index)));
    if (!tableBytes.isEmpty()) {
      config.put("table", Map.of("offsets", tableBytes.stream().map(String::valueOf).toList()));
    } else if (old.get("linear").isObject() || old.get("table").isObject()) {
      config.put("linear", figures);
    } else {
      config.putAll(figures);
    }
    return BackendConfig.replacing(slice, List.of(MEMBER), Map.of(MEMBER, config));
  }

  /** A slice that has offsets, without them. It then goes by its indices. */
  public static Instruction removeFrom(Instruction slice) {
    return BackendConfig.replacing(slice, List.of(MEMBER), Map.of());
  }
}
