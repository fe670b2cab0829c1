package dev.dovetail.gate.symbolic;

/** What may be taken for granted about who meets whom. */
public enum Premise {
  /**
   * Every operation meets its own like, and each receive the send beside it. So each is a function
   * of its operands, wherever it stands.
   */
  ALL_IN_LOCKSTEP,

  /** So do collectives with groups. Sends, receives and permutes match by their position. */
  GROUPS_IN_LOCKSTEP,

  /**
   * All match by position. A device is then a function from what it receives to what it sends, and
   * equal functions give equal results (Kahn, 1974).
   */
  BY_POSITION,

  /** The same, and no wait may move either, as nothing else shows that there is no new hang. */
  UNKNOWN
}
