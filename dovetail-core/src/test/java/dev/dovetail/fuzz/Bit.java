package dev.dovetail.fuzz;

import java.util.List;

/** A zero or a one, which decides a branch or adds a trip to a loop. */
sealed interface Bit {
  /** One on the devices whose bit is set in the mask. */
  record OfDevice(int mask) implements Bit {}

  /** One when the period divides the loop's counter, which the masked devices read one higher. */
  record OfCounter(int period, int mask) implements Bit {}

  /** One while the counter, which the masked devices read one higher, is below a limit. */
  record Before(int limit, int mask) implements Bit {}

  /** A bit of the hash of a whole register. */
  record OfData(int register) implements Bit {}

  /** The parity of a bit within each group, by an all-reduce. */
  record Vote(Bit ballot, List<List<Integer>> groups) implements Bit {}
}
