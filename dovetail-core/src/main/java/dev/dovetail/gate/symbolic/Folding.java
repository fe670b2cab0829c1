package dev.dovetail.gate.symbolic;

import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.eval.IntArray;
import dev.dovetail.eval.IntOperations;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.view.ElementOrder;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Works out small integer terms: counters, indices, and what a device's id decides. */
final class Folding {
  private static final int MAX_ELEMENTS = 64;
  private static final int MAX_DEPTH = 8;

  private final Terms terms;
  private final DeviceGrid grid;
  private final Map<Integer, Optional<IntOperations.Kernel>> kernels = new HashMap<>();

  Folding(Terms terms, DeviceGrid grid) {
    this.terms = terms;
    this.grid = grid;
  }

  /** Whether arrays of a shape are worked out. With one dimension at most, no layout matters. */
  static boolean holds(Shape shape) {
    return shape instanceof ArrayShape array
        && array.rank() <= 1
        && !array.type().isFloatingPoint()
        && array.elementCount() <= MAX_ELEMENTS
        && IntArray.holds(array);
  }

  /** The term's value as a term, if its operands have theirs; otherwise the term. */
  int fold(int term) {
    if (!(terms.meaningOf(term) instanceof Operators.Operation operation)
        || !(operation.sample().shape() instanceof ArrayShape shape)
        || !holds(shape)) {
      return term;
    }
    IntArray value =
        apply(
            term,
            operation,
            operand ->
                terms.meaningOf(operand) instanceof Symbol.Known known ? known.value() : null);
    return value == null ? term : terms.of(new Symbol.Known(shape.type(), value));
  }

  /** Whether a predicate is true throughout on a device; empty unless it is a scalar spread out. */
  Optional<Boolean> truthOn(int device, int predicate) {
    boolean spreads =
        switch (terms.meaningOf(predicate)) {
          case Operators.Operation operation -> operation.sample().opcode() == Opcode.BROADCAST;
          case View view -> view.isFill();
          default -> false;
        };
    return Optional.ofNullable(
            valueOn(device, spreads ? terms.operand(predicate, 0) : predicate, 0))
        .filter(value -> value.shape().elementCount() == 1)
        .map(value -> value.first() != 0);
  }

  private @Nullable IntArray valueOn(int device, int term, int depth) {
    return switch (terms.meaningOf(term)) {
      case Symbol.Known known -> known.value();
      case Operators.Operation operation when depth < MAX_DEPTH ->
          switch (operation.sample().opcode()) {
            case PARTITION_ID -> IntArray.scalar(ElementType.U32, grid.partitionOf(device));
            case REPLICA_ID -> IntArray.scalar(ElementType.U32, grid.replicaOf(device));
            default -> apply(term, operation, operand -> valueOn(device, operand, depth + 1));
          };
      default -> null;
    };
  }

  private @Nullable IntArray apply(
      int term, Operators.Operation operation, IntFunction<@Nullable IntArray> valueOf) {
    var inputs = new IntArray[terms.operandCount(term)];
    if (inputs.length != operation.operandShapes().size()) {
      return null;
    }
    for (int i = 0; i < inputs.length; i++) {
      IntArray input = valueOf.apply(terms.operand(term, i));
      if (input == null || !(operation.operandShapes().get(i) instanceof ArrayShape seenAs)) {
        return null;
      }
      inputs[i] = input.withShape(seenAs);
    }
    return kernels
        .computeIfAbsent(terms.operatorOf(term), _ -> kernel(operation))
        .map(kernel -> kernel.apply(inputs))
        .orElse(null);
  }

  /** Kernels count in row-major order, and terms in that of memory. */
  private static Optional<IntOperations.Kernel> kernel(Operators.Operation operation) {
    if (!Stream.concat(Stream.of(operation.sample().shape()), operation.operandShapes().stream())
        .allMatch(shape -> shape instanceof ArrayShape array && ElementOrder.isRowMajor(array))) {
      return Optional.empty();
    }
    return operation.sample().opcode() == Opcode.CONSTANT
        ? Optional.ofNullable(IntArray.of(operation.sample())).map(value -> _ -> value)
        : Optional.ofNullable(IntOperations.of(operation.sample(), operation.operandShapes()));
  }
}
