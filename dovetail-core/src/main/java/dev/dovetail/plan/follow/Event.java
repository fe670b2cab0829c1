package dev.dovetail.plan.follow;

import dev.dovetail.plan.Block;
import java.util.List;

/** One thing that a device does. A trace is a list of these. */
public sealed interface Event {
  /** The stream of work that bypasses the queues. */
  int COMPUTE_STREAM = -1;

  /** Kernels, back to back. */
  record Work(double micros) implements Event {}

  /**
   * Queues an operation.
   *
   * @param execution which execution this is, as far as its windows care; -1 if that is unknown
   * @param guesses the undecided loops and branches that it lies in, outermost first
   */
  record Issue(Operation operation, int stream, long execution, List<Guess> guesses)
      implements Event {}

  /** Waits for the last issue of an operation. */
  record Await(Operation operation) implements Event {}

  /** Waits for the oldest send or receive on a channel that has crossed a loop's boundary. */
  record AwaitCarried(Block block, int id, List<Guess> guesses) implements Event {}

  /** So many like iterations of a loop. */
  record Repeat(long firstIteration, long count, List<Event> body) implements Event {}

  /** A loop whose state no longer changes, although its condition holds. */
  record Endless(Block block, int id, List<Guess> guesses) implements Event {}

  /**
   * One branch, or one sample iteration, of control flow that data decides.
   *
   * @param route the calls, branches and loops by which a device has come to it
   * @param loopDepth how many {@link Repeat}s lie around it
   */
  record Guess(Block block, int id, int choice, Fact decider, String route, int loopDepth) {
    /** The same in each process of a job, although each has a module of its own. */
    public String key() {
      return route + block.step(id).instruction().name() + "#" + choice;
    }
  }
}
