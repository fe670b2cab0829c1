package dev.dovetail.plan.follow;

import java.util.List;
import java.util.stream.Stream;

/**
 * How a device comes to an operation.
 *
 * @param guesses the undecided loops and branches on the route, outermost first
 * @param substitutes what may take the operation's place, where data chooses among branches that
 *     peers cannot tell apart
 * @param mayPart whether devices that meet may choose differently among those
 */
public record Context(
    CallPath route, List<Guess> guesses, List<Operation> substitutes, boolean mayPart) {
  static final Context OUTERMOST = new Context(new CallPath(0), List.of());

  Context(CallPath route, List<Guess> guesses) {
    this(route, guesses, List.of(), false);
  }

  Context along(CallPath other) {
    return new Context(other, guesses);
  }

  Context under(Guess guess) {
    return new Context(guess.route(), Stream.concat(guesses.stream(), Stream.of(guess)).toList());
  }
}
