package dev.dovetail.gate.symbolic;

/** The run has met something that it cannot follow. */
final class Unprovable extends RuntimeException {
  private static final long serialVersionUID = 1;

  Unprovable(String reason) {
    super(reason, null, false, false);
  }
}
