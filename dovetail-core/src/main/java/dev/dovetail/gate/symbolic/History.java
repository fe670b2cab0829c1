package dev.dovetail.gate.symbolic;

/** The sequences that a device adds to. Each is a term in a buffer of its own. */
enum History {
  EFFECTS,
  /** The last custom call that may communicate. */
  OPAQUE_CALLS,
  SENT,
  RECEIVED,
  GROUPS_MET,
  ISSUES_AND_WAITS;

  static final int COUNT = values().length;

  @SuppressWarnings("EnumOrdinal") // The first buffers are these.
  int buffer() {
    return ordinal();
  }
}
