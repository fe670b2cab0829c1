package dev.dovetail.util;

import java.util.regex.Pattern;

/** Keeps text from a module from acting on the terminal. */
public final class PlainText {
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Cf}&&[^\\n]]");

  private PlainText() {}

  /** The text with each control character but the newline made visible. */
  public static String of(String text) {
    return CONTROL
        .matcher(text)
        .replaceAll(found -> String.format("\\\\u%04x", found.group().codePointAt(0)));
  }

  /** The text with every control character made visible. */
  public static String oneLine(String text) {
    return of(text).replace("\n", "\\n");
  }
}
