package dev.dovetail.eval.scalar;

import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.view.FloatFormat;

/** Changes of type, by value and by bit pattern. */
public final class Casts {
  private static final int DOUBLE_PRECISION_BITS = 53;

  private Casts() {}

  /** Floats round to nearest; to an integer they truncate and saturate, and NaN gives 0. */
  public static LaneOperation convert(Codec from, Codec to) {
    if (from.isFloat() == to.isFloat()) {
      return (a, _, _, out, count) -> {
        System.arraycopy(a, 0, out, 0, count);
        to.fit(out, count);
      };
    }
    if (from.isFloat()) {
      return (a, _, _, out, count) -> {
        for (int i = 0; i < count; i++) {
          out[i] = saturate(Double.longBitsToDouble(a[i]), to);
        }
      };
    }
    boolean roundsTwice = from.type().bits() == Long.SIZE && to.type() != ElementType.F64;
    return (a, _, _, out, count) -> {
      for (int i = 0; i < count; i++) {
        long integer = roundsTwice ? roundToOdd(a[i], from.isSigned()) : a[i];
        out[i] = Double.doubleToRawLongBits(from.toDouble(integer));
      }
      to.fit(out, count);
    };
  }

  /** The same bits as another type of the same width. */
  public static LaneOperation reinterpret(Codec from, Codec to) {
    return (a, _, _, out, count) -> {
      for (int i = 0; i < count; i++) {
        out[i] = to.decode(from.encode(a[i]));
      }
    };
  }

  /** Rounds as a narrower format without subnormal numbers would, and keeps the type. */
  static LaneOperation reducePrecision(Codec codec, int exponentBits, int mantissaBits) {
    FloatFormat format = codec.format();
    int droppedBits = format.mantissaBits() - mantissaBits;
    boolean narrowsRange = exponentBits < format.exponentBits();
    int reach = narrowsRange ? (1 << (exponentBits - 1)) - 1 : 0;
    long infinity = Double.doubleToRawLongBits(Double.POSITIVE_INFINITY);
    return (a, _, _, out, count) -> {
      for (int i = 0; i < count; i++) {
        long sign = a[i] & Long.MIN_VALUE;
        long bits = codec.encode(a[i] ^ sign);
        bits = droppedBits > 0 ? FloatFormat.roundOff(bits, droppedBits) : bits;
        long exponent = (bits >>> format.mantissaBits()) - format.bias();
        if (Double.isNaN(Double.longBitsToDouble(a[i]))) {
          out[i] = a[i];
        } else if (bits > format.largest() || (narrowsRange && exponent > reach)) {
          out[i] = sign | infinity;
        } else {
          out[i] = narrowsRange && exponent <= -reach ? sign : sign | codec.decode(bits);
        }
      }
      codec.fit(out, count);
    };
  }

  private static long saturate(double value, Codec to) {
    int bits = to.type().bits();
    if (to.type() == ElementType.PRED) {
      return value == 0 ? 0 : 1;
    }
    if (to.isSigned()) {
      long lowest = -1L << (bits - 1);
      return Math.clamp((long) value, lowest, ~lowest);
    }
    if (bits < Long.SIZE) {
      return Math.clamp((long) value, 0, (1L << bits) - 1);
    }
    return value >= 0x1p63 ? (long) (value - 0x1p63) | Long.MIN_VALUE : Math.max(0, (long) value);
  }

  /**
   * Cuts an integer to what a double holds, so that a later rounding goes as a direct one would.
   */
  private static long roundToOdd(long integer, boolean signed) {
    long magnitude = signed && integer < 0 ? -integer : integer;
    long lowBits = (1L << (Long.SIZE - DOUBLE_PRECISION_BITS)) - 1;
    if (magnitude >>> DOUBLE_PRECISION_BITS == 0 || (integer & lowBits) == 0) {
      return integer;
    }
    return (integer & ~lowBits) | (lowBits + 1);
  }
}
