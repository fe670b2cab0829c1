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
  record Run(ThunkRef site, double micros, Load load) implements Command {}

  /**
   * Queues work on a stream, and goes on.
   *
   * @param meeting whom it meets; null if nobody, or if its peers are taken to keep pace
   */
  record Issue(ThunkRef site, int stream, double micros, Load load, Event.@Nullable Issue meeting)
      implements Command {}

  /**
   * Queues all of an async call's program, and goes on. Like XLA's host thread, it thereby gives
   * the program's operations their places in queues and meetings before any that follow the call.
   */
  record Spawn(ThunkRef site, List<Command> program) implements Command {}

  /** Holds a stream back until all that is now queued on another has ended. */
  record FenceAfter(ThunkRef site, int stream, int earlierStream) implements Command {}

  /** Has a stream do the waiting of an {@link Await} or an {@link AwaitCarried}. */
  record FenceFor(ThunkRef site, int stream, Command await) implements Command {}

  /** Waits for the oldest work that a site has queued. */
  record Await(ThunkRef start) implements Command {}

  /** Waits for the oldest send or receive that a loop has carried to this done. */
  record AwaitCarried(ThunkRef done) implements Command {}

  /** Waits until no queued communication moves data. What still lacks a peer is not waited for. */
  record Drain() implements Command {}

  /** Forgets all that was measured so far, which only led up to a steady state. */
  record Restart() implements Command {}

  /** So many like iterations of a loop. */
  record Repeat(ThunkRef loop, long count, List<Command> body) implements Command {}
}
