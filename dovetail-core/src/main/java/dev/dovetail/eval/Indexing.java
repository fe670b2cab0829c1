package dev.dovetail.eval;

import dev.dovetail.eval.scalar.Codec;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.attribute.Key;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.util.Units;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Gather and scatter: windows of an array, at places that another array lists. */
final class Indexing {
  /** What gather and scatter each call the same things. */
  private record Names(
      Key<List<Long>> window,
      Key<List<Long>> dropped,
      Key<List<Long>> indexMap,
      Key<List<Long>> arrayBatch,
      Key<List<Long>> indicesBatch) {}

  private static final Names GATHER =
      new Names(
          Keys.OFFSET_DIMS,
          Keys.COLLAPSED_SLICE_DIMS,
          Keys.START_INDEX_MAP,
          Keys.OPERAND_BATCHING_DIMS,
          Keys.START_INDICES_BATCHING_DIMS);
  private static final Names SCATTER =
      new Names(
          Keys.UPDATE_WINDOW_DIMS,
          Keys.INSERTED_WINDOW_DIMS,
          Keys.SCATTER_DIMS_TO_OPERAND_DIMS,
          Keys.INPUT_BATCHING_DIMS,
          Keys.SCATTER_INDICES_BATCHING_DIMS);

  private Indexing() {}

  static Codec indexCodec(Signature signature, int operand) {
    ElementType type = signature.operand(operand).type();
    signature.require(
        type.isSignedInteger() || type.isUnsignedInteger(),
        "expected integer indices, not " + type.text());
    return Codec.of(type);
  }

  /** An element as an index; an unsigned one too large for a long is the largest. */
  static long index(Codec codec, MemorySegment data, long at) {
    long index = codec.get(data, at);
    return index < 0 && !codec.isSigned() ? Long.MAX_VALUE : index;
  }

  /** A window that would reach outside the operand is moved back inside. */
  static Kernel.OfArrays gather(Signature signature) {
    ArrayShape shape = signature.result();
    View array = signature.view(0, shape.type());
    var places =
        new Places(signature, GATHER, array, 1, View.of(shape), signature.sizes(Keys.SLICE_SIZES));
    var copy =
        new StridedCopy(
            places.window, View.of(shape).select(places.windowDimensions), shape.type());
    View targets = View.of(shape).select(places.listDimensions);
    signature.require(
        places.count == 0 || places.window.count() == 0 || array.count() > 0,
        "cannot gather from an empty array");
    return in -> {
      ArrayValue result = ArrayValue.allocate(shape);
      for (long place = 0; place < places.count; place++) {
        Cancellation.check();
        copy.run(
            in[0].data(),
            places.offset(in[1].data(), place, true),
            result.data(),
            targets.offsetOf(place));
      }
      return result;
    };
  }

  /** Applies the updates in the order listed, and skips a window that would reach outside. */
  static Kernel.OfArrays scatter(Kernels kernels, Signature signature) {
    int arity = signature.operands().size() / 2;
    signature.requireOperands(2 * arity + 1);
    List<ArrayShape> results = signature.results(arity);
    Shape shape = signature.instruction().shape();
    List<ElementType> types = Plumbing.types(shape);
    var combiner = new Combiner(kernels, kernels.callee(signature, Keys.TO_APPLY), types);
    // All the arrays are worked on in the first result's layout.
    View array = View.of(results.getFirst());
    IntFunction<View> updates = i -> signature.view(arity + 1 + i, types.get(i));
    var places = new Places(signature, SCATTER, array, arity, updates.apply(0), null);
    View list = updates.apply(0).select(places.listDimensions, places.windowDimensions).packed();
    StridedCopy[] start =
        StridedCopy.forEach(types, i -> signature.view(i, types.get(i)), _ -> array);
    StridedCopy[] listUpdates =
        StridedCopy.forEach(
            types,
            i -> updates.apply(i).select(places.listDimensions, places.windowDimensions),
            _ -> list);
    StridedCopy[] read =
        StridedCopy.forEach(types, _ -> places.window, _ -> places.window.packed());
    StridedCopy[] write =
        StridedCopy.forEach(types, _ -> places.window.packed(), _ -> places.window);
    boolean isContiguous = places.window.liesLike(places.window.packed());
    long size = places.window.count();
    return in -> {
      var arrays = new ArrayValue[arity];
      Arrays.setAll(
          arrays, i -> start[i].toNew(in[i].data(), results.getFirst().withType(types.get(i))));
      MemorySegment[] targets = Plumbing.storage(List.of(arrays));
      var listed = new MemorySegment[arity];
      Arrays.setAll(listed, i -> listUpdates[i].packed(in[arity + 1 + i].data()));
      var old = new MemorySegment[arity];
      Arrays.setAll(
          old, i -> ArrayValue.storage(isContiguous ? 0 : size * Codec.widthBytes(types.get(i))));
      Combiner.Session session = combiner.open(size);
      for (long place = 0; place < places.count && array.count() > 0; place++) {
        Cancellation.check();
        long offset = places.offset(in[arity].data(), place, false);
        if (offset >= 0 && isContiguous) {
          session.combine(targets, offset, listed, place * size, targets, offset, size);
        } else if (offset >= 0) {
          for (int i = 0; i < arity; i++) {
            read[i].run(targets[i], offset, old[i], 0);
          }
          session.combine(old, 0, listed, place * size, old, 0, size);
          for (int i = 0; i < arity; i++) {
            write[i].run(old[i], 0, targets[i], offset);
          }
        }
      }
      return Plumbing.conform(Value.of(shape, List.of(arrays)), shape);
    };
  }

  /**
   * The windows of an array that a list of indices names. The slices are a gather's result or a
   * scatter's updates.
   */
  private static final class Places {
    /** The dimensions of the slices that run within a window. */
    final int[] windowDimensions;

    /** The dimensions of the slices that run along the list. */
    final int[] listDimensions;

    /** The window at the array's first element. */
    final View window;

    final long count;

    private final Codec codec;
    private final View array;
    private final View vectors;
    private final View batches;
    private final long componentStride;
    private final int[] indexMap;
    private final long[] lastStart;

    /** Without given sizes, a window is as large as the slices say. */
    Places(
        Signature signature,
        Names names,
        View array,
        int indicesOperand,
        View slices,
        long @Nullable [] givenSizes) {
      this.array = array;
      codec = indexCodec(signature, indicesOperand);
      View indices = View.of(signature.operand(indicesOperand));
      long vectorDimension = Keys.INDEX_VECTOR_DIM.of(signature.instruction());
      int[] vector =
          signature.dimensions(
              Keys.INDEX_VECTOR_DIM.name(), List.of(vectorDimension), indices.rank() + 1);
      if (vectorDimension == indices.rank()) {
        indices = indices.times(View.rowMajor(1));
      }
      int[] along = Signature.others(indices.rank(), vector);
      vectors = indices.select(along);
      count = vectors.count();
      componentStride = indices.stride(vector[0]);
      indexMap = signature.dimensions(names.indexMap(), array.rank());
      signature.require(
          indexMap.length == indices.size(vector[0]),
          "needs an entry of " + names.indexMap() + " for each component of an index");

      windowDimensions = signature.dimensions(names.window(), slices.rank());
      listDimensions = Signature.others(slices.rank(), windowDimensions);
      signature.require(
          Arrays.equals(slices.select(listDimensions).sizes(), vectors.sizes()),
          "expected a window for each of "
              + vectors
              + " indices, but found "
              + slices.select(listDimensions));

      int[] arrayBatch = signature.dimensions(names.arrayBatch(), array.rank());
      int[] indicesBatch = signature.dimensions(names.indicesBatch(), indices.rank());
      signature.require(
          Arrays.equals(array.select(arrayBatch).sizes(), indices.select(indicesBatch).sizes()),
          "needs batching dimensions of equal sizes");
      batches = array.select(arrayBatch).broadcast(indices.sizes(), indicesBatch).select(along);

      int[] spanned =
          Signature.others(
              array.rank(), signature.dimensions(names.dropped(), array.rank()), arrayBatch);
      signature.require(
          spanned.length == windowDimensions.length,
          "expected " + Units.count(spanned.length, "dimension") + " in " + names.window());
      long[] sizes = new long[array.rank()];
      Arrays.setAll(sizes, d -> Math.min(1, array.size(d)));
      for (int i = 0; i < spanned.length; i++) {
        sizes[spanned[i]] = slices.size(windowDimensions[i]);
      }
      window = array.corner(givenSizes == null ? sizes : givenSizes).select(spanned);
      lastStart = Arrays.stream(indexMap).mapToLong(d -> array.size(d) - sizes[d]).toArray();
    }

    /** Where one window of the list begins; -1 if it reaches outside and is not to be clamped. */
    long offset(MemorySegment indices, long place, boolean clamps) {
      long vector = vectors.offsetOf(place);
      long offset = batches.offsetOf(place);
      for (int i = 0; i < indexMap.length; i++) {
        long start = index(codec, indices, vector + i * componentStride);
        long inside = Math.clamp(start, 0, lastStart[i]);
        if (inside != start && !clamps) {
          return -1;
        }
        offset += inside * array.stride(indexMap[i]);
      }
      return offset;
    }
  }
}
