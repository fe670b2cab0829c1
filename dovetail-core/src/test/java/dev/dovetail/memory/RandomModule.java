package dev.dovetail.memory;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** A random module whose arrays have a few sizes, so that the heap has many ties to break. */
final class RandomModule {
  private static final int COLUMNS = 1 << 16;
  private static final int MAX_ROWS = 4;
  private static final String ROW = array(1);

  private record Array(String name, int rows) {}

  private final Random random;
  private final StringBuilder text = new StringBuilder();
  private final List<String> callees = new ArrayList<>();
  private int names;

  private RandomModule(long seed) {
    random = new Random(seed);
  }

  /** Each computation takes a row and gives one, so any may be called from anywhere, and often. */
  static String text(long seed) {
    var module = new RandomModule(seed);
    for (int i = 0; i < 3; i++) {
      module.computation("", "callee" + i, 5);
      module.callees.add("callee" + i);
    }
    module.computation("ENTRY ", "main", 14);
    return "HloModule random, is_scheduled=true, num_partitions=2"
        + (module.random.nextBoolean() ? ", input_output_alias={ {}: (0, {}, may-alias) }" : "")
        + "\nagain { state = "
        + ROW
        + " parameter(0) ROOT more = pred[] constant(true) }\n"
        + module.text;
  }

  private static String array(int rows) {
    return "f32[" + rows + "," + COLUMNS + "]";
  }

  private void computation(String prefix, String name, int size) {
    var lines = new StringBuilder();
    var arrays = new ArrayList<Array>();
    arrays.add(add(lines, 1, "parameter(0)"));
    for (int i = 0; i < size; i++) {
      Array operand = arrays.get(random.nextInt(arrays.size()));
      arrays.add(operation(lines, operand, arrays.get(random.nextInt(arrays.size()))));
    }
    Array sum = row(lines, arrays.getLast());
    for (Array array : arrays) {
      if (random.nextInt(3) > 0) {
        sum = add(lines, 1, "add(%s, %s)".formatted(sum.name, row(lines, array).name));
      }
    }
    text.append(
        "%s%s {\n%sROOT %s = %s negate(%s)\n}\n"
            .formatted(prefix, name, lines, fresh(), ROW, sum.name));
  }

  private Array operation(StringBuilder lines, Array a, Array b) {
    return switch (random.nextInt(callees.isEmpty() ? 6 : 10)) {
      case 0 -> add(lines, a.rows, "negate(" + a.name + ")");
      case 1 -> add(lines, a.rows, "copy(" + a.name + ")");
      case 2 -> add(lines, a.rows, "reverse(" + a.name + "), dimensions={1}");
      case 3, 4 ->
          a.rows + b.rows > MAX_ROWS
              ? row(lines, a)
              : add(
                  lines,
                  a.rows + b.rows,
                  "concatenate(%s, %s), dimensions={0}".formatted(a.name, b.name));
      case 5 -> {
        String start =
            add(
                lines,
                "(%s, %s)".formatted(ROW, array(2)),
                "all-gather-start(%s), channel_id=1, dimensions={0}".formatted(row(lines, a).name));
        yield add(lines, 2, "all-gather-done(" + start + ")");
      }
      case 6 -> add(lines, 1, "call(%s), to_apply=%s".formatted(row(lines, a).name, callee()));
      case 7 -> {
        Array state = add(lines, 1, "copy(" + row(lines, a).name + ")");
        yield add(lines, 1, "while(%s), condition=again, body=%s".formatted(state.name, callee()));
      }
      case 8 ->
          add(
              lines,
              1,
              "conditional(%s, %s, %s), branch_computations={%s, %s}"
                  .formatted(
                      add(lines, "s32[]", "constant(0)"),
                      row(lines, a).name,
                      row(lines, b).name,
                      callee(),
                      callee()));
      default -> {
        String start =
            add(
                lines,
                "((%s), %s)".formatted(ROW, ROW),
                "call-start(%s), to_apply=%s".formatted(row(lines, a).name, callee()));
        yield add(lines, 1, "call-done(" + start + ")");
      }
    };
  }

  private String callee() {
    return callees.get(random.nextInt(callees.size()));
  }

  private Array row(StringBuilder lines, Array array) {
    return array.rows == 1
        ? array
        : add(lines, 1, "slice(%s), slice={[0:1], [0:%d]}".formatted(array.name, COLUMNS));
  }

  private Array add(StringBuilder lines, int rows, String operation) {
    return new Array(add(lines, array(rows), operation), rows);
  }

  private String add(StringBuilder lines, String shape, String operation) {
    String name = fresh();
    lines.append(name + " = " + shape + " " + operation + "\n");
    return name;
  }

  private String fresh() {
    return "v" + names++;
  }
}
