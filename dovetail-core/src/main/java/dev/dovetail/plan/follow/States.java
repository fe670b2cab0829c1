package dev.dovetail.plan.follow;

import dev.dovetail.analysis.Loop;
import dev.dovetail.eval.IntArray;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A loop's state as a follower holds it: an array, a {@link Drift}, a list of states for a tuple,
 * or null where it is not known.
 */
final class States {
  private States() {}

  /** A state whose integers are taken to go on changing as they have since an earlier one. */
  static @Nullable Object drifting(
      @Nullable Object state, @Nullable Object earlier, Drift.Horizon horizon) {
    if (state instanceof List<?> now && earlier instanceof List<?> then) {
      return tuple(now.size(), i -> drifting(now.get(i), then.get(i), horizon));
    }
    return state instanceof IntArray now && earlier instanceof IntArray then && Drift.suits(now)
        ? Drift.of(now, now.first() - then.first(), horizon)
        : state;
  }

  /** Whether a pass has moved each part of a state by its stride and no more. */
  static boolean hasDrifted(
      @Nullable Object before, @Nullable Object after, Drift.Horizon horizon) {
    if (before instanceof List<?> then && after instanceof List<?> now) {
      return IntStream.range(0, now.size())
          .allMatch(i -> hasDrifted(then.get(i), now.get(i), horizon));
    }
    if (before instanceof Drift drift && drift.horizon().equals(horizon)) {
      return new Drift(drift.after(1), drift.stride(), horizon).equals(after);
    }
    return Objects.equals(before, after);
  }

  /** The plain state that a drifting one is so many passes later. */
  static @Nullable Object after(@Nullable Object state, long passes, Drift.Horizon horizon) {
    if (state instanceof List<?> elements) {
      return tuple(elements.size(), i -> after(elements.get(i), passes, horizon));
    }
    return state instanceof Drift drift && drift.horizon().equals(horizon)
        ? drift.after(passes)
        : state;
  }

  /** A state with only the arrays that a loop leaves alone. */
  static @Nullable Object invariantPart(@Nullable Object state, Loop loop) {
    return invariantPart(state, loop.instruction().shape(), 0, loop);
  }

  private static @Nullable Object invariantPart(
      @Nullable Object state, Shape shape, int firstLeaf, Loop loop) {
    if (state instanceof List<?> elements && shape instanceof TupleShape(List<Shape> shapes)) {
      @Nullable Object[] kept = new Object[elements.size()];
      int leaf = firstLeaf;
      for (int i = 0; i < kept.length; i++) {
        kept[i] = invariantPart(elements.get(i), shapes.get(i), leaf, loop);
        leaf += shapes.get(i).leafCount();
      }
      return Arrays.asList(kept);
    }
    return state != null && loop.isInvariant(firstLeaf) ? state : null;
  }

  private static List<@Nullable Object> tuple(int size, IntFunction<@Nullable Object> element) {
    @Nullable Object[] elements = new Object[size];
    for (int i = 0; i < size; i++) {
      elements[i] = element.apply(i);
    }
    return Arrays.asList(elements);
  }
}
