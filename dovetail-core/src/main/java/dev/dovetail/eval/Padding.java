package dev.dovetail.eval;

import dev.dovetail.eval.scalar.Codec;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.attribute.Edges;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;

/** Surrounds and interleaves an array with one value. A negative edge cuts elements off. */
final class Padding {
  private final StridedCopy fill;
  private final StridedCopy place;
  private final long bytes;

  /** Pads an array into a dense view of its {@link #paddedSizes}. */
  Padding(View from, List<Edges> edges, View to, ElementType type) {
    View kept = from;
    View landing = to;
    for (int d = 0; d < from.rank(); d++) {
      long low = edges.get(d).low();
      long step = edges.get(d).interior() + 1;
      long first = Math.max(0, Math.ceilDiv(-low, step));
      long end = Math.min(from.size(d), Math.ceilDiv(to.size(d) - low, step));
      long count = Math.max(0, end - first);
      kept = kept.along(d, first, count, 1);
      landing = landing.along(d, low + first * step, count, step);
    }
    fill = new StridedCopy(View.repeated(to.sizes()), to, type);
    place = new StridedCopy(kept, landing, type);
    bytes = Math.multiplyExact(to.count(), Codec.widthBytes(type));
  }

  static Kernel.OfArrays kernel(Signature signature) {
    ArrayShape shape = signature.result();
    View from = signature.view(0, shape.type());
    signature.requireScalar(1, shape.type());
    List<Edges> edges = Edges.of(signature.instruction());
    signature.require(edges.size() == from.rank(), "needs padding for each dimension");
    signature.requireSizes(shape, View.rowMajor(paddedSizes(from, edges)));
    var padding = new Padding(from, edges, View.of(shape), shape.type());
    return in -> ArrayValue.of(shape, padding.apply(in[0].data(), in[1].data()));
  }

  static long[] paddedSizes(View from, List<Edges> edges) {
    long[] sizes = from.sizes();
    Arrays.setAll(sizes, d -> Math.max(0, edges.get(d).paddedSize(from.size(d))));
    return sizes;
  }

  /** The padded array, in new storage. */
  MemorySegment apply(MemorySegment array, MemorySegment value) {
    MemorySegment padded = ArrayValue.storage(bytes);
    fill.run(value, padded);
    place.run(array, padded);
    return padded;
  }
}
