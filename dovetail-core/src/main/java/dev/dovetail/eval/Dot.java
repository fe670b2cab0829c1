package dev.dovetail.eval;

import dev.dovetail.eval.scalar.Codec;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.util.Permutations;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A general product: both operands are packed as matrices, and multiplied. Immutable. */
final class Dot {
  /**
   * One operand.
   *
   * @param type its elements' type
   * @param batch its batch dimensions
   * @param free the dimensions that the result keeps
   * @param contracted the dimensions that are summed over
   */
  record Factor(ElementType type, View batch, View free, View contracted) {
    static Factor of(Signature signature, int operand, List<Long> batch, List<Long> contracting) {
      View view = View.of(signature.operand(operand));
      int[] listed =
          signature.dimensions(
              "its batch and contracting dimensions",
              Stream.concat(batch.stream(), contracting.stream()).toList(),
              view.rank());
      return new Factor(
          signature.operand(operand).type(),
          view.select(Arrays.copyOf(listed, batch.size())),
          view.select(Signature.others(view.rank(), listed)),
          view.select(Arrays.copyOfRange(listed, batch.size(), listed.length)));
    }
  }

  /** Rows shorter than this vectorise badly, so the transposed product is tried. */
  private static final int SHORT_ROW = 64;

  private final boolean swaps;
  private final Factor left;
  private final Factor right;
  private final StridedCopy packLeft;
  private final StridedCopy packRight;
  private final StridedCopy unpack;
  private final MatrixProduct product;
  private final Codec resultCodec;

  /** The result is dense, and its view has the batch dimensions, then each operand's free ones. */
  Dot(Signature signature, Factor first, Factor second, View result, ElementType resultType) {
    signature.require(
        Arrays.equals(first.batch().sizes(), second.batch().sizes())
            && Arrays.equals(first.contracted().sizes(), second.contracted().sizes()),
        "needs batch and contracting dimensions of equal sizes in both operands");
    swaps = second.free().count() < Math.min(SHORT_ROW, first.free().count());
    left = swaps ? second : first;
    right = swaps ? first : second;
    View leftMatrix = left.batch().times(left.free()).times(left.contracted());
    View rightMatrix = right.batch().times(right.contracted()).times(right.free());
    packLeft = new StridedCopy(leftMatrix, leftMatrix.packed(), left.type());
    packRight = new StridedCopy(rightMatrix, rightMatrix.packed(), right.type());
    product =
        new MatrixProduct(
            left.batch().count(),
            left.free().count(),
            left.contracted().count(),
            right.free().count());
    int batchEnd = left.batch().rank();
    int leftEnd = batchEnd + left.free().rank();
    int[] leftFree = IntStream.range(batchEnd, leftEnd).toArray();
    int[] rightFree = IntStream.range(leftEnd, leftEnd + right.free().rank()).toArray();
    View products = left.batch().times(left.free()).times(right.free()).packed();
    unpack =
        new StridedCopy(
            swaps
                ? products.select(Permutations.identity(batchEnd), rightFree, leftFree)
                : products,
            result,
            resultType);
    resultCodec = Codec.of(resultType);
  }

  static Kernel.OfArrays kernel(Signature signature) {
    signature.requireOperands(2);
    Instruction dot = signature.instruction();
    ArrayShape shape = signature.result();
    var product =
        new Dot(
            signature,
            Factor.of(signature, 0, Keys.LHS_BATCH_DIMS.of(dot), Keys.LHS_CONTRACTING_DIMS.of(dot)),
            Factor.of(signature, 1, Keys.RHS_BATCH_DIMS.of(dot), Keys.RHS_CONTRACTING_DIMS.of(dot)),
            View.of(shape),
            shape.type());
    return in -> ArrayValue.of(shape, product.apply(in[0].data(), in[1].data()));
  }

  /** The product, in new storage. */
  MemorySegment apply(MemorySegment first, MemorySegment second) {
    ArrayValue a = summable(left.type(), packLeft.packedOrSame(swaps ? second : first));
    ArrayValue b = summable(right.type(), packRight.packedOrSame(swaps ? first : second));
    return unpack.packedOrSame(
        product.apply(
            Codec.of(a.shape().type()),
            a.data(),
            Codec.of(b.shape().type()),
            b.data(),
            resultCodec));
  }

  /** An operand takes the result's type if only one of them is a float. */
  private ArrayValue summable(ElementType type, MemorySegment data) {
    ArrayValue flat =
        ArrayValue.of(ArrayShape.of(type, data.byteSize() / Codec.widthBytes(type)), data);
    return Codec.of(type).isFloat() == resultCodec.isFloat()
        ? flat
        : Conversions.convert(flat, resultCodec.type());
  }
}
