package dev.dovetail.plan.follow;

import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Thunk;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Questions about lists of events. */
public final class Events {
  private Events() {}

  /** Every issue among some events, async calls included, once however often it repeats. */
  public static Stream<Event.Issue> issues(List<Event> events) {
    return events.stream()
        .flatMap(event ->
            switch (event) {
              case Event.Repeat repeat -> issues(repeat.body());
              case Event.Spawn spawn ->
                  Stream.concat(Stream.of(spawn.call()), issues(spawn.program()));
              case Event.Issue issue -> Stream.of(issue);
              default -> Stream.empty();
            });
  }

  /**
   * One list that stands for all the guessed branches of a conditional, if peers could not tell
   * them apart.
   */
  static Optional<List<Event>> asOne(List<List<Event>> branches, Context outer) {
    int depth = outer.guesses().size() + 1;
    if (branches.stream().map(branch -> outsideView(branch, depth)).distinct().count() > 1) {
      return Optional.empty();
    }
    List<Event> first = branches.getFirst();
    return Optional.of(
        IntStream.range(0, first.size())
            .mapToObj(i ->
                first.get(i) instanceof Event.Issue
                    ? merged(
                        branches.stream().map(branch -> (Event.Issue) branch.get(i)).toList(),
                        outer)
                    : first.get(i))
            .toList());
  }

  private static Event.Issue merged(List<Event.Issue> alike, Context outer) {
    Event.Issue first = alike.getFirst();
    Agreement onBranch = first.guesses().getLast().decider().agreement();
    return first.in(
        new Context(
            first.context().route(),
            outer.guesses(),
            alike.stream()
                .flatMap(issue ->
                    Stream.concat(
                        Stream.of(issue.operation()), issue.context().substitutes().stream()))
                .filter(operation -> !operation.equals(first.operation()))
                .distinct()
                .toList(),
            alike.stream().anyMatch(issue -> issue.context().mayPart())
                || !onBranch.covers(first.operation().communication().orElseThrow().peers())));
  }

  private static List<Object> outsideView(List<Event> events, int depth) {
    var numbers = new HashMap<Operation, Integer>();
    return events.stream()
        .<Object>map(event ->
            switch (event) {
              case Event.Issue issue
                  when issue.guesses().size() == depth && isSelfContained(issue.operation()) -> {
                Communication one = issue.operation().communication().orElseThrow();
                yield List.of(
                    numbers.computeIfAbsent(issue.operation(), _ -> numbers.size()),
                    one.opcode(),
                    issue.operation().signature(),
                    one.peers().groups(),
                    one.peers().pairs(),
                    one.isSmallKernel(),
                    issue.stream(),
                    issue.operation().transfers(0, 0));
              }
              case Event.Await await -> numbers.getOrDefault(await.operation(), -1);
              default -> event;
            })
        .toList();
  }

  /** Whether it communicates, and nothing outside its block counts it or waits for it. */
  private static boolean isSelfContained(Operation operation) {
    return operation.communication().isPresent()
        && !operation.hasWindows()
        && !(operation.block().thunk(operation.id()) instanceof Thunk.Start start
            && start.doneId() < 0);
  }
}
