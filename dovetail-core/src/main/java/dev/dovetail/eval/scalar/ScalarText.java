package dev.dovetail.eval.scalar;

import dev.dovetail.hlo.view.FloatFormat;
import java.math.BigInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Elements as a constant spells them. */
public final class ScalarText {
  private static final Pattern NAN = Pattern.compile("-?nan(?:\\(0x(\\p{XDigit}{1,13})\\))?");

  private ScalarText() {}

  /**
   * The lane for a scalar's text.
   *
   * @throws NumberFormatException if it is not of the type
   */
  public static long parse(Codec codec, String text) {
    String number = text.equals("true") ? "1" : text.equals("false") ? "0" : text;
    if (!codec.isFloat()) {
      return codec.fit(new BigInteger(number).longValue());
    }
    if (!number.contains("nan")) {
      return codec.fit(
          Double.doubleToRawLongBits(Double.parseDouble(number.replace("inf", "Infinity"))));
    }
    Matcher nan = NAN.matcher(number);
    if (!nan.matches()) {
      throw new NumberFormatException(text);
    }
    long sign = number.startsWith("-") ? Long.MIN_VALUE : 0;
    long quiet = codec.fit(sign | Double.doubleToRawLongBits(Double.NaN));
    if (nan.group(1) == null || codec.format().specials() != FloatFormat.Specials.IEEE) {
      return quiet;
    }
    long mantissa = (1L << codec.format().mantissaBits()) - 1;
    return codec.decode(
        (codec.encode(quiet) & ~mantissa) | (Long.parseLong(nan.group(1), 16) & mantissa));
  }
}
