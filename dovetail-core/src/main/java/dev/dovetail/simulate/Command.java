package dev.dovetail.simulate;

import dev.dovetail.model.Load;
import dev.dovetail.plan.follow.Event;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One thing that the {@link Simulator} has a device do, with its price. */
sealed interface Command {
  /** In place of a stream's index: the stream that issues the command, past the queues. */
  int OWN_STREAM = -1;

  /** Runs a kernel, or a whole loop or call that was simulated by itself, and waits for it. */
  record Run(Site site, double micros, Load load) implements Command {}

  /**
   * Queues work on a stream, and goes on.
   *
   * @param meeting whom it meets; null if nobody, or if its peers are taken to keep pace
   */
  record Issue(Site site, int stream, double micros, Load load, Event.@Nullable Issue meeting)
      implements Command {}

  /** Queues a program, which has a stream to itself from its first command to its last. */
  record Spawn(Site site, int stream, List<Command> program) implements Command {}

  /** Waits for the oldest work that a site has queued. */
  record Await(Site start) implements Command {}

  /** Waits for the oldest send or receive that a loop has carried to this done. */
  record AwaitCarried(Site done) implements Command {}

  /** Waits until no queued communication moves data. What still lacks a peer is not waited for. */
  record Drain() implements Command {}

  /** Forgets all that was measured so far, which only led up to a steady state. */
  record Restart() implements Command {}

  /** So many like iterations of a loop. */
  record Repeat(Site loop, long count, List<Command> body) implements Command {}
}
