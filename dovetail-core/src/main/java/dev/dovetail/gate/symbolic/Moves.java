package dev.dovetail.gate.symbolic;

import dev.dovetail.hlo.ElementType;
import java.util.function.IntBinaryOperator;

/**
 * Operations that move elements without looking at them. Their operators name no type, and a
 * conversion is always written outside them, so the two commute. A view is written inside a
 * reduction across devices.
 *
 * <pre>
 * move(convert(x))  =  convert(move(x))
 * view(reduce(x))   =  reduce(view(x))
 * </pre>
 */
final class Moves {
  /** How many conversions, views and stacks one move looks through, which bounds its cost. */
  private static final int MAX_DEPTH = 16;

  private final Terms terms;
  private final Stacks stacks;
  private final IntBinaryOperator reduce;

  /** Each element in another type. */
  record Conversion(ElementType from, ElementType to) {}

  /** An all-reduce or a reduce-scatter of one array. */
  interface Reduction {
    /** How many stretches its operand has, one for each device: 1 for an all-reduce, 0 if mixed. */
    long stretches();
  }

  /** The function applies a {@link Reduction}, given as its operator, to an array. */
  Moves(Terms terms, IntBinaryOperator reduce) {
    this.reduce = reduce;
    this.terms = terms;
    stacks = new Stacks(terms);
  }

  /** What an operator that only moves elements, such as an all-gather, makes of an array. */
  int apply(int operator, int array) {
    return apply(operator, array, 0);
  }

  /** Some elements of an array that has so many. */
  int view(int array, View view, long elementCount) {
    return view(array, view, elementCount, 0);
  }

  /** The same for a view that is known not to be all of its array as it lies. */
  int view(int array, View view) {
    return view(array, view, -1, 0);
  }

  private int apply(int operator, int array, int depth) {
    return depth < MAX_DEPTH && terms.meaningOf(array) instanceof Conversion
        ? terms.apply(terms.operatorOf(array), apply(operator, terms.operand(array, 0), depth + 1))
        : terms.apply(operator, array);
  }

  private int view(int array, View view, long elementCount, int depth) {
    if (view.isRun() && view.count() == elementCount) {
      return array;
    }
    if (depth == MAX_DEPTH) {
      return terms.of(view, array);
    }
    return switch (terms.meaningOf(array)) {
      case Conversion _ ->
          terms.apply(
              terms.operatorOf(array),
              view(terms.operand(array, 0), view, elementCount, depth + 1));
      case View inner when inner.isFill() ->
          view(terms.operand(array, 0), View.fill(view.count()), 1, depth + 1);
      case Reduction reduction
          when reduction.stretches() > 0 && elementCount > 0 && !view.isFill() ->
          reduce.applyAsInt(
              terms.operatorOf(array),
              view(
                  terms.operand(array, 0),
                  view.repeated(reduction.stretches(), elementCount),
                  reduction.stretches() * elementCount,
                  depth + 1));
      default ->
          stacks
              .source(array, view)
              .map(part -> view(part.array(), part.view(), part.elementCount(), depth + 1))
              .orElseGet(() -> terms.of(view, array));
    };
  }
}
