package dev.dovetail.analysis;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import java.math.BigInteger;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;

/**
 * An integer scalar as a constant, plus one array of a computation's input unless the leaf is -1.
 */
record Offset(int leaf, long constant) {
  private static final int MAX_TERMS = 64;

  boolean isConstant() {
    return leaf < 0;
  }

  /** Empty if the value has another form. */
  static Optional<Offset> of(HloModule module, Place place) {
    record Summand(Place place, int sign) {}
    var unread = new ArrayDeque<>(List.of(new Summand(place, 1)));
    int leaf = -1;
    BigInteger constant = BigInteger.ZERO;
    for (int terms = 0; !unread.isEmpty(); terms++) {
      Summand next = unread.remove();
      Place found = next.place.origin(module, Forwarding::keepsScalar);
      Instruction instruction = found.instruction();
      if (terms > MAX_TERMS
          || integerType(found).isEmpty()
          || !integerType(found).equals(integerType(place))) {
        return Optional.empty();
      }
      if (found.isInput() && leaf < 0 && next.sign > 0) {
        leaf = found.leaf();
      } else if (instruction.opcode() == Opcode.ADD || instruction.opcode() == Opcode.SUBTRACT) {
        unread.add(new Summand(found.operand(0, 0), next.sign));
        unread.add(
            new Summand(
                found.operand(1, 0), instruction.opcode() == Opcode.ADD ? next.sign : -next.sign));
      } else {
        String text =
            instruction.opcode() == Opcode.CONSTANT
                ? instruction.literal().replaceAll("[{} ]", "")
                : "";
        if (!text.matches("-?\\d{1,20}")) {
          return Optional.empty();
        }
        constant = constant.add(new BigInteger(text).multiply(BigInteger.valueOf(next.sign)));
      }
    }
    return constant.bitLength() < Long.SIZE
        ? Optional.of(new Offset(leaf, constant.longValue()))
        : Optional.empty();
  }

  /** The type of an array that holds one integer. */
  static Optional<ElementType> integerType(Place place) {
    ArrayShape array = place.instruction().shape().leaves().get(place.leaf());
    return Optional.of(array.type())
        .filter(type ->
            array.elementCount() == 1 && (type.isSignedInteger() || type.isUnsignedInteger()));
  }
}
