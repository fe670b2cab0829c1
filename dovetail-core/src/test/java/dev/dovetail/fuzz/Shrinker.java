package dev.dovetail.fuzz;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Makes a failing program smaller for as long as it fails. */
final class Shrinker {
  private Shrinker() {}

  static Program shrink(Program program, Predicate<Program> fails) {
    Program smallest = program;
    for (Optional<Program> next = Optional.of(program); next.isPresent(); ) {
      smallest = next.get();
      next = smaller(smallest.main()).map(smallest::withMain).filter(fails).findFirst();
    }
    return smallest;
  }

  /** Each list that has one statement less, or one simpler. */
  private static Stream<List<Statement>> smaller(List<Statement> statements) {
    return IntStream.range(0, statements.size())
        .boxed()
        .flatMap(at ->
            replacements(statements.get(at))
                .map(replacement -> {
                  var changed = new ArrayList<>(statements);
                  changed.remove((int) at);
                  changed.addAll(at, replacement);
                  return changed;
                }));
  }

  private static Stream<List<Statement>> replacements(Statement statement) {
    List<List<Statement>> bodies = statement.bodies();
    Stream<Statement> withSmallerBody =
        IntStream.range(0, bodies.size())
            .boxed()
            .flatMap(at ->
                smaller(bodies.get(at))
                    .map(body -> {
                      var changed = new ArrayList<>(bodies);
                      changed.set(at, body);
                      return statement.withBodies(changed);
                    }));
    return Stream.of(
            Stream.of(List.<Statement>of()),
            bodies.stream(),
            Stream.concat(simpler(statement), withSmallerBody).map(List::of))
        .flatMap(Function.identity());
  }

  private static Stream<Statement> simpler(Statement statement) {
    return switch (statement) {
      case Statement.Loop loop when loop.carried().isPresent() ->
          Stream.of(
              new Statement.Loop(
                  loop.trips(), loop.extraTrip(), loop.counting(), Optional.empty(), loop.body()));
      case Statement.Loop loop when loop.trips() > 1 ->
          Stream.of(loop.withTrips(loop.trips() / 2), loop.withTrips(loop.trips() - 1));
      case Statement.Exchange one when one.accumulates() ->
          Stream.of(
              new Statement.Exchange(one.operation(), one.to(), one.from(), false, one.launch()));
      default -> Stream.empty();
    };
  }
}
