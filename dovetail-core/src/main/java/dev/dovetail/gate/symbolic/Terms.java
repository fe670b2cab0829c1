package dev.dovetail.gate.symbolic;

import dev.dovetail.util.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Expressions, each stored once and named by a number, so that equal expressions are equal numbers.
 * A term is an operator, which may be any value, applied to earlier terms.
 */
final class Terms {
  private final Map<Object, Integer> operatorIds = new HashMap<>();
  private final List<Object> operators = new ArrayList<>();

  /** Each term's operator and then its operands, from its place in {@link #begins} on. */
  private final IntList words = new IntList();

  private final IntList begins = new IntList();
  private final IntList hashes = new IntList();
  private int[] table = emptyTable(1 << 10);

  Terms() {
    begins.add(0);
  }

  int count() {
    return hashes.size();
  }

  int operator(Object meaning) {
    Integer known = operatorIds.putIfAbsent(meaning, operators.size());
    if (known != null) {
      return known;
    }
    operators.add(meaning);
    return operators.size() - 1;
  }

  int of(Object meaning, int... operands) {
    return apply(operator(meaning), operands);
  }

  int apply(int operator, int... operands) {
    int hash = operator;
    for (int operand : operands) {
      hash = (hash ^ (hash >>> 15)) * 0x9E3779B1 + operand;
    }
    hash = (hash ^ (hash >>> 15)) * 0x9E3779B1;
    int slot = firstSlot(hash);
    for (; table[slot] >= 0; slot = nextSlot(slot)) {
      if (hashes.get(table[slot]) == hash && is(table[slot], operator, operands)) {
        return table[slot];
      }
    }
    table[slot] = count();
    hashes.add(hash);
    words.add(operator);
    for (int operand : operands) {
      words.add(operand);
    }
    begins.add(words.size());
    if (2 * count() > table.length) {
      grow();
    }
    return count() - 1;
  }

  int operatorOf(int term) {
    return words.get(begins.get(term));
  }

  Object meaningOf(int term) {
    return operators.get(operatorOf(term));
  }

  int operandCount(int term) {
    return begins.get(term + 1) - begins.get(term) - 1;
  }

  int operand(int term, int index) {
    return words.get(begins.get(term) + 1 + index);
  }

  int[] operands(int term) {
    int[] operands = new int[operandCount(term)];
    Arrays.setAll(operands, index -> operand(term, index));
    return operands;
  }

  private boolean is(int term, int operator, int[] operands) {
    boolean same = operatorOf(term) == operator && operandCount(term) == operands.length;
    for (int i = 0; same && i < operands.length; i++) {
      same = operand(term, i) == operands[i];
    }
    return same;
  }

  private void grow() {
    table = emptyTable(2 * table.length);
    for (int term = 0; term < count(); term++) {
      int slot = firstSlot(hashes.get(term));
      while (table[slot] >= 0) {
        slot = nextSlot(slot);
      }
      table[slot] = term;
    }
  }

  private int firstSlot(int hash) {
    return hash >>> Integer.numberOfLeadingZeros(table.length - 1);
  }

  private int nextSlot(int slot) {
    return (slot + 1) & (table.length - 1);
  }

  private static int[] emptyTable(int size) {
    int[] slots = new int[size];
    Arrays.fill(slots, -1);
    return slots;
  }
}
