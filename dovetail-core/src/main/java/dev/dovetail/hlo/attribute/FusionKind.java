package dev.dovetail.hlo.attribute;

import dev.dovetail.hlo.Attribute;
import java.util.Arrays;

/** How XLA generates a fusion's code. */
public enum FusionKind {
  LOOP("kLoop"),
  INPUT("kInput"),
  OUTPUT("kOutput"),
  /** Triton's, cuDNN's or a library's kernel, which may hold calls and collectives. */
  CUSTOM("kCustom"),
  /** A kind that Dovetail does not know, or none. */
  OTHER("");

  private final String text;

  FusionKind(String text) {
    this.text = text;
  }

  static FusionKind read(Attribute kind) {
    return Arrays.stream(values())
        .filter(known -> known.text.equals(kind.value()))
        .findFirst()
        .orElse(OTHER);
  }

  public String text() {
    return text;
  }
}
