package dev.dovetail.cli;

import dev.dovetail.util.PlainText;
import java.time.Duration;
import java.util.Locale;

/** One line on standard error that shows long work. It is silent unless that is a terminal. */
final class Progress implements AutoCloseable {
  private static final Duration QUIET_AT_FIRST = Duration.ofMillis(400);
  private static final Duration FRAME = Duration.ofMillis(100);
  private static final int BAR_WIDTH = 20;
  private static final String SPINNER = "|/-\\";

  private final Console console;
  private final String label;
  private final int totalSteps;
  private final long beganNanos = System.nanoTime();
  private int stepsBegun;
  private String detail = "";
  private boolean closed;

  private Progress(Console console, String label, int totalSteps) {
    this.console = console;
    this.label = label;
    this.totalSteps = totalSteps;
  }

  /** Work of unknown length. */
  static Progress start(Console console, String label) {
    return start(console, label, 0);
  }

  /** Work of so many steps; 0 if their number is unknown. */
  static Progress start(Console console, String label, int totalSteps) {
    var progress = new Progress(console, label, totalSteps);
    if (console.terminal().showsProgress()) {
      Thread.ofPlatform().daemon().start(progress::animate);
    }
    return progress;
  }

  /** Says that the next step begins. */
  synchronized void step(String description) {
    stepsBegun++;
    detail = description;
  }

  @Override
  public synchronized void close() {
    closed = true;
    console.status("");
  }

  /** Draws the line anew, unless the work has ended; and says whether it did. */
  synchronized boolean draw() {
    if (!closed) {
      Duration elapsed = Duration.ofNanos(System.nanoTime() - beganNanos);
      String line =
          String.format(
              Locale.ROOT, "%s %s %ds  %s", label, gauge(elapsed), elapsed.toSeconds(), detail);
      console.status(PlainText.oneLine(line).stripTrailing());
    }
    return !closed;
  }

  private String gauge(Duration elapsed) {
    if (totalSteps <= 0) {
      return String.valueOf(SPINNER.charAt((int) (elapsed.dividedBy(FRAME) % SPINNER.length())));
    }
    int done = Math.clamp(stepsBegun - 1L, 0, totalSteps);
    int filled = (int) ((long) BAR_WIDTH * done / totalSteps);
    return "["
        + "#".repeat(filled)
        + ".".repeat(BAR_WIDTH - filled)
        + "] "
        + done
        + "/"
        + totalSteps;
  }

  private void animate() {
    try {
      Thread.sleep(QUIET_AT_FIRST);
      while (draw()) {
        Thread.sleep(FRAME);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
