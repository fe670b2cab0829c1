package dev.dovetail.gate.symbolic;

import dev.dovetail.eval.IntArray;
import dev.dovetail.hlo.ElementType;
import java.util.OptionalLong;

/** The operators that are not instructions. */
sealed interface Symbol {
  /** One array of one of the module's arguments. */
  record Argument(int number, int leaf) implements Symbol {}

  /** One array of a result that has several. */
  record Part(int leaf) implements Symbol {}

  /** A small integer array that is the same on every device. */
  record Known(ElementType type, IntArray value) implements Symbol {}

  /** One array of a loop's state on any iteration; the depth counts the loops around it. */
  record State(int depth, int number) implements Symbol {}

  /** The number of any iteration of such a loop. */
  record Iteration(int depth) implements Symbol {}

  /** All of a loop from an iteration on: of its first state, its condition and its next state. */
  record Repetition(long firstIteration, OptionalLong notedTrips, int arrays) implements Symbol {}

  /** Those that need nothing besides their operands. */
  enum Mark implements Symbol {
    /** What a buffer holds before its first write, and the context of async work. */
    NOTHING,
    /** Of a selector, and of what each branch gives. */
    CHOICE,
    /** A read that finds another term than its value: of the value, and of what is there. */
    OVERWRITTEN,
    /** What a buffer holds while async work writes it. */
    PENDING,
    /** Of a loop and of a symbol of its state: what that is when the loop ends. */
    LAST,
    /** What a done makes of an array that a loop has carried. */
    LANDED,
    /** Waiting for async work. */
    WAIT,
    /** Communication, between the calls that may communicate before its start and its end. */
    BETWEEN
  }
}
