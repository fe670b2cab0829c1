package dev.dovetail.hlo.attribute;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How one dimension is padded. A negative edge cuts elements off.
 *
 * @param interior how many elements go between each two
 */
public record Edges(long low, long high, long interior) {
  public static final Edges NONE = new Edges(0, 0, 0);

  private static final Pattern TEXT =
      Pattern.compile("(-?\\d{1,15})_(-?\\d{1,15})(?:_(\\d{1,15}))?");

  @SuppressWarnings("UnnecessaryLambda") // An attribute keeps its value under the reader itself.
  private static final Function<Attribute, List<Edges>> READER = Edges::read;

  /** A {@code pad}'s edges, for each dimension. */
  public static List<Edges> of(Instruction pad) {
    return Keys.PADDING.written(pad).map(text -> text.as(READER)).orElse(List.of());
  }

  private static List<Edges> read(Attribute text) {
    return parse(text.value(), reason -> new InvalidInputException(text.position(), reason));
  }

  /** Reads {@code 1_2x0_0_1}. */
  public static List<Edges> parse(String padding, Function<String, InvalidInputException> fault) {
    var edges = new ArrayList<Edges>();
    for (String part : padding.split("x", -1)) {
      Matcher found = TEXT.matcher(part);
      if (!found.matches()) {
        throw fault.apply("expected padding such as 1_2x0_0, but found " + padding);
      }
      edges.add(
          new Edges(
              Long.parseLong(found.group(1)),
              Long.parseLong(found.group(2)),
              found.group(3) == null ? 0 : Long.parseLong(found.group(3))));
    }
    return List.copyOf(edges);
  }

  public long paddedSize(long size) {
    long gaps = Math.multiplyExact(Math.max(0, size - 1), interior);
    return Math.addExact(Math.addExact(low, high), Math.addExact(size, gaps));
  }
}
