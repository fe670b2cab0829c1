package dev.dovetail.hlo.literal;

import java.util.regex.Pattern;

/** Floating-point numbers in digits that read back exactly, also by way of a double. */
public final class Decimals {
  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(\\d++\\.?+\\d*+|\\.\\d++)([eE][-+]?\\d++)?");

  private Decimals() {}

  public static String ofFloat(float value) {
    String shortest = Float.toString(value);
    return (float) Double.parseDouble(shortest) == value ? spelled(shortest) : ofDouble(value);
  }

  public static String ofDouble(double value) {
    return spelled(Double.toString(value));
  }

  public static double parse(String text) {
    return switch (text) {
      case "inf" -> Double.POSITIVE_INFINITY;
      case "-inf" -> Double.NEGATIVE_INFINITY;
      case "nan" -> Double.NaN;
      default -> {
        if (!NUMBER.matcher(text).matches()) {
          throw new NumberFormatException("expected a number, but found " + text);
        }
        yield Double.parseDouble(text);
      }
    };
  }

  private static String spelled(String java) {
    return switch (java) {
      case "Infinity" -> "inf";
      case "-Infinity" -> "-inf";
      case "NaN" -> "nan";
      // XLA reads -0 as an integer, which has no sign.
      case "-0.0" -> java;
      default ->
          java.endsWith(".0")
              ? java.substring(0, java.length() - 2)
              : java.replace(".0E", "E").replace('E', 'e');
    };
  }
}
