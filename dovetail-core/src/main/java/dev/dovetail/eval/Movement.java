package dev.dovetail.eval;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.SliceAxis;
import java.util.List;

/** Operations that rearrange elements without reading them. */
final class Movement {
  private Movement() {}

  /** The kernel whose result is a view of its first operand. */
  static Kernel.OfArrays copying(Signature signature, View from) {
    ArrayShape shape = signature.result();
    var copy = new StridedCopy(from, View.of(shape), shape.type());
    return in -> copy.toNew(in[0].data(), shape);
  }

  private static View source(Signature signature) {
    return signature.view(0, signature.result().type());
  }

  static Kernel.OfArrays bitcast(Signature signature) {
    ArrayShape shape = signature.result();
    requireSameBytes(signature);
    return in -> ArrayValue.of(shape, in[0].data());
  }

  static Kernel.OfArrays bitcastConvert(Signature signature) {
    ArrayShape shape = signature.result();
    ElementType from = signature.operand(0).type();
    if (from.bits() == shape.type().bits()) {
      return Mapping.elementwise(signature);
    }
    if (Math.min(from.bits(), shape.type().bits()) < Byte.SIZE) {
      throw new Unsupported(
          "bitcast-convert from "
              + from.text()
              + " to "
              + shape.type().text()
              + " is not supported");
    }
    return throughRowMajor(signature);
  }

  static Kernel.OfArrays reshape(Signature signature) {
    var _ = source(signature);
    return throughRowMajor(signature);
  }

  /** The same bytes in row-major order under another shape. */
  private static Kernel.OfArrays throughRowMajor(Signature signature) {
    requireSameBytes(signature);
    ArrayShape shape = signature.result();
    View from = View.of(signature.operand(0));
    View to = View.of(shape);
    var pack = new StridedCopy(from, from.packed(), signature.operand(0).type());
    if (to.liesLike(to.packed())) {
      return in -> pack.toNew(in[0].data(), shape);
    }
    var unpack = new StridedCopy(to.packed(), to, shape.type());
    return in -> unpack.toNew(pack.packedOrSame(in[0].data()), shape);
  }

  private static void requireSameBytes(Signature signature) {
    signature.require(
        ArrayValue.storageBytes(signature.operand(0))
            == ArrayValue.storageBytes(signature.result()),
        "cannot make " + signature.result() + " of " + signature.operand(0));
  }

  static Kernel.OfArrays broadcast(Signature signature) {
    View result = View.of(signature.result());
    int[] places = signature.dimensions(Keys.DIMENSIONS, result.rank());
    signature.requireSizes(signature.operand(0), result.select(places));
    return copying(signature, source(signature).broadcast(result.sizes(), places));
  }

  static Kernel.OfArrays transpose(Signature signature) {
    View from = source(signature);
    int[] order = signature.dimensions(Keys.DIMENSIONS, from.rank());
    signature.require(order.length == from.rank(), "must list every dimension");
    return copying(signature, from.select(order));
  }

  static Kernel.OfArrays reverse(Signature signature) {
    View from = source(signature);
    for (int dimension : signature.dimensions(Keys.DIMENSIONS, from.rank())) {
      from = from.reversed(dimension);
    }
    return copying(signature, from);
  }

  static Kernel.OfArrays slice(Signature signature) {
    View from = source(signature);
    List<SliceAxis> bounds = SliceAxis.of(signature.instruction());
    signature.require(bounds.size() == from.rank(), "needs bounds for each dimension");
    for (int d = 0; d < bounds.size(); d++) {
      SliceAxis axis = bounds.get(d);
      from = from.along(d, axis.start(), axis.size(), axis.stride());
    }
    return copying(signature, from);
  }

  static Kernel.OfArrays concatenate(Signature signature) {
    ArrayShape shape = signature.result();
    View whole = View.of(shape);
    int dimension = signature.dimension(Keys.DIMENSIONS, whole.rank());
    var copies = new StridedCopy[signature.operands().size()];
    long start = 0;
    for (int i = 0; i < copies.length; i++) {
      View part = signature.view(i, shape.type());
      copies[i] =
          new StridedCopy(
              part, whole.along(dimension, start, part.size(dimension), 1), shape.type());
      start += part.size(dimension);
    }
    return in -> {
      ArrayValue result = ArrayValue.allocate(shape);
      for (int i = 0; i < copies.length; i++) {
        copies[i].run(in[i].data(), result.data());
      }
      return result;
    };
  }
}
