package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.Ledger;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Direction;
import dev.dovetail.hlo.attribute.Keys;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What the masks of an attention are made from, which XLA may do far from its scores. */
final class ScoreMasks {
  /** A mask's positions pass through no more kernels and loops than this on their way. */
  private static final int MASK_DISTANCE = 4;

  private static final Set<Direction> ORDERS =
      EnumSet.of(Direction.LT, Direction.LE, Direction.GT, Direction.GE);

  private final long keys;
  private final List<Operation> operations;

  ScoreMasks(Ledger ledger, Scores scores) {
    keys = scores.keys();
    ArrayFlow flow = ledger.flow();
    var found = new HashSet<>(scores.sites());
    int[] level =
        scores.sites().stream().flatMapToInt(site -> Arrays.stream(flow.operands(site))).toArray();
    for (int distance = 0; distance < MASK_DISTANCE; distance++) {
      int[] masks =
          Arrays.stream(level)
              .distinct()
              .filter(array ->
                  flow.shape(array).type() == ElementType.PRED
                      || Collections.frequency(flow.shape(array).dimensions(), keys) > 1)
              .filter(array -> !Sites.kind(ledger, flow.maker(array)).isProduct())
              .toArray();
      Arrays.stream(masks).forEach(array -> found.add(flow.maker(array)));
      level = Arrays.stream(masks).flatMap(array -> Arrays.stream(flow.inputs(array))).toArray();
    }
    operations =
        found.stream().flatMap(site -> Operation.at(ledger.module(), site).stream()).toList();
  }

  /** Whether random bits, which are made by exclusive or, take part. */
  boolean hasDropout() {
    return operations.stream()
        .anyMatch(operation -> operation.opcode() == Opcode.XOR && operation.elements() >= keys);
  }

  /** Whether a mask puts the positions of queries and keys in order, or is a constant square. */
  boolean isCausal() {
    long square = keys * keys;
    return operations.stream()
        .filter(operation ->
            operation.elements() % square == 0
                && operation.instruction().shape() instanceof ArrayShape mask
                && mask.type() == ElementType.PRED)
        .anyMatch(operation ->
            operation.opcode() == Opcode.CONSTANT
                || (operation.opcode() == Opcode.COMPARE
                    && ORDERS.contains(Keys.DIRECTION.of(operation.instruction()))
                    && !operation
                        .operands()
                        .getFirst()
                        .leaves()
                        .getFirst()
                        .type()
                        .isFloatingPoint()));
  }
}
