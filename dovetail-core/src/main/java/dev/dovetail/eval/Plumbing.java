package dev.dovetail.eval;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.attribute.Keys;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;

/** Operations that hand values on, and the layouts that values take on the way. */
final class Plumbing {
  private Plumbing() {}

  static Kernel tuple(Signature signature) {
    Shape shape = signature.instruction().shape();
    requireSameTypes(signature, shape, new TupleShape(signature.operands()));
    return (operands, _) -> conform(new TupleValue(List.of(operands)), shape);
  }

  static Kernel element(Signature signature) {
    int index = Keys.INDEX.of(signature.instruction());
    Shape shape = signature.instruction().shape();
    if (!(signature.operands().getFirst() instanceof TupleShape(List<Shape> elements))) {
      throw signature.fault("takes a tuple");
    }
    requireSameTypes(signature, shape, elements.get(index));
    return (operands, _) -> conform(((TupleValue) operands[0]).elements().get(index), shape);
  }

  static Kernel firstOperand(Signature signature) {
    signature.require(!signature.operands().isEmpty(), "needs an operand");
    Shape shape = signature.instruction().shape();
    requireSameTypes(signature, shape, signature.operands().getFirst());
    return (operands, _) -> conform(operands[0], shape);
  }

  static Kernel copy(Signature signature) {
    if (signature.instruction().shape() instanceof ArrayShape result) {
      return onArrays(signature, Movement.copying(signature, signature.view(0, result.type())));
    }
    return withNewStorage(firstOperand(signature));
  }

  /** Hands a kernel its operands in their declared layouts. */
  static Kernel onArrays(Signature signature, Kernel.OfArrays kernel) {
    return onArrays(signature, (arrays, _) -> kernel.apply(arrays));
  }

  /** The same for a kernel that minds its surroundings. */
  static Kernel onArrays(
      Signature signature, BiFunction<ArrayValue[], Surroundings, Value> kernel) {
    var declared = new ArrayShape[signature.operands().size()];
    Arrays.setAll(declared, signature::operand);
    return (operands, surroundings) -> {
      var arrays = new ArrayValue[declared.length];
      for (int i = 0; i < arrays.length; i++) {
        arrays[i] = conform((ArrayValue) operands[i], declared[i]);
      }
      return kernel.apply(arrays, surroundings);
    };
  }

  /** Copies each array of a kernel's result that is an operand's, a constant's or a repeat. */
  static Kernel withNewStorage(Kernel kernel) {
    return (operands, surroundings) -> {
      Value result = kernel.apply(operands, surroundings);
      Set<MemorySegment> taken = Collections.newSetFromMap(new IdentityHashMap<>(operands.length));
      for (Value operand : operands) {
        operand.leaves().forEach(leaf -> taken.add(leaf.data()));
      }
      return unshared(result, taken);
    };
  }

  private static Value unshared(Value value, Set<MemorySegment> taken) {
    return switch (value) {
      case ArrayValue array ->
          array.data().isReadOnly() || !taken.add(array.data()) ? array.copy() : array;
      case TupleValue(List<Value> elements) ->
          new TupleValue(elements.stream().map(element -> unshared(element, taken)).toList());
    };
  }

  /** The value with exactly this shape, on the same storage wherever the layouts allow. */
  static Value conform(Value value, Shape shape) {
    if (value instanceof ArrayValue array) {
      return conform(array, (ArrayShape) shape);
    }
    List<Value> elements = ((TupleValue) value).elements();
    List<Shape> parts = ((TupleShape) shape).elements();
    var conformed = new Value[parts.size()];
    for (int i = 0; i < conformed.length; i++) {
      conformed[i] = conform(elements.get(i), parts.get(i));
    }
    return new TupleValue(List.of(conformed));
  }

  @SuppressWarnings("ReferenceEquality") // Only a shortcut.
  static ArrayValue conform(ArrayValue array, ArrayShape shape) {
    if (array.shape() == shape) {
      return array;
    }
    if (array.shape().type() != shape.type()) {
      throw new IllegalArgumentException("expected " + shape + ", got " + array.shape());
    }
    return ArrayValue.of(shape, array.withLayoutOf(shape).data());
  }

  /** The verifier compares only dimensions. */
  static void requireSameTypes(Signature signature, Shape expected, Shape found) {
    if (!expected.hasSameDimensions(found) || !types(expected).equals(types(found))) {
      throw signature.fault(
          "expected " + expected.withoutLayout() + ", but found " + found.withoutLayout());
    }
  }

  static List<ElementType> types(Shape shape) {
    return shape.leaves().stream().map(ArrayShape::type).toList();
  }

  /** The storage of each array. */
  static MemorySegment[] storage(List<ArrayValue> arrays) {
    var storage = new MemorySegment[arrays.size()];
    Arrays.setAll(storage, i -> arrays.get(i).data());
    return storage;
  }
}
