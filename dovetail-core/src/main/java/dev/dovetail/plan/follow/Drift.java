package dev.dovetail.plan.follow;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.eval.IntArray;
import dev.dovetail.eval.IntOperations;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * An integer that changes by the same stride in each pass over some iterations of a loop.
 *
 * <p>A pass is evaluated on the bases, so it is a real one. Beside that, each operation says for
 * how many passes its result keeps to a stride of its own, or stays the same. Decisions stay the
 * same for that long, so those passes need not be followed.
 */
record Drift(IntArray base, long stride, Horizon horizon) {
  /** What is known of the passes that follow the one being evaluated. */
  static final class Horizon {
    /** Longer periods cost more to follow than to pass over piece by piece. */
    private static final long LONGEST_PERIOD = 1 << 14;

    /** How many loops that are being evaluated in this way lie around its own. */
    final int depth;

    private final long period;

    /** How many passes, this one included, are sure to go the same way. */
    long passes = Long.MAX_VALUE;

    /** A multiple of the period for which more would. */
    long betterPeriod;

    Horizon(int depth, long period) {
      this.depth = depth;
      this.period = period;
      betterPeriod = period;
    }

    void limit(long most) {
      passes = Math.min(passes, most);
    }

    /** Notes that a value repeats, or keeps a stride, only across so many passes. */
    private void repeatsAfter(long count) {
      long factor = count / gcd(count, betterPeriod / period);
      if (factor <= LONGEST_PERIOD / betterPeriod) {
        betterPeriod *= factor;
      }
    }
  }

  /** A value with a stride, for as long as it stays in its type's range. */
  static Object of(IntArray base, long stride, Horizon horizon) {
    if (stride == 0) {
      return base;
    }
    ElementType type = base.shape().type();
    if (!suits(base)) {
      horizon.limit(1);
      return base;
    }
    int bits = Math.min(Long.SIZE - 1, type.isSignedInteger() ? type.bits() - 1 : type.bits());
    long highest = bits == Long.SIZE - 1 ? Long.MAX_VALUE : (1L << bits) - 1;
    horizon.limit(
        passesUpTo(
            base.first(), stride, stride > 0 ? highest : type.isSignedInteger() ? ~highest : 0));
    return new Drift(base, stride, horizon);
  }

  /** Whether a value is one integer that a long holds as it is. */
  static boolean suits(IntArray value) {
    ElementType type = value.shape().type();
    return value.shape().elementCount() == 1
        && (type.isSignedInteger() || (type.isUnsignedInteger() && value.first() >= 0));
  }

  /** The value in this pass, of which nothing can be said in the next. */
  IntArray settled() {
    horizon.limit(1);
    return base;
  }

  IntArray after(long passes) {
    return base.withOnly(base.first() + passes * stride);
  }

  /** The result of an instruction on arrays and drifts, at least one of them a drift. */
  static Object after(Instruction instruction, IntOperations.Kernel kernel, List<Object> operands) {
    // Only one loop's strides can be followed at once, and the outermost has most to gain.
    Horizon horizon =
        operands.stream()
            .filter(Drift.class::isInstance)
            .map(operand -> ((Drift) operand).horizon)
            .min(Comparator.comparingInt(each -> each.depth))
            .orElseThrow();
    var bases = new IntArray[operands.size()];
    long[] strides = new long[bases.length];
    for (int i = 0; i < bases.length; i++) {
      if (operands.get(i) instanceof Drift drift) {
        bases[i] = drift.horizon.equals(horizon) ? drift.base : drift.settled();
        strides[i] = drift.horizon.equals(horizon) ? drift.stride : 0;
      } else {
        bases[i] = (IntArray) operands.get(i);
      }
    }
    IntArray result = kernel.apply(bases);
    int from = instruction.opcode() == Opcode.SELECT ? 1 : 0;
    try {
      return Arrays.stream(bases).skip(from).allMatch(Drift::suits)
              && result.shape().elementCount() == 1
          ? of(result, stride(instruction, bases, strides, result.first(), horizon), horizon)
          : new Drift(result, 0, horizon).settled();
    } catch (ArithmeticException overflow) {
      return new Drift(result, 0, horizon).settled();
    }
  }

  private static long stride(
      Instruction instruction, IntArray[] bases, long[] strides, long result, Horizon horizon) {
    if (Forwarding.of(instruction).keepsScalar()) {
      return strides[0];
    }
    int last = bases.length - 1;
    long left = bases[0].first();
    long right = bases[last].first();
    boolean byConstant = strides[last] == 0;
    boolean isShift =
        byConstant && right >= 0 && right < Math.min(Long.SIZE - 2, bases[0].shape().type().bits());
    return switch (instruction.opcode()) {
      case CONVERT, BROADCAST -> strides[0];
      case ADD -> Math.addExact(strides[0], strides[1]);
      case SUBTRACT -> Math.subtractExact(strides[0], strides[1]);
      case NEGATE -> Math.negateExact(strides[0]);
      case MULTIPLY ->
          byConstant
              ? Math.multiplyExact(strides[0], right)
              : strides[0] == 0 ? Math.multiplyExact(left, strides[1]) : unknown(horizon);
      case SHIFT_LEFT -> isShift ? Math.multiplyExact(strides[0], 1L << right) : unknown(horizon);
      case SHIFT_RIGHT_LOGICAL, SHIFT_RIGHT_ARITHMETIC -> {
        int bits = bases[0].shape().type().bits();
        if (instruction.opcode() == Opcode.SHIFT_RIGHT_ARITHMETIC && bits < Long.SIZE) {
          // It copies the top bit even of an unsigned value, so the result jumps where that flips.
          keepSign(left - (1L << (bits - 1)), strides[0], horizon);
        }
        yield isShift && left >= 0
            ? quotient(left, strides[0], 1L << right, horizon)
            : unknown(horizon);
      }
      case DIVIDE -> byConstant ? quotient(left, strides[0], right, horizon) : unknown(horizon);
      case REMAINDER -> byConstant ? remainder(left, strides[0], right, horizon) : unknown(horizon);
      case AND, OR, XOR ->
          byConstant || strides[0] == 0
              ? masked(
                  instruction.opcode(),
                  byConstant ? left : right,
                  strides[0] + strides[1],
                  byConstant ? right : left,
                  horizon)
              : unknown(horizon);
      case SELECT -> left != 0 ? strides[1] : strides[2];
      case COMPARE -> {
        keepOrder(bases, strides, horizon);
        yield 0;
      }
      case MINIMUM, MAXIMUM, CLAMP -> {
        keepOrder(bases, strides, horizon);
        yield strides[
            IntStream.range(0, bases.length)
                .filter(i -> bases[i].first() == result)
                .findFirst()
                .orElseThrow()];
      }
      case SIGN, ABS -> {
        keepSign(left, strides[0], horizon);
        yield instruction.opcode() == Opcode.SIGN
            ? 0
            : Math.multiplyExact(strides[0], Long.signum(left));
      }
      default -> unknown(horizon);
    };
  }

  private static long unknown(Horizon horizon) {
    horizon.limit(1);
    return 0;
  }

  private static long quotient(long value, long stride, long divisor, Horizon horizon) {
    if (divisor <= 0) {
      return unknown(horizon);
    }
    if (value < 0) {
      return -quotient(Math.negateExact(value), Math.negateExact(stride), divisor, horizon);
    }
    if (stride % divisor == 0) {
      horizon.limit(stride > 0 ? Long.MAX_VALUE : passesUpTo(value, stride, 0));
      return stride / divisor;
    }
    horizon.repeatsAfter(divisor / gcd(divisor, stride));
    horizon.limit(passesUpTo(value % divisor, stride, stride > 0 ? divisor - 1 : 0));
    return 0;
  }

  private static long remainder(long value, long stride, long divisor, Horizon horizon) {
    return stride - quotient(value, stride, divisor, horizon) * divisor;
  }

  /**
   * A mask sees only the remainder by the next power of two, and keeps or clears the bits above.
   */
  private static long masked(Opcode opcode, long value, long stride, long mask, Horizon horizon) {
    long power = Math.multiplyExact(Math.max(1, Long.highestOneBit(mask < 0 ? ~mask : mask)), 2);
    if (stride % power == 0) {
      return switch (opcode) {
        case AND -> mask < 0 ? stride : 0;
        case OR -> mask < 0 ? 0 : stride;
        default -> mask < 0 ? Math.negateExact(stride) : stride;
      };
    }
    long inRemainder = remainder(Math.floorMod(value, power), stride, power, horizon);
    return opcode == Opcode.AND && mask == power - 1 ? inRemainder : unknown(horizon);
  }

  private static void keepOrder(IntArray[] bases, long[] strides, Horizon horizon) {
    for (int i = 0; i < bases.length; i++) {
      for (int j = 0; j < i; j++) {
        keepSign(
            Math.subtractExact(bases[i].first(), bases[j].first()),
            Math.subtractExact(strides[i], strides[j]),
            horizon);
      }
    }
  }

  private static void keepSign(long value, long stride, Horizon horizon) {
    if (stride != 0 && Long.signum(value) != Long.signum(stride)) {
      horizon.limit(passesUpTo(value, stride, Long.signum(value)));
    }
  }

  /**
   * For how many passes, the first included, a value does not go beyond a bound that lies ahead.
   */
  private static long passesUpTo(long value, long stride, long bound) {
    long further =
        Long.divideUnsigned(
            stride > 0 ? bound - value : value - bound, stride > 0 ? stride : -stride);
    return further < 0 || further == Long.MAX_VALUE ? Long.MAX_VALUE : further + 1;
  }

  private static long gcd(long one, long other) {
    return other == 0 ? Math.absExact(one) : gcd(other, one % other);
  }
}
