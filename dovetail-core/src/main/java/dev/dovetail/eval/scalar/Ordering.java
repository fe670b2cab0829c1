package dev.dovetail.eval.scalar;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Direction;
import dev.dovetail.hlo.attribute.Keys;

/** How elements compare. */
public final class Ordering {
  // The outcomes of a comparison, as positions in a truth table.
  private static final int LESS = 0;
  private static final int EQUAL = 1;
  private static final int GREATER = 2;
  private static final int UNORDERED = 3;

  private Ordering() {}

  /** A number that orders as the lane does in the total order, where -NaN < -0 < +0 < +NaN. */
  public static long key(Codec codec, long lane) {
    return codec.isFloat() ? lane ^ ((lane >> (Long.SIZE - 1)) >>> 1) : lane ^ integerFlip(codec);
  }

  /** The bits to flip so that integers order as signed longs. */
  static long integerFlip(Codec codec) {
    return codec.isSigned() ? 0 : Long.MIN_VALUE;
  }

  static LaneOperation compare(Instruction compare, Codec codec) {
    int truth =
        switch (Keys.DIRECTION.of(compare)) {
          case EQ -> 1 << EQUAL;
          case NE -> 1 << LESS | 1 << GREATER | 1 << UNORDERED;
          case LT -> 1 << LESS;
          case LE -> 1 << LESS | 1 << EQUAL;
          case GT -> 1 << GREATER;
          case GE -> 1 << GREATER | 1 << EQUAL;
        };
    if (codec.isFloat() && !Direction.isTotalOrder(compare)) {
      return (a, b, _, out, count) -> {
        for (int i = 0; i < count; i++) {
          double x = Double.longBitsToDouble(a[i]);
          double y = Double.longBitsToDouble(b[i]);
          out[i] = (truth >> (x < y ? LESS : x > y ? GREATER : x == y ? EQUAL : UNORDERED)) & 1;
        }
      };
    }
    return (a, b, _, out, count) -> {
      for (int i = 0; i < count; i++) {
        long x = key(codec, a[i]);
        long y = key(codec, b[i]);
        out[i] = (truth >> (x < y ? LESS : x > y ? GREATER : EQUAL)) & 1;
      }
    };
  }
}
