package dev.dovetail.eval;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import dev.dovetail.eval.scalar.Codec;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.util.Permutations;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;

/** Operations that fold many elements into one, each in an order that only its shapes decide. */
final class Reductions {
  private Reductions() {}

  /**
   * Lays the input out with a row for each reduced index, and folds the rows pairwise. That keeps
   * the rounding error of a long sum small, and makes every step a long flat run.
   */
  static Kernel.OfArrays reduce(Kernels kernels, Signature signature) {
    var fold = new Fold(kernels, signature);
    int rank = signature.operand(0).rank();
    int[] reduced = signature.dimensions(Keys.DIMENSIONS, rank);
    Arrays.sort(reduced);
    int[] kept = Signature.others(rank, reduced);
    View row = View.of(signature.operand(0)).select(kept).packed();
    long rows = View.of(signature.operand(0)).select(reduced).count();
    long width = row.count();
    StridedCopy[] toRows =
        fold.copies(
            i -> fold.input(i).select(reduced, kept),
            i -> fold.input(i).select(reduced, kept).packed());
    StridedCopy[] initials = fold.copies(_ -> View.repeated(width), _ -> View.rowMajor(width));
    Function<MemorySegment[], Value> finish = fold.unpacking(row);
    var levels = new ArrayList<Level>();
    for (long left = rows; left > 1; left = Math.ceilDiv(left, 2)) {
      levels.add(fold.combiner.commutes() ? halves(left, width) : neighbours(fold, left, width));
    }
    return in -> {
      Combiner.Session session = fold.combiner.open(rows * width);
      MemorySegment[] table = fold.each(i -> toRows[i].packed(in[i].data()));
      for (Level level : levels) {
        table = level.fold(session, table);
      }
      MemorySegment[] totals = fold.each(i -> initials[i].packed(in[fold.arity + i].data()));
      session.combine(totals, 0, table, 0, totals, 0, rows == 0 ? 0 : width);
      return finish.apply(totals);
    };
  }

  /** One round that halves the number of rows, rounding up. It may overwrite its table. */
  @FunctionalInterface
  private interface Level {
    MemorySegment[] fold(Combiner.Session session, MemorySegment[] table);
  }

  /** Folds the last rows onto the first, in place. */
  private static Level halves(long rows, long width) {
    return (session, table) -> {
      session.combine(table, 0, table, Math.ceilDiv(rows, 2) * width, table, 0, rows / 2 * width);
      return table;
    };
  }

  /** Folds each row with the next, which keeps their order: an argmax finds the first NaN. */
  private static Level neighbours(Fold fold, long rows, long width) {
    View even = View.rowMajor(rows, width).along(0, 0, Math.ceilDiv(rows, 2), 2);
    View odd = View.rowMajor(rows, width).along(0, 1, rows / 2, 2);
    StridedCopy[] evens = fold.copies(_ -> even, _ -> even.packed());
    StridedCopy[] odds = fold.copies(_ -> odd, _ -> odd.packed());
    return (session, table) -> {
      MemorySegment[] left = fold.each(i -> evens[i].packed(table[i]));
      session.combine(left, 0, fold.each(i -> odds[i].packed(table[i])), 0, left, 0, odd.count());
      return left;
    };
  }

  /** Folds in one tap of the window at a time, at all positions at once. */
  static Kernel.OfArrays reduceWindow(Kernels kernels, Signature signature) {
    var fold = new Fold(kernels, signature);
    var window =
        new Window(signature, fold.input(0), Permutations.identity(signature.operand(0).rank()));
    View positions = window.positions();
    long count = positions.count();
    long taps = count == 0 ? 0 : window.taps().count();
    var paddings = new Padding[fold.arity];
    Arrays.setAll(paddings, i -> window.padding(fold.input(i), fold.types.get(i)));
    StridedCopy[] initials = fold.copies(_ -> View.repeated(count), _ -> View.rowMajor(count));
    StridedCopy[] underTap = fold.copies(_ -> positions, _ -> positions.packed());
    Function<MemorySegment[], Value> finish = fold.unpacking(positions.packed());
    return in -> {
      Combiner.Session session = fold.combiner.open(count);
      MemorySegment[] padded =
          fold.each(i -> paddings[i].apply(in[i].data(), in[fold.arity + i].data()));
      MemorySegment[] totals = fold.each(i -> initials[i].packed(in[fold.arity + i].data()));
      MemorySegment[] next = fold.each(i -> ArrayValue.storage(totals[i].byteSize()));
      for (long tap = 0; tap < taps; tap++) {
        for (int i = 0; i < fold.arity; i++) {
          underTap[i].run(padded[i], window.taps().offsetOf(tap), next[i], 0);
        }
        session.combine(totals, 0, next, 0, totals, 0, count);
      }
      return finish.apply(totals);
    };
  }

  /** Slides the window over the operand's offsets, padded with -1, so padding is never chosen. */
  static Kernel.OfArrays selectAndScatter(Kernels kernels, Signature signature) {
    ArrayShape shape = signature.result();
    ElementType type = shape.type();
    View whole = View.of(shape);
    signature.requireSizes(signature.operand(0), whole);
    signature.requireScalar(2, type);
    var window = new Window(signature, whole, Permutations.identity(whole.rank()));
    signature.requireSizes(signature.operand(1), window.positions());
    View source = signature.view(1, type);
    Codec codec = Codec.of(signature.operand(0).type());
    LaneProgram select =
        LaneCompiler.scalar(
            kernels,
            kernels.callee(signature, Keys.SELECT),
            List.of(codec.type(), codec.type()),
            List.of(ElementType.PRED));
    var scatter = new Combiner(kernels, kernels.callee(signature, Keys.SCATTER), List.of(type));
    Padding padding = window.padding(whole, ElementType.S64);
    var fill = new StridedCopy(View.repeated(whole.sizes()), whole, type);
    long taps = window.taps().count();
    return in -> {
      MemorySegment operand = in[0].withLayoutOf(shape).data();
      MemorySegment offsets =
          padding.apply(
              Sources.counting(whole.count()).data(), MemorySegment.ofArray(new long[] {-1}));
      MemorySegment[] result = {fill.packed(in[2].data())};
      MemorySegment[] updates = {in[1].data()};
      LaneProgram.Frame keepsFirst = select.open(1);
      Combiner.Session session = scatter.open(1);
      for (long position = 0, count = source.count(); position < count; position++) {
        Cancellation.check();
        long start = window.positions().offsetOf(position);
        long chosen = -1;
        for (long tap = 0; tap < taps; tap++) {
          long next = offsets.getAtIndex(JAVA_LONG_UNALIGNED, start + window.taps().offsetOf(tap));
          if (chosen >= 0 && next >= 0) {
            keepsFirst.input(0)[0] = codec.get(operand, chosen);
            keepsFirst.input(1)[0] = codec.get(operand, next);
            keepsFirst.run(1);
            chosen = keepsFirst.output(0)[0] != 0 ? chosen : next;
          } else {
            chosen = Math.max(chosen, next);
          }
        }
        if (chosen >= 0) {
          session.combine(result, chosen, updates, source.offsetOf(position), result, chosen, 1);
        }
      }
      return ArrayValue.of(shape, result[0]);
    };
  }

  /** The arrays that are reduced together: all inputs, then an initial value for each. */
  private static final class Fold {
    final int arity;
    final List<ElementType> types;
    final Combiner combiner;
    private final Signature signature;

    Fold(Kernels kernels, Signature signature) {
      this.signature = signature;
      arity = Math.max(1, signature.operands().size() / 2);
      signature.requireOperands(2 * arity);
      types = signature.results(arity).stream().map(ArrayShape::type).toList();
      for (int i = 0; i < arity; i++) {
        signature.requireSizes(signature.operand(i), input(0));
        signature.requireScalar(arity + i, types.get(i));
      }
      combiner = new Combiner(kernels, kernels.callee(signature, Keys.TO_APPLY), types);
    }

    View input(int index) {
      return signature.view(index, types.get(index));
    }

    StridedCopy[] copies(IntFunction<View> from, IntFunction<View> to) {
      return StridedCopy.forEach(types, from, to);
    }

    MemorySegment[] each(IntFunction<MemorySegment> storage) {
      var all = new MemorySegment[arity];
      Arrays.setAll(all, storage);
      return all;
    }

    /** What makes the instruction's result from totals that lie as in a view. */
    Function<MemorySegment[], Value> unpacking(View packed) {
      List<ArrayShape> results = signature.results(arity);
      StridedCopy[] copies = copies(_ -> packed, i -> View.of(results.get(i)));
      return totals -> {
        var arrays = new ArrayValue[arity];
        Arrays.setAll(arrays, i -> copies[i].toNew(totals[i], results.get(i)));
        return Value.of(signature.instruction().shape(), List.of(arrays));
      };
    }
  }
}
