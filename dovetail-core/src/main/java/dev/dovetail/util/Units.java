package dev.dovetail.util;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Collection;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes and times as people write them. */
public final class Units {
  private static final Pattern SIZE =
      Pattern.compile(
          "(\\d+(?:\\.\\d+)?(?:e\\+?\\d{1,2})?)\\s*(?:([kmgt])(i)?)?b?", Pattern.CASE_INSENSITIVE);
  private static final String PREFIXES = "KMGT";

  private Units() {}

  /** Reads {@code 1234}, {@code 60GiB} or {@code 64GB}. */
  public static long parseBytes(String text) {
    Matcher size = SIZE.matcher(text.strip());
    if (size.matches()) {
      if (size.group(2) == null && size.group(1).matches("\\d+\\.\\d+")) {
        throw new IllegalArgumentException(
            "'" + text + "' is no whole number of bytes; give a size with its unit, such as 60GiB");
      }
      int power =
          size.group(2) == null ? 0 : PREFIXES.indexOf(size.group(2).toUpperCase(Locale.ROOT)) + 1;
      BigDecimal unit = BigDecimal.valueOf(size.group(3) == null ? 1000 : 1024).pow(power);
      BigInteger bytes = new BigDecimal(size.group(1)).multiply(unit).toBigInteger();
      if (bytes.bitLength() < Long.SIZE) {
        return bytes.longValue();
      }
    }
    throw new IllegalArgumentException(
        "expected a size such as 1234, 60GiB or 64GB, not '" + text + "'");
  }

  public static String bytes(long bytes) {
    int power =
        Math.min(PREFIXES.length(), (Long.SIZE - 1 - Long.numberOfLeadingZeros(bytes | 1)) / 10);
    return power == 0
        ? bytes + " B"
        : String.format(
            Locale.ROOT, "%.2f %siB", bytes / Math.pow(1024, power), PREFIXES.charAt(power - 1));
  }

  public static String time(double micros) {
    if (micros >= 1e6) {
      return String.format(Locale.ROOT, "%.3f s", micros / 1e6);
    }
    return micros >= 1e3
        ? String.format(Locale.ROOT, "%.2f ms", micros / 1e3)
        : String.format(Locale.ROOT, "%.1f us", micros);
  }

  public static String flop(double flop) {
    int power = (int) Math.clamp(Math.log10(Math.max(1, flop)) / 3, 0, 5);
    return String.format(
        Locale.ROOT,
        "%.1f %sFLOP",
        flop / Math.pow(1000, power),
        power == 0 ? "" : "kMGTP".substring(power - 1, power));
  }

  public static String percent(double part, double whole) {
    return String.format(Locale.ROOT, "%.1f%%", whole == 0 ? 0 : 100 * part / whole);
  }

  /** "1 loop" or "2 loops". */
  public static String count(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }

  /** The first few names, and how many more there are. */
  public static String some(Collection<String> names) {
    int shown = 5;
    String first = names.stream().limit(shown).collect(joining(", "));
    return names.size() <= shown ? first : first + " and " + (names.size() - shown) + " more";
  }
}
