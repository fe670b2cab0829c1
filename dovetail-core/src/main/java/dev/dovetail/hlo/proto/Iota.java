package dev.dovetail.hlo.proto;

import dev.dovetail.io.TextCursor;
import java.util.List;
import java.util.stream.LongStream;

/** Ids counted from 0, reshaped and transposed: {@code [4,2]T(1,0)}. */
record Iota(List<Long> reshape, List<Long> transpose) {
  static final Syntax<List<Long>> SIZES = Syntax.LONG.list("[", ",", "]");
  private static final Syntax<List<Long>> ORDER = Syntax.LONG.list("T(", ",", ")");

  static Iota parse(TextCursor text) {
    List<Long> reshape = SIZES.parse(text);
    return new Iota(
        reshape,
        text.peek() == 'T'
            ? ORDER.parse(text)
            : LongStream.range(0, reshape.size()).boxed().toList());
  }

  @Override
  public String toString() {
    return SIZES.print(reshape) + (reshape.size() > 1 ? ORDER.print(transpose) : "");
  }
}
