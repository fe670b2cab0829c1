package dev.dovetail.eval;

import dev.dovetail.eval.scalar.Codec;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.attribute.SliceOffsets;
import dev.dovetail.util.Units;
import java.util.List;
import java.util.Optional;

/** Slices and updates at a place that is known only at run time. */
final class DynamicSlices {
  private static final String ANNOTATION = "dynamic_slice_config";

  private final Signature signature;
  private final int firstIndex;
  private final View whole;
  private final View part;
  private final boolean isVector;
  private final Optional<SliceOffsets> annotated;

  /** The indices are a scalar for each dimension, or one vector, from some operand on. */
  private DynamicSlices(Signature signature, int firstIndex, View whole, View part) {
    this.signature = signature;
    this.firstIndex = firstIndex;
    this.whole = whole;
    this.part = part;
    isVector =
        signature.operands().size() == firstIndex + 1 && signature.operand(firstIndex).rank() == 1;
    signature.requireOperands(firstIndex + (isVector ? 1 : whole.rank()));
    for (int i = firstIndex; i < signature.operands().size(); i++) {
      signature.requireSizes(
          signature.operand(i), isVector ? View.rowMajor(whole.rank()) : View.rowMajor());
      var _ = Indexing.indexCodec(signature, i);
    }
    annotated = SliceOffsets.of(signature.instruction()).filter(_ -> part.count() > 0);
    if (annotated.isPresent() && !annotated.get().isUnderstood()) {
      throw new Unsupported("this form of " + ANNOTATION + " is not supported");
    }
  }

  static Kernel slice(Signature signature) {
    ArrayShape shape = signature.result();
    View whole = signature.view(0, shape.type());
    View part = whole.corner(View.of(shape).sizes());
    var place = new DynamicSlices(signature, 1, whole, part);
    var copy = new StridedCopy(part, View.of(shape), shape.type());
    return Plumbing.onArrays(
        signature,
        (in, surroundings) -> {
          ArrayValue result = ArrayValue.allocate(shape);
          copy.run(in[0].data(), place.offset(in, surroundings), result.data(), 0);
          return result;
        });
  }

  static Kernel update(Signature signature) {
    ArrayShape shape = signature.result();
    View whole = View.of(shape);
    View update = signature.view(1, shape.type());
    View part = whole.corner(update.sizes());
    var place = new DynamicSlices(signature, 2, whole, part);
    var copyOld = new StridedCopy(signature.view(0, shape.type()), whole, shape.type());
    var copyNew = new StridedCopy(update, part, shape.type());
    return Plumbing.onArrays(
        signature,
        (in, surroundings) -> {
          ArrayValue result = copyOld.toNew(in[0].data(), shape);
          copyNew.run(in[1].data(), 0, result.data(), place.offset(in, surroundings));
          return result;
        });
  }

  /** The element at which the part begins. The annotation wins over the indices, as on a GPU. */
  private long offset(ArrayValue[] operands, Surroundings surroundings) {
    long byIndices = 0;
    long last = 0;
    for (int d = 0; d < whole.rank(); d++) {
      ArrayValue holder = operands[firstIndex + (isVector ? 0 : d)];
      long index = Indexing.index(Codec.of(holder.shape().type()), holder.data(), isVector ? d : 0);
      long room = whole.size(d) - part.size(d);
      byIndices += Math.clamp(index, 0, room) * whole.stride(d);
      last += room * whole.stride(d);
    }
    if (annotated.isEmpty()) {
      return byIndices;
    }
    long iteration = iteration(annotated.get(), surroundings);
    if (!annotated.get().isKnownAt(iteration)) {
      throw signature.fault(
          "has a " + ANNOTATION + " whose table ends before iteration " + iteration);
    }
    long offsetBytes = annotated.get().bytesAt(iteration);
    int widthBytes = Codec.of(signature.result().type()).widthBytes();
    if (offsetBytes % widthBytes != 0) {
      throw signature.fault(
          "has a " + ANNOTATION + " that gives byte " + offsetBytes + ", where no element begins");
    }
    long byAnnotation = Math.clamp(offsetBytes / widthBytes, 0, last);
    if (byAnnotation != byIndices) {
      surroundings
          .stale()
          .add(
              signature.instruction(),
              ANNOTATION,
              iteration,
              "it gives byte "
                  + offsetBytes
                  + (annotated.get().loopIndex().isPresent() ? " in iteration " + iteration : "")
                  + ", but the indices give byte "
                  + byIndices * widthBytes
                  + ". This run ignores the indices, as a GPU does where XLA makes a copy of the"
                  + " slice.");
    }
    return byAnnotation;
  }

  private long iteration(SliceOffsets offsets, Surroundings surroundings) {
    int loop = offsets.loopIndex().orElse(0);
    List<Long> iterations = surroundings.iterations();
    if (loop >= 0 && loop < iterations.size()) {
      return iterations.get(loop);
    }
    if (offsets.moves()) {
      throw signature.fault(
          "has a "
              + ANNOTATION
              + " for loop "
              + loop
              + ", counted outward from 0, but lies in "
              + Units.count(iterations.size(), "loop"));
    }
    return 0;
  }
}
