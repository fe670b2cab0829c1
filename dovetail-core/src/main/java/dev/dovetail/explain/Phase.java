package dev.dovetail.explain;

import java.util.Locale;

/** The part of a training step that some work belongs to. */
public enum Phase {
  FORWARD,
  BACKWARD,
  /** Forward work that the backward pass does again. */
  RECOMPUTED,
  /** Outside the gradient, as the optimizer is. A step that takes no gradient is all forward. */
  UPDATE;

  public String text() {
    return name().toLowerCase(Locale.ROOT);
  }
}
