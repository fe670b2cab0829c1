package dev.dovetail.model;

import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Published timings that the model is held against. */
final class Measurements {
  record Errors(double median, double worst) {}

  private Measurements() {}

  /** The rows of a CSV file, by column name. Lines that begin with # give the credit. */
  static List<Map<String, String>> read(String name) throws IOException {
    List<String[]> lines =
        Files.readAllLines(Path.of("src/test/resources/measured", name)).stream()
            .filter(line -> !line.startsWith("#"))
            .map(line -> line.split(",", -1))
            .toList();
    String[] columns = lines.getFirst();
    return lines.stream()
        .skip(1)
        .map(cells ->
            IntStream.range(0, columns.length)
                .boxed()
                .collect(toMap(i -> columns[i], i -> cells[i])))
        .toList();
  }

  /** The text with each $column replaced by the row's value. */
  static String fill(String text, Map<String, String> row) {
    String filled = text;
    for (Map.Entry<String, String> cell : row.entrySet()) {
      filled = filled.replace("$" + cell.getKey(), cell.getValue());
    }
    return filled;
  }

  /** Prints and returns the errors, given each row's predicted time over its measured one. */
  static Errors errors(
      String what, List<Map<String, String>> rows, ToDoubleFunction<Map<String, String>> ratio) {
    double[] sorted =
        rows.stream().mapToDouble(row -> Math.abs(ratio.applyAsDouble(row) - 1)).sorted().toArray();
    var errors = new Errors(sorted[sorted.length / 2], sorted[sorted.length - 1]);
    System.out.printf(
        "%s: median error %.1f%%, worst %.1f%%, on %d timings.%n",
        what, 100 * errors.median, 100 * errors.worst, sorted.length);
    return errors;
  }
}
