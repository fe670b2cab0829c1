package dev.dovetail.result;

import java.util.Locale;

/** What sets the time of some work. */
public enum Bound {
  /** A kernel's arithmetic. */
  ARITHMETIC,
  /** The bytes that a kernel reads and writes. */
  MEMORY,
  /** The time that a collective takes however small it is. */
  LATENCY,
  /** The bytes that a collective sends. */
  BANDWIDTH;

  /** The name in JSON. */
  public String text() {
    return name().toLowerCase(Locale.ROOT);
  }
}
