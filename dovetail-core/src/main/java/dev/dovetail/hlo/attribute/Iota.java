package dev.dovetail.hlo.attribute;

import static java.util.stream.Collectors.joining;

import dev.dovetail.io.TextCursor;
import java.util.List;
import java.util.stream.LongStream;

/** Ids counted from 0, reshaped and transposed: {@code [4,2]T(1,0)}. */
public record Iota(List<Long> reshape, List<Long> transpose) {
  public Iota {
    reshape = List.copyOf(reshape);
    transpose = List.copyOf(transpose);
  }

  public static Iota parse(TextCursor text) {
    List<Long> reshape = text.list("[", "]", text::integer);
    return new Iota(
        reshape,
        text.accept("T")
            ? text.list("(", ")", text::integer)
            : LongStream.range(0, reshape.size()).boxed().toList());
  }

  @Override
  public String toString() {
    return joined(reshape, "[", "]") + (reshape.size() > 1 ? joined(transpose, "T(", ")") : "");
  }

  private static String joined(List<Long> numbers, String open, String close) {
    return numbers.stream().map(String::valueOf).collect(joining(",", open, close));
  }
}
