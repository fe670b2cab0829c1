package dev.dovetail.plan.follow;

import dev.dovetail.plan.Block;
import java.util.List;

/** One thing that a device does. Its itinerary is a list of these. */
public sealed interface Event {
  /** The stream that the block itself is on: the compute stream, or that of an async call. */
  int COMPUTE_STREAM = -1;

  /**
   * Runs a kernel; or a whole loop, call or conditional that does not communicate and is the same
   * on every device. Only timed itineraries have these.
   */
  record Run(Block block, int id) implements Event {}

  /** Marks where a loop, call or conditional begins. Only timed itineraries have these. */
  record Enter(Block block, int id) implements Event {}

  /**
   * Queues an operation.
   *
   * @param execution which execution this is, as far as its windows care; negative if that is
   *     unknown
   */
  record Issue(Operation operation, int stream, long execution, Context context) implements Event {
    /** An issue that is not part of an itinerary. */
    public Issue(Operation operation, int stream, long execution) {
      this(operation, stream, execution, Context.OUTERMOST);
    }

    /** The undecided loops and branches that it lies in, outermost first. */
    public List<Guess> guesses() {
      return context.guesses();
    }

    Issue in(Context other) {
      return new Issue(operation, stream, execution, other);
    }
  }

  /**
   * Queues an async call, whose program runs on the call's stream. The device issues the program's
   * operations before any that follow the call, as if the program stood in its place.
   *
   * @param call the call itself, which communicates nothing, and which an {@link Await} names
   * @param decides whether the program has a loop or a conditional, at which XLA may stop issuing
   *     until the call's stream has caught up
   */
  record Spawn(Issue call, List<Event> program, boolean decides) implements Event {}

  /** Waits for the oldest issue of an operation. */
  record Await(Operation operation) implements Event {}

  /** Waits for the oldest send or receive on a channel that has crossed a loop's boundary. */
  record AwaitCarried(Block block, int id, List<Guess> guesses) implements Event {}

  /**
   * Runs a body so many times, for the loop at an id of a block.
   *
   * @param period 0 if the body is one iteration. Otherwise the body is the repeats that make up so
   *     many iterations of the same loop, numbered as in the first pass.
   */
  record Repeat(Block block, int id, long firstIteration, long count, long period, List<Event> body)
      implements Event {}

  /** A loop whose condition always holds. */
  record Endless(Block block, int id, List<Guess> guesses) implements Event {}
}
