package dev.dovetail.fuzz;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Damages a program's text at random, as a faulty pass might. Many mutants are invalid and some are
 * harmless; the gate must accept no others.
 */
final class Mutator {
  private static final Pattern INSTRUCTION =
      Pattern.compile("  (?:ROOT )?(\\S+) = (.*?) [a-z][a-z-]*\\((.*?)\\).*");

  /** A number that is no part of a name, a type or a shape. */
  private static final Pattern NUMBER = Pattern.compile("(?<![\\w.\\[])\\d{1,6}(?![\\d\\]])");

  private static final List<List<String>> LOOKALIKES =
      List.of(
          List.of(" add(", " subtract("),
          List.of(" subtract(", " add("),
          List.of("direction=LT", "direction=LE"),
          List.of("direction=NE", "direction=EQ"),
          List.of(" copy(", " bitcast("),
          List.of(" copy(", " opt-barrier("),
          List.of(" bitcast(", " reshape("),
          List.of(", output_to_operand_aliasing={{}: (0, {})}", ""),
          List.of(", kind=kLoop", ", kind=kLoop, output_to_operand_aliasing={{}: (1, {})}"),
          List.of("\"is_sync\":true", "\"is_sync\":false"),
          List.of(
              ", calls=wrapped",
              ", frontend_attributes={_xla_stream_annotation=\"3\"}, calls=wrapped"),
          List.of("SCALE_UP_FABRIC", "UNSPECIFIED"),
          List.of("{0,1", "{1,0"));

  /** One instruction's line. */
  private record Line(String name, String shape, List<String> operands) {
    static Optional<Line> of(String text) {
      return INSTRUCTION
          .matcher(text)
          .results()
          .findFirst()
          .map(found ->
              new Line(
                  found.group(1),
                  found.group(2),
                  Stream.of(found.group(3).split(", "))
                      .filter(name -> name.contains("."))
                      .toList()));
    }
  }

  private final Dice dice;
  private final List<String> lines;

  private Mutator(Dice dice, Program program) {
    this.dice = dice;
    lines = new ArrayList<>(ModuleWriter.text(program).lines().toList());
  }

  static String mutant(Program program, Dice dice) {
    boolean isReshaped = dice.oneIn(4);
    var mutator =
        new Mutator(dice, isReshaped ? program.withMain(reshaped(program.main(), dice)) : program);
    for (int left = dice.below(2) + (isReshaped ? 0 : 1); left > 0; left--) {
      mutator.mutate();
    }
    return String.join("\n", mutator.lines) + "\n";
  }

  /** Inlines, peels, unrolls or swaps statements, with no regard for counters and windows. */
  private static List<Statement> reshaped(List<Statement> statements, Dice dice) {
    var result = new ArrayList<Statement>();
    for (Statement statement : statements) {
      if (statement instanceof Statement.Loop loop && loop.trips() > 0 && dice.oneIn(2)) {
        result.addAll(
            switch (dice.below(3)) {
              case 0 -> joined(loop.body(), List.of(loop.withTrips(loop.trips() - 1)));
              case 1 -> List.of(loop.withTrips(loop.trips() - 1), loop.withTrips(1));
              default ->
                  List.of(
                      loop.withTrips(loop.trips() / 2)
                          .withBodies(List.of(joined(loop.body(), loop.body()))));
            });
      } else if (!statement.bodies().isEmpty() && dice.oneIn(3)) {
        result.addAll(dice.among(statement.bodies()));
      } else {
        result.add(
            statement.withBodies(
                statement.bodies().stream().map(body -> reshaped(body, dice)).toList()));
      }
    }
    if (result.size() > 1 && dice.oneIn(4)) {
      int at = dice.below(result.size() - 1);
      Collections.swap(result, at, at + 1);
    }
    return result;
  }

  private static List<Statement> joined(List<Statement> first, List<Statement> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }

  private void mutate() {
    switch (dice.below(10)) {
      case 0, 1 -> hoist(anyLine(""));
      case 2, 3 ->
          hoist(
              anyLine(
                  "-start(",
                  "-done(",
                  " send(",
                  " recv(",
                  "dynamic-update-slice(",
                  " fusion(",
                  " while(",
                  " conditional("));
      case 4 -> replaceOperand(anyLine(""));
      case 5 ->
          swapOperands(
              anyLine(" tuple(", " conditional(", " fusion(", " subtract(", " add(", " compare("));
      case 6 -> bypass(dice.oneIn(4) ? anyLine("") : anyLine(" copy("));
      case 7, 8 ->
          changeNumber(
              dice.oneIn(10)
                  ? 0
                  : anyLine(" constant(", "index=", "backend_config", "_pairs", "slice"));
      default -> {
        List<String> pair = dice.among(LOOKALIKES);
        int at = anyLine(pair.getFirst());
        lines.set(at, lines.get(at).replace(pair.getFirst(), pair.getLast()));
      }
    }
  }

  /** Moves an instruction up, with all that it needs. */
  private void hoist(int at) {
    int first = firstOfComputation(at);
    int target = first + dice.below(at - first + 1);
    var needed = new HashSet<>(Set.of(line(at).name));
    var moved = new ArrayList<String>();
    for (int earlier = at; earlier >= target; earlier--) {
      if (needed.contains(line(earlier).name)) {
        needed.addAll(line(earlier).operands);
        moved.addFirst(lines.remove(earlier));
      }
    }
    lines.addAll(target, moved);
  }

  private void replaceOperand(int at) {
    List<Line> earlier = IntStream.range(firstOfComputation(at), at).mapToObj(this::line).toList();
    if (!line(at).operands.isEmpty()) {
      String operand = dice.among(line(at).operands);
      earlier.stream()
          .filter(one -> one.name.equals(operand))
          .findFirst()
          .map(old ->
              dice.among(earlier.stream().filter(one -> one.shape.equals(old.shape)).toList()))
          .ifPresent(other -> rename(at, operand, other.name));
    }
  }

  private void swapOperands(int at) {
    var swapped = new ArrayList<>(line(at).operands);
    if (swapped.size() > 1) {
      int first = dice.below(swapped.size() - 1);
      Collections.swap(swapped, first, first + 1);
      lines.set(
          at,
          lines.get(at).replace(String.join(", ", line(at).operands), String.join(", ", swapped)));
    }
  }

  /** Gives an instruction's users its first operand. */
  private void bypass(int at) {
    Line line = line(at);
    if (!line.operands.isEmpty() && !lines.get(at).contains("ROOT")) {
      lines.remove(at);
      IntStream.range(at, lines.size())
          .forEach(later -> rename(later, line.name, line.operands.getFirst()));
    }
  }

  private void changeNumber(int at) {
    String text = lines.get(at);
    List<MatchResult> numbers = NUMBER.matcher(text).results().toList();
    if (!numbers.isEmpty()) {
      MatchResult number = dice.among(numbers);
      int value = Integer.parseInt(number.group());
      lines.set(
          at,
          text.substring(0, number.start())
              + (value == 0 || dice.oneIn(2) ? value + 1 : value - 1)
              + text.substring(number.end()));
    }
  }

  private void rename(int at, String from, String to) {
    String text = lines.get(at);
    if (text.contains(from)) {
      lines.set(at, text.replaceAll("(?<=[( ])" + Pattern.quote(from) + "(?=[,)])", to));
    }
  }

  /** An instruction whose line has one of some texts, or else any. */
  private int anyLine(String... texts) {
    List<Integer> matching =
        IntStream.range(0, lines.size())
            .filter(at ->
                lines.get(at).startsWith("  ")
                    && Stream.of(texts).anyMatch(lines.get(at)::contains))
            .boxed()
            .toList();
    return matching.isEmpty() ? anyLine("") : dice.among(matching);
  }

  private int firstOfComputation(int at) {
    int first = at;
    while (lines.get(first - 1).startsWith("  ")) {
      first--;
    }
    return first;
  }

  private Line line(int at) {
    return Line.of(lines.get(at)).orElseThrow();
  }
}
