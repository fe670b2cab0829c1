package dev.dovetail.hlo.attribute;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import java.util.Map;
import java.util.function.Function;

/**
 * Where an instruction came from. What is not given is empty.
 *
 * @param opName the user's framework's name for it, such as {@code jit(step)/dot_general}
 * @param schedulingName its name when XLA scheduled it
 * @param source {@code file:line}, where the instruction itself holds that
 * @param stackFrameId its row in the module's table of stack frames
 */
public record Metadata(String opName, String schedulingName, String source, String stackFrameId) {
  private static final Metadata NONE = new Metadata("", "", "", "");
  private static final Function<Attribute, Metadata> READER = Metadata::read;

  public static Metadata of(Instruction instruction) {
    return Keys.METADATA.written(instruction).map(text -> text.as(READER)).orElse(NONE);
  }

  /** Whether there is a source or a frame. It is asked of whole modules, so it parses nothing. */
  public static boolean namesSource(Instruction instruction) {
    return Keys.METADATA
        .written(instruction)
        .map(Attribute::value)
        .filter(text -> text.contains("stack_frame_id=") || text.contains("source_file="))
        .isPresent();
  }

  private static Metadata read(Attribute metadata) {
    Map<String, String> fields = metadata.asFields();
    String file = fields.get("source_file");
    return new Metadata(
        fields.getOrDefault("op_name", ""),
        fields.getOrDefault("scheduling_name", ""),
        file == null ? "" : file + ":" + fields.getOrDefault("source_line", "0"),
        fields.getOrDefault("stack_frame_id", ""));
  }
}
