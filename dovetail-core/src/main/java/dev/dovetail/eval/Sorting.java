package dev.dovetail.eval;

import dev.dovetail.eval.scalar.Codec;
import dev.dovetail.eval.scalar.Ordering;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.attribute.BackendConfig;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.util.Permutations;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Sorts along one dimension. Every sort is stable, whether or not it asks to be. */
final class Sorting {
  /** Whether the element at one index of a row must come before that at another. */
  @FunctionalInterface
  private interface Precedence {
    boolean precedes(int first, int second);
  }

  /** The rows of an array along one dimension. */
  private record Rows(View starts, long stride, Codec codec) {
    static Rows of(ArrayShape shape, int dimension) {
      View view = View.of(shape);
      return new Rows(
          view.select(Signature.others(view.rank(), new int[] {dimension})),
          view.stride(dimension),
          Codec.of(shape.type()));
    }

    void read(ArrayValue array, long row, long[] lanes) {
      long start = starts.offsetOf(row);
      for (int i = 0; i < lanes.length; i++) {
        lanes[i] = codec.get(array.data(), start + i * stride);
      }
    }

    void write(ArrayValue array, long row, long[] lanes, int[] order, long count) {
      long start = starts.offsetOf(row);
      for (int i = 0; i < count; i++) {
        codec.set(array.data(), start + i * stride, lanes[order[i]]);
      }
    }
  }

  private static final long MAX_ROW_ELEMENTS = 1 << 30;

  /** In a backend configuration, which is JSON or an MLIR dictionary. */
  private Sorting() {}

  static Kernel.OfArrays sort(Kernels kernels, Signature signature) {
    int arity = signature.operands().size();
    List<ArrayShape> results = signature.results(arity);
    List<ElementType> compared =
        results.stream().flatMap(result -> Stream.of(result.type(), result.type())).toList();
    LaneProgram comparator =
        LaneCompiler.scalar(
            kernels, kernels.callee(signature, Keys.TO_APPLY), compared, List.of(ElementType.PRED));
    int dimension = signature.dimension(Keys.DIMENSIONS, signature.operand(0).rank());
    var sorter =
        new Sorter(signature, dimension, View.of(signature.operand(0)).size(dimension), results);
    return in ->
        Value.of(
            signature.instruction().shape(),
            sorter.sort(in, lanes -> byComparator(comparator, lanes)));
  }

  /** The extreme elements of the last dimension in the total order, and their indices. */
  static Kernel.OfArrays topK(Signature signature) {
    signature.requireOperands(1);
    List<ArrayShape> results = signature.results(2);
    signature.require(results.getLast().type() == ElementType.S32, "must give s32 indices");
    int dimension = signature.operand(0).rank() - 1;
    var sorter =
        new Sorter(signature, dimension, View.of(results.getFirst()).size(dimension), results);
    Codec codec = Codec.of(signature.operand(0).type());
    boolean largest = Keys.LARGEST.of(signature.instruction());
    LongUnaryOperator key = lane -> Ordering.key(codec, lane) ^ (largest ? -1 : 0);
    return in ->
        Value.of(signature.instruction().shape(), sorter.sort(in, lanes -> byKey(key, lanes[0])));
  }

  /**
   * CUB's radix sort of keys, and of any values with them, along the last dimension. Its order is
   * the total one, but with the zeros equal. The last result is a workspace.
   */
  static Kernel.OfArrays radixSort(
      Signature signature, Function<ArrayShape, ArrayValue> workspaces) {
    int dimension = signature.operand(0).rank() - 1;
    List<ArrayShape> results = signature.results(signature.operands().size() + 1);
    var sorter =
        new Sorter(
            signature,
            dimension,
            View.of(signature.operand(0)).size(dimension),
            results.subList(0, results.size() - 1));
    Codec codec = Codec.of(signature.operand(0).type());
    boolean descending = BackendConfig.sortsDescending(signature.instruction());
    LongUnaryOperator key =
        lane -> Ordering.key(codec, codec.toDouble(lane) == 0 ? 0 : lane) ^ (descending ? -1 : 0);
    return in -> {
      var arrays = new ArrayList<>(sorter.sort(in, lanes -> byKey(key, lanes[0])));
      arrays.add(workspaces.apply(results.getLast()));
      return Value.of(signature.instruction().shape(), arrays);
    };
  }

  private static Precedence byComparator(LaneProgram comparator, long[][] lanes) {
    LaneProgram.Frame frame = comparator.open(1);
    return (first, second) -> {
      for (int i = 0; i < lanes.length; i++) {
        frame.input(2 * i)[0] = lanes[i][first];
        frame.input(2 * i + 1)[0] = lanes[i][second];
      }
      frame.run(1);
      return frame.output(0)[0] != 0;
    };
  }

  private static Precedence byKey(LongUnaryOperator key, long[] lanes) {
    return (first, second) -> key.applyAsLong(lanes[first]) < key.applyAsLong(lanes[second]);
  }

  /**
   * Gives each operand's rows in order, cut to a length. A result beyond those gets the indices.
   */
  private static final class Sorter {
    private final List<ArrayShape> results;
    private final List<Rows> from;
    private final List<Rows> to;
    private final int length;
    private final long kept;

    Sorter(Signature signature, int dimension, long kept, List<ArrayShape> results) {
      this.results = results;
      this.kept = kept;
      View input = View.of(signature.operand(0));
      if (input.size(dimension) > MAX_ROW_ELEMENTS) {
        throw new Unsupported("sorting rows of over 2^30 elements is not supported");
      }
      length = (int) input.size(dimension);
      results.forEach(result -> signature.requireSizes(result, input.along(dimension, 0, kept, 1)));
      for (int i = 0; i < signature.operands().size(); i++) {
        signature.requireSizes(signature.operand(0), signature.view(i, results.get(i).type()));
      }
      from =
          IntStream.range(0, signature.operands().size())
              .mapToObj(i -> Rows.of(signature.operand(i), dimension))
              .toList();
      to = results.stream().map(result -> Rows.of(result, dimension)).toList();
    }

    /** The precedence is made once, over lanes that hold each row of each operand in turn. */
    List<ArrayValue> sort(ArrayValue[] operands, Function<long[][], Precedence> precedenceOver) {
      List<ArrayValue> arrays = results.stream().map(ArrayValue::allocate).toList();
      long[][] lanes = new long[from.size()][length];
      long[] indices = LongStream.range(0, to.size() > from.size() ? length : 0).toArray();
      Precedence precedence = precedenceOver.apply(lanes);
      long rows = length == 0 ? 0 : from.getFirst().starts().count();
      for (long row = 0; row < rows; row++) {
        for (int i = 0; i < lanes.length; i++) {
          from.get(i).read(operands[i], row, lanes[i]);
        }
        int[] order = order(length, precedence);
        for (int i = 0; i < to.size(); i++) {
          to.get(i).write(arrays.get(i), row, i < lanes.length ? lanes[i] : indices, order, kept);
        }
      }
      return arrays;
    }
  }

  /**
   * A merge sort, which unlike the library's accepts a comparison that is not an order, as with
   * NaNs.
   */
  private static int[] order(int length, Precedence precedence) {
    int[] order = Permutations.identity(length);
    int[] merged = new int[length];
    for (int run = 1; run < length; run *= 2) {
      Cancellation.check();
      for (int start = 0; start < length; start += 2 * run) {
        int middle = Math.min(start + run, length);
        int end = Math.min(middle + run, length);
        for (int left = start, right = middle, at = start; at < end; at++) {
          boolean takesRight =
              right < end && (left == middle || precedence.precedes(order[right], order[left]));
          merged[at] = order[takesRight ? right++ : left++];
        }
      }
      int[] spare = order;
      order = merged;
      merged = spare;
    }
    return order;
  }
}
