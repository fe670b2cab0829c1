package dev.dovetail.plan.follow;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.plan.Communication;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Questions about traces. */
public final class Traces {
  private Traces() {}

  /** Every issue in a trace, once however often it repeats. */
  public static Stream<Event.Issue> issues(List<Event> trace) {
    return trace.stream()
        .flatMap(event ->
            event instanceof Event.Repeat repeat
                ? issues(repeat.body())
                : event instanceof Event.Issue issue ? Stream.of(issue) : Stream.empty());
  }

  /** Whether peers could not tell these traces apart, each of which lies in so many guesses. */
  static boolean areInterchangeable(List<List<Event>> traces, int depth) {
    List<List<Object>> views =
        traces.stream().map(trace -> outsideView(trace, depth)).distinct().toList();
    return views.size() == 1;
  }

  private static List<Object> outsideView(List<Event> trace, int depth) {
    var numbers = new HashMap<Operation, Integer>();
    return trace.stream()
        .<Object>map(event ->
            switch (event) {
              case Event.Issue issue
                  when issue.guesses().size() == depth && !issue.operation().hasWindows() -> {
                Communication one = issue.operation().communication().orElseThrow();
                yield List.of(
                    numbers.computeIfAbsent(issue.operation(), _ -> numbers.size()),
                    one.opcode(),
                    issue.operation().signature(),
                    one.peers().groups(),
                    one.peers().pairs(),
                    issue.stream(),
                    issue.operation().transfers(0, 0));
              }
              case Event.Await await -> numbers.getOrDefault(await.operation(), -1);
              default -> event;
            })
        .toList();
  }

  static List<Event> withoutLastGuess(List<Event> trace, List<Event.Guess> outer) {
    return trace.stream()
        .map(event ->
            event instanceof Event.Issue issue
                ? new Event.Issue(issue.operation(), issue.stream(), issue.execution(), outer)
                : event)
        .toList();
  }

  /** A loop's state with only the elements that its body hands on untouched. */
  static @Nullable Object invariantPart(@Nullable Object state, Computation body) {
    if (!(state instanceof List<?> elements) || body.root().opcode() != Opcode.TUPLE) {
      return null;
    }
    @Nullable Object[] kept = new Object[elements.size()];
    for (int i = 0; i < kept.length; i++) {
      int id = body.operandId(body.rootId(), i);
      Instruction element = body.instruction(id);
      boolean untouched =
          element.opcode() == Opcode.GET_TUPLE_ELEMENT
              && body.operandId(id, 0) == body.parameterId(0)
              && element.requiredAttribute("index").asLong() == i;
      kept[i] = untouched ? elements.get(i) : null;
    }
    return Arrays.asList(kept);
  }
}
