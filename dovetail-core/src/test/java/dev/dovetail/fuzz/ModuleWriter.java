package dev.dovetail.fuzz;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Spells a program as HLO text. */
final class ModuleWriter {
  static final String ENTRY = "main";

  final Program program;
  private final StringBuilder text = new StringBuilder();
  private final Map<List<Statement>, String> callees = new HashMap<>();
  private final Map<String, String> reducers = new HashMap<>();
  private int names;

  private ModuleWriter(Program program) {
    this.program = program;
  }

  static String text(Program program) {
    return text(program, StatementWriter::entry);
  }

  /** A module with the program's header, around what something else writes. */
  static String text(Program program, Consumer<ModuleWriter> entry) {
    var writer = new ModuleWriter(program);
    entry.accept(writer);
    String aliases =
        IntStream.rangeClosed(0, Program.STACK)
            .filter(program::donates)
            .mapToObj(number -> "{" + number + "}: (" + number + ", {}, may-alias)")
            .collect(Collectors.joining(", "));
    return "HloModule random, num_partitions="
        + program.devices()
        + (program.isScheduled() ? ", is_scheduled=true" : "")
        + (aliases.isEmpty() ? "" : ", input_output_alias={ " + aliases + " }")
        + "\n"
        + writer.text;
  }

  int number() {
    return ++names;
  }

  String name(String role) {
    return role + "." + number();
  }

  String define(String role, CharSequence instructions) {
    String name = role.equals(ENTRY) ? "ENTRY " + role : name(role);
    text.append('\n').append(name).append(" {\n").append(instructions).append("}\n");
    return name;
  }

  /** The one computation of all calls of these statements. */
  String callee(List<Statement> body) {
    if (!callees.containsKey(body)) {
      callees.put(body, StatementWriter.callee(this, "callee", body));
    }
    return callees.get(body);
  }

  String reducer(String opcode) {
    return reducer(opcode, "s32[]");
  }

  String reducer(String opcode, String scalar) {
    return reducers.computeIfAbsent(
        opcode + scalar,
        _ -> {
          var lines = new Lines(this);
          lines.add(
              scalar, opcode, lines.add(scalar, "parameter(0)"), lines.add(scalar, "parameter(1)"));
          return lines.end(opcode);
        });
  }

  /** A computation of some parameters, whose instructions the body adds. */
  String computation(String role, List<String> shapes, BiConsumer<Lines, String[]> body) {
    var lines = new Lines(this);
    body.accept(
        lines,
        IntStream.range(0, shapes.size())
            .mapToObj(number -> lines.add(shapes.get(number), "parameter(" + number + ")"))
            .toArray(String[]::new));
    return lines.end(role);
  }
}
