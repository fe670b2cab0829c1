package dev.dovetail.hlo.shape;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Keys;

/** The shapes of operations that work element by element. */
final class ElementwiseShapes {
  private ElementwiseShapes() {}

  static Shape of(Application use) {
    Opcode opcode = use.opcode();
    use.requireCount(opcode.elementwiseOperandCount());
    // Only these take tuples too.
    if (opcode == Opcode.COPY || opcode == Opcode.CONVERT) {
      return use.operand(0);
    }
    ArrayShape data = use.array(use.count() == 3 ? 1 : 0);
    for (int i = 0; i < use.count(); i++) {
      boolean mayBeScalar = opcode == Opcode.CLAMP || (opcode == Opcode.SELECT && i == 0);
      ArrayShape expected =
          mayBeScalar && use.array(i).rank() == 0 ? ArrayShape.of(data.type()) : data;
      if (opcode == Opcode.SELECT && i == 0) {
        expected = expected.withType(ElementType.PRED);
      } else if (opcode == Opcode.STOCHASTIC_CONVERT) {
        expected = expected.withType(use.array(i).type());
      }
      use.requireOperand(i, expected);
    }
    if (!suits(opcode, data.type())) {
      throw use.fault("does not work on elements of type " + data.type().text());
    }
    return switch (opcode) {
      case COMPARE -> {
        var _ = use.get(Keys.DIRECTION);
        yield data.withType(ElementType.PRED);
      }
      case IS_FINITE -> data.withType(ElementType.PRED);
      case COMPLEX ->
          data.withType(data.type() == ElementType.F64 ? ElementType.C128 : ElementType.C64);
      case ABS, REAL, IMAG ->
          data.type().isComplex()
              ? data.withType(data.type() == ElementType.C128 ? ElementType.F64 : ElementType.F32)
              : data;
      default -> data;
    };
  }

  private static boolean suits(Opcode opcode, ElementType type) {
    return switch (opcode) {
      case AND, OR, XOR, NOT -> !type.isFloatingPoint() && !type.isComplex();
      case CEIL, FLOOR, ROUND_NEAREST_AFZ, ROUND_NEAREST_EVEN, IS_FINITE, REDUCE_PRECISION, ERF ->
          type.isFloatingPoint();
      case SINE,
          COSINE,
          TAN,
          TANH,
          EXPONENTIAL,
          EXPONENTIAL_MINUS_ONE,
          LOG,
          LOG_PLUS_ONE,
          LOGISTIC,
          SQRT,
          RSQRT,
          CBRT ->
          type.isFloatingPoint() || type.isComplex();
      default -> true;
    };
  }
}
