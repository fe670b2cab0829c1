package dev.dovetail.hlo.attribute;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import java.util.Arrays;

/** What a {@code compare} asks of its first operand against its second. */
public enum Direction {
  EQ,
  NE,
  LT,
  LE,
  GT,
  GE;

  private static final Key<String> TYPE = Key.text("type").orElse("");
  private static final Key<String> ORDER = Key.text("order").orElse("");

  static Direction read(Attribute direction) {
    return Arrays.stream(values())
        .filter(known -> known.name().equals(direction.value()))
        .findFirst()
        .orElseThrow(() ->
            new InvalidInputException(
                direction.position(),
                "expected the direction EQ, NE, LT, LE, GT or GE, but found " + direction.value()));
  }

  /** Whether a comparison orders NaNs and signed zeros too. Current XLA has the second spelling. */
  public static boolean isTotalOrder(Instruction compare) {
    return TYPE.of(compare).equals("TOTALORDER") || ORDER.of(compare).equals("TOTAL");
  }
}
