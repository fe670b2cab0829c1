package dev.dovetail.eval.scalar;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Key;
import dev.dovetail.hlo.attribute.Keys;
import org.jspecify.annotations.Nullable;

/** The meaning of each elementwise instruction. */
public final class Elementwise {
  private Elementwise() {}

  /**
   * The operation, with its result fitted to the result's type; null if the operands' type has none
   * such. For a select or a clamp, that is the type of the second operand.
   */
  public static @Nullable LaneOperation of(Instruction instruction, Codec operand, Codec result) {
    return switch (instruction.opcode()) {
      case CONVERT, COPY -> Casts.convert(operand, result);
      case COMPARE -> Ordering.compare(instruction, operand);
      case SELECT -> Elementwise::select;
      case CLAMP -> clamp(operand);
      case REDUCE_PRECISION ->
          operand.isFloat()
              ? Casts.reducePrecision(
                  operand,
                  bits(instruction, Keys.EXPONENT_BITS, 1),
                  bits(instruction, Keys.MANTISSA_BITS, 0))
              : null;
      default -> {
        LaneOperation exact = arithmetic(instruction.opcode(), operand);
        yield exact == null
            ? null
            : (a, b, c, out, count) -> {
              exact.apply(a, b, c, out, count);
              result.fit(out, count);
            };
      }
    };
  }

  private static @Nullable LaneOperation arithmetic(Opcode opcode, Codec codec) {
    return codec.isFloat() ? FloatRules.of(opcode) : IntegerRules.of(opcode, codec);
  }

  private static void select(long[] choice, long[] yes, long[] no, long[] out, int count) {
    for (int i = 0; i < count; i++) {
      out[i] = no[i] ^ ((no[i] ^ yes[i]) & -choice[i]);
    }
  }

  private static LaneOperation clamp(Codec codec) {
    if (codec.isFloat()) {
      return (low, x, high, out, count) -> {
        for (int i = 0; i < count; i++) {
          double raised = Math.max(Double.longBitsToDouble(low[i]), Double.longBitsToDouble(x[i]));
          out[i] = Double.doubleToRawLongBits(Math.min(raised, Double.longBitsToDouble(high[i])));
        }
      };
    }
    long flip = Ordering.integerFlip(codec);
    return (low, x, high, out, count) -> {
      for (int i = 0; i < count; i++) {
        out[i] = Math.min(Math.max(low[i] ^ flip, x[i] ^ flip), high[i] ^ flip) ^ flip;
      }
    };
  }

  private static int bits(Instruction instruction, Key<Long> key, int least) {
    if (key.of(instruction) < least) {
      throw new InvalidInputException(
          key.required(instruction).position(), key + " must be " + least + " or more");
    }
    return (int) Math.min(key.of(instruction), Long.SIZE);
  }
}
