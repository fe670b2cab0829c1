package dev.dovetail.result;

import java.util.List;
import java.util.Locale;

/**
 * One reason that a program is not proved safe.
 *
 * @param kind what is wrong
 * @param message the same in a sentence
 * @param sites the devices and instructions involved
 */
public record Finding(Kind kind, String message, List<Site> sites) {
  /** The kinds of finding. More may come. */
  public enum Kind {
    /** Devices wait for one another. */
    WAIT_CYCLE,
    /** A device waits for one that has finished. */
    UNMATCHED,
    /** Peers have different kinds or sizes at one position. */
    MISMATCH,
    /** A send or receive that a loop carries lacks its first start or its last done. */
    UNBALANCED_CARRY,
    /** Data decides whether devices meet. */
    DATA_DEPENDENT,
    /** Collectives on different streams share devices, and may start in either order. */
    OVERLAPPING_RANKS,
    /** The dumps of a job's processes differ. */
    PROCESSES_DIVERGE,
    /** The program is too long to follow. */
    TOO_LONG,
    /** A run was stopped at its time limit. */
    TIMEOUT,
    /** A loop never ends. */
    ENDLESS_LOOP,
    /** A hang depends on which streams XLA picks, which the module does not fix. */
    UNCERTAIN_STREAMS,
    /** Some devices do not come to a collective-permute, which XLA sets up among all. */
    SKIPPED_PERMUTE,
    /**
     * Not all devices come alike to a custom call or an unknown opcode that seems to communicate.
     */
    OPAQUE_COMMUNICATION,
    /** A loop that communicates has a condition that contradicts its stated trip count. */
    WRONG_TRIP_COUNT;

    /** The name in reports. */
    public String text() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * Some devices at one instruction.
   *
   * @param devices their flattened ids, folded into ranges such as {@code 0-3,8}
   * @param instruction its name
   * @param opcode its opcode
   * @param iteration the iteration of the innermost loop, from 0; -1 outside loops
   * @param source the {@code file:line} of the program, or else of the dump
   * @param waitingFor the devices that they wait for, as ranges; empty if they do not wait
   */
  public record Site(
      String devices,
      String instruction,
      String opcode,
      long iteration,
      String source,
      String waitingFor) {}

  /** Copies the list. */
  public Finding {
    sites = List.copyOf(sites);
  }
}
