package dev.dovetail.gate.symbolic;

import dev.dovetail.eval.IntArray;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.util.IntList;
import java.util.BitSet;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Sums in a form that does not show when their parts crossed the network. It holds for real
 * numbers, but not to the last bit.
 *
 * <pre>
 * a + all-reduce(x) + b + all-reduce(y)  =  (a + b) + all-reduce(x + y)
 * a + f(all-reduce(x))                   =  a + all-reduce(f(x))
 * 0 + a = a        a + b = b + a        (a + b) + c = a + (b + c)
 * </pre>
 *
 * <p>There {@code f} widens, moves elements, negates or multiplies by a constant. With widening,
 * the law may only be used from left to right, which no normal form can say. So each run notes
 * where it has used it, and a candidate may only do so where the given module has.
 */
final class Sums {
  /** How many collectives within each other a sum passes, which bounds its cost. */
  private static final int MAX_DEPTH = 4;

  /** The most operations between a collective and the sum that takes its result. */
  private static final int MAX_STEPS = 8;

  private static final int NONE = -1;

  private final Terms terms;
  private final Moves moves;
  private final Addends addends;
  private final int scattered;

  /** Each term {@code widen(x)} whose collective has in truth added in the type of {@code x}. */
  private final BitSet widenedLate = new BitSet();

  /** The terms that a collective has added as they are, by themselves or within a linear term. */
  private final BitSet reduced = new BitSet();

  /** An all-reduce or a reduce-scatter by plain addition, in whatever type its operand has. */
  record Total(Object collective, long stretches) implements Moves.Reduction {}

  private enum Operator {

    /** Of at most one local array and of totals, no two of which have the same collective. */
    SCATTERED
  }

  Sums(Terms terms) {
    this.terms = terms;
    moves = new Moves(terms, this::total);
    addends = new Addends(terms);
    scattered = terms.operator(Operator.SCATTERED);
  }

  /** Whether the laws hold for a type. The narrowest floats saturate, or have no zero. */
  static boolean holdFor(ElementType type) {
    return type.isSignedInteger()
        || type.isUnsignedInteger()
        || (type.isFloatingPoint() && type.bits() >= 16);
  }

  /** Whether some collective of this run adds in a narrower type than it does in another. */
  boolean isNarrowerThan(Sums given) {
    return widenedLate.stream()
        .anyMatch(term -> !given.widenedLate.get(term) || given.reduced.get(term));
  }

  /** What a collective, whose operator is a {@link Total}, makes of an array. */
  int total(int operator, int array) {
    var unvisited = new IntList();
    unvisited.add(array);
    while (!unvisited.isEmpty()) {
      int term = unvisited.removeLast();
      boolean isLinear =
          addends.isSum(term) || terms.operatorOf(term) == scattered || linearOperand(term) != NONE;
      for (int i = 0; isLinear && !reduced.get(term) && i < terms.operandCount(term); i++) {
        unvisited.add(terms.operand(term, i));
      }
      reduced.set(term);
    }
    return terms.apply(operator, array);
  }

  int add(int one, int other) {
    return add(one, other, 0);
  }

  private int add(int one, int other, int depth) {
    // The totals' operands by their operators, and the local part under -1.
    var parts = new TreeMap<Integer, Integer>();
    for (int addend : new int[] {one, other}) {
      for (int part : depth == MAX_DEPTH ? new int[] {addend} : partsOf(addend, depth)) {
        if (depth < MAX_DEPTH && terms.meaningOf(part) instanceof Total) {
          parts.merge(
              terms.operatorOf(part), terms.operand(part, 0), (a, b) -> add(a, b, depth + 1));
        } else {
          parts.merge(-1, part, addends::add);
        }
      }
    }
    var operands = new IntList();
    parts.forEach(
        (operator, part) -> operands.add(operator < 0 ? part : terms.apply(operator, part)));
    return switch (operands.size()) {
      case 0 -> Math.min(one, other);
      case 1 -> operands.get(0);
      default -> terms.apply(scattered, operands.toArray());
    };
  }

  private int[] partsOf(int addend, int depth) {
    if (terms.operatorOf(addend) == scattered) {
      return terms.operands(addend);
    }
    int total = asTotal(addend, depth, MAX_STEPS);
    return total != NONE ? new int[] {total} : isZero(addend) ? new int[0] : new int[] {addend};
  }

  /** A term with its collective outermost, if only linear operations lie between. */
  private int asTotal(int term, int depth, int steps) {
    if (terms.meaningOf(term) instanceof Total) {
      return term;
    }
    int index = steps == 0 ? NONE : linearOperand(term);
    int total = index == NONE ? NONE : asTotal(terms.operand(term, index), depth, steps - 1);
    boolean widens = terms.meaningOf(term) instanceof Moves.Conversion;
    if (total == NONE || !(widens || ((Total) terms.meaningOf(total)).stretches == 1)) {
      return NONE;
    }
    int[] operands = terms.operands(term);
    operands[index] = terms.operand(total, 0);
    int local =
        terms.meaningOf(term) instanceof View view
            ? moves.view(operands[0], view)
            : terms.apply(terms.operatorOf(term), operands);
    if (widens) {
      widenedLate.set(local);
      if (depth == 0) {
        // A collective may yet take this term, and would no longer find it.
        reduced.set(term);
      }
    }
    return terms.apply(terms.operatorOf(total), local);
  }

  /** The index of the operand in which a term is linear, and alike on every device. */
  private int linearOperand(int term) {
    return switch (terms.meaningOf(term)) {
      case View _ -> 0;
      case Moves.Conversion conversion when widens(conversion) -> 0;
      case Operators.Operation operation when operation.sample().opcode() == Opcode.NEGATE -> 0;
      case Operators.Operation operation when operation.sample().opcode() == Opcode.MULTIPLY ->
          isFinite(terms.operand(term, 1)) ? 0 : isFinite(terms.operand(term, 0)) ? 1 : NONE;
      default -> NONE;
    };
  }

  private static boolean widens(Moves.Conversion conversion) {
    return conversion.from().isFloatingPoint()
        && conversion.to().isFloatingPoint()
        && holdFor(conversion.from())
        && conversion.to().bits() > conversion.from().bits();
  }

  private boolean isZero(int array) {
    int unconverted =
        terms.meaningOf(array) instanceof Moves.Conversion ? terms.operand(array, 0) : array;
    return constant(unconverted).filter(IntArray::isZero).isPresent();
  }

  private boolean isFinite(int array) {
    return constant(array).filter(IntArray::isFinite).isPresent();
  }

  /** The small constant whose elements an array holds, in whatever order and however often. */
  private Optional<IntArray> constant(int array) {
    int source = terms.meaningOf(array) instanceof View ? terms.operand(array, 0) : array;
    return switch (terms.meaningOf(source)) {
      case Symbol.Known known -> Optional.of(known.value());
      case Operators.Operation(_, Instruction sample, _)
          when sample.opcode() == Opcode.CONSTANT
              && sample.shape() instanceof ArrayShape shape
              && shape.elementCount() == 1 ->
          Optional.ofNullable(IntArray.of(sample));
      default -> Optional.empty();
    };
  }
}
