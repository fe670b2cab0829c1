package dev.dovetail.gate.symbolic;

import java.util.Arrays;

/**
 * Sums of arrays that show neither the order nor the grouping of their addends.
 *
 * <p>A sum is a tree of terms that branches on the highest bit in which its addends' numbers differ
 * (a Patricia tree), so equal sums are one term, and one more addend costs the tree's depth.
 */
final class Addends {
  private static final int MAX_STEPS = 10_000_000;

  private final Terms terms;
  private final int branch;
  private int steps;

  /** One addend, two or more times. */
  private record Times(long count) {}

  private enum Node {
    /** Of the addends that lack a bit, and of those that have it. */
    BRANCH
  }

  Addends(Terms terms) {
    this.terms = terms;
    branch = terms.operator(Node.BRANCH);
  }

  /** Whether a term is the sum of its operands, or a multiple of its one. */
  boolean isSum(int term) {
    return terms.operatorOf(term) == branch || terms.meaningOf(term) instanceof Times;
  }

  int add(int one, int other) {
    if (++steps > MAX_STEPS) {
      throw new Unprovable("its sums have too many addends");
    }
    int oneBit = branchingBit(one);
    int otherBit = branchingBit(other);
    if (oneBit < otherBit) {
      return add(other, one);
    }
    int apart = Integer.highestOneBit(lowest(one) ^ lowest(other));
    if (apart > oneBit) {
      return lowest(one) < lowest(other)
          ? terms.apply(branch, one, other)
          : terms.apply(branch, other, one);
    }
    if (oneBit == 0) {
      long count = count(one) + count(other);
      if (count < 0) {
        throw new Unprovable("a sum holds one addend too often");
      }
      return terms.of(new Times(count), lowest(one));
    }
    int[] halves = terms.operands(one);
    if (oneBit == otherBit) {
      Arrays.setAll(halves, half -> add(halves[half], terms.operand(other, half)));
    } else {
      int half = (lowest(other) & oneBit) == 0 ? 0 : 1;
      halves[half] = add(halves[half], other);
    }
    return terms.apply(branch, halves);
  }

  /** 0 for a single addend or its multiple. */
  private int branchingBit(int sum) {
    return terms.operatorOf(sum) == branch
        ? Integer.highestOneBit(lowest(terms.operand(sum, 0)) ^ lowest(terms.operand(sum, 1)))
        : 0;
  }

  private int lowest(int sum) {
    int term = sum;
    while (isSum(term)) {
      term = terms.operand(term, 0);
    }
    return term;
  }

  private long count(int leaf) {
    return terms.meaningOf(leaf) instanceof Times(long count) ? count : 1;
  }
}
