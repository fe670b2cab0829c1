package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Keys;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.LongStream;

/** Reads an instruction's {@code window={size=2x2 stride=1x2}}. */
public final class WindowFields {
  private WindowFields() {}

  /** Each field's text; empty without a window. */
  public static Map<String, String> of(Instruction instruction) {
    return Keys.WINDOW.written(instruction).map(Attribute::asFields).orElse(Map.of());
  }

  /** A field's number for each dimension, or -1 where it has something else. */
  public static LongStream numbers(String field) {
    return Arrays.stream(field.split("x", -1))
        .mapToLong(part -> part.matches("\\d{1,15}") ? Long.parseLong(part) : -1);
  }
}
