package dev.dovetail.hlo.view;

import dev.dovetail.hlo.ElementType;
import org.jspecify.annotations.Nullable;

/**
 * A binary floating-point format of sign, exponent and mantissa.
 *
 * @param exponentBits the width of the exponent
 * @param mantissaBits the width of the mantissa, without its hidden bit
 * @param bias what is added to an exponent to store it
 * @param specials which bit patterns are not numbers
 */
public record FloatFormat(int exponentBits, int mantissaBits, int bias, Specials specials) {
  /** How a format spends its bit patterns on infinities and NaNs. */
  public enum Specials {
    /** The highest exponent holds infinities and NaNs. */
    IEEE,
    /** No infinity; all ones is NaN. */
    ONES_ARE_NAN,
    /** No infinity; what would be negative zero is NaN. */
    NEGATIVE_ZERO_IS_NAN,
    /** Every pattern is a number, and what is too large becomes the largest. */
    NONE
  }

  private static final int DOUBLE_MANTISSA_BITS = 52;
  private static final int DOUBLE_BIAS = 1023;

  /** The format of a type; null for a type that has none of this kind. */
  public static @Nullable FloatFormat of(ElementType type) {
    return switch (type) {
      case F64 -> new FloatFormat(11, DOUBLE_MANTISSA_BITS, DOUBLE_BIAS, Specials.IEEE);
      case F32 -> new FloatFormat(8, 23, 127, Specials.IEEE);
      case BF16 -> new FloatFormat(8, 7, 127, Specials.IEEE);
      case F16 -> new FloatFormat(5, 10, 15, Specials.IEEE);
      case F8E5M2 -> new FloatFormat(5, 2, 15, Specials.IEEE);
      case F8E4M3 -> new FloatFormat(4, 3, 7, Specials.IEEE);
      case F8E3M4 -> new FloatFormat(3, 4, 3, Specials.IEEE);
      case F8E4M3FN -> new FloatFormat(4, 3, 7, Specials.ONES_ARE_NAN);
      case F8E4M3FNUZ -> new FloatFormat(4, 3, 8, Specials.NEGATIVE_ZERO_IS_NAN);
      case F8E4M3B11FNUZ -> new FloatFormat(4, 3, 11, Specials.NEGATIVE_ZERO_IS_NAN);
      case F8E5M2FNUZ -> new FloatFormat(5, 2, 16, Specials.NEGATIVE_ZERO_IS_NAN);
      default -> null;
    };
  }

  public long signBit() {
    return 1L << (exponentBits + mantissaBits);
  }

  /** The bits of the largest finite value. */
  public long largest() {
    return switch (specials) {
      case IEEE -> signBit() - (1L << mantissaBits) - 1;
      case ONES_ARE_NAN -> signBit() - 2;
      case NEGATIVE_ZERO_IS_NAN, NONE -> signBit() - 1;
    };
  }

  /** The lane for a bit pattern of a format narrower than {@code double}. */
  public long decode(long bits) {
    long magnitude = bits & (signBit() - 1);
    long sign = (bits & signBit()) == 0 ? 0 : Long.MIN_VALUE;
    int spare = DOUBLE_MANTISSA_BITS - mantissaBits;
    if (magnitude > largest()) {
      return sign | Double.doubleToRawLongBits(Double.POSITIVE_INFINITY) | (magnitude << spare);
    }
    if (magnitude >> mantissaBits != 0) {
      return sign | ((magnitude << spare) + ((long) (DOUBLE_BIAS - bias) << DOUBLE_MANTISSA_BITS));
    }
    if (specials == Specials.NEGATIVE_ZERO_IS_NAN && sign != 0 && magnitude == 0) {
      return sign | Double.doubleToRawLongBits(Double.NaN);
    }
    return sign | Double.doubleToRawLongBits(magnitude * powerOfTwo(1 - bias - mantissaBits));
  }

  /** The bit pattern nearest to a lane, ties to even, in a format narrower than {@code double}. */
  public long encode(long lane) {
    long sign = lane < 0 ? signBit() : 0;
    long unsigned = lane & Long.MAX_VALUE;
    double size = Double.longBitsToDouble(unsigned);
    int spare = DOUBLE_MANTISSA_BITS - mantissaBits;
    long magnitude =
        size < powerOfTwo(1 - bias)
            ? (long) Math.rint(size * powerOfTwo(bias + mantissaBits - 1))
            : (roundOff(unsigned, spare) >>> spare) - ((long) (DOUBLE_BIAS - bias) << mantissaBits);
    if (magnitude <= largest()) {
      return magnitude == 0 && specials == Specials.NEGATIVE_ZERO_IS_NAN ? 0 : sign | magnitude;
    }
    if (specials == Specials.NEGATIVE_ZERO_IS_NAN) {
      return signBit();
    }
    if (specials == Specials.NONE) {
      return sign | largest();
    }
    long beyond = sign | (largest() + 1);
    if (specials != Specials.IEEE || !Double.isNaN(size)) {
      return beyond;
    }
    long payload = (unsigned >>> spare) & ((1L << mantissaBits) - 1);
    return beyond | (payload == 0 ? 1L << (mantissaBits - 1) : payload);
  }

  /** Rounds lanes in place, as {@link #encode} and then {@link #decode} would. */
  public void round(long[] lanes, int count) {
    long leastNormal = decode(1L << mantissaBits);
    long greatest = decode(largest());
    int spare = DOUBLE_MANTISSA_BITS - mantissaBits;
    for (int i = 0; i < count; i++) {
      long unsigned = lanes[i] & Long.MAX_VALUE;
      boolean isOrdinary = lanes[i] == 0 || (unsigned >= leastNormal && unsigned <= greatest);
      lanes[i] = isOrdinary ? roundOff(lanes[i], spare) : decode(encode(lanes[i]));
    }
  }

  /** Clears one or more low bits, rounding to nearest and ties to even. */
  public static long roundOff(long bits, int count) {
    return (bits + (1L << (count - 1)) - 1 + ((bits >>> count) & 1)) & (-1L << count);
  }

  private static double powerOfTwo(int exponent) {
    return Double.longBitsToDouble((long) (exponent + DOUBLE_BIAS) << DOUBLE_MANTISSA_BITS);
  }
}
