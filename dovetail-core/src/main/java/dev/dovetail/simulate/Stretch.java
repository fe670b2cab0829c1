package dev.dovetail.simulate;

import java.util.List;

/**
 * A whole step, or one iteration of a loop. Calls and slowest branches are laid out in place.
 *
 * @param spans within each lane, in the order of time
 * @param memory in the order of time; a loop's own levels are in its iteration
 */
public record Stretch(double micros, List<Span> spans, List<Level> memory) {
  public Stretch {
    spans = List.copyOf(spans);
    memory = List.copyOf(memory);
  }

  /** The same, taking so many times as long, with all in it later by an offset. */
  Stretch moved(double offsetMicros, double factor) {
    return new Stretch(
        micros * factor,
        spans.stream()
            .map(span -> span.moved(offsetMicros + span.beginMicros() * factor, factor))
            .toList(),
        memory.stream()
            .map(level -> new Level(offsetMicros + level.beginMicros * factor, level.liveBytes))
            .toList());
  }

  /** The bytes that are live from a moment on. */
  public record Level(double beginMicros, long liveBytes) {}
}
