package dev.dovetail.hlo.attribute;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.util.Units;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * One dimension of a {@code window={size=2x2 stride=1x2}}.
 *
 * @param edges how the array is padded and dilated under the window
 * @param tapDilation the distance between the window's own elements
 */
public record WindowAxis(
    long size, long stride, Edges edges, long tapDilation, boolean isReversed) {
  private static final Pattern NUMBERS = Pattern.compile("\\d{1,15}(x\\d{1,15})*+");

  @SuppressWarnings("UnnecessaryLambda") // An attribute keeps its value under the reader itself.
  private static final Function<Attribute, List<WindowAxis>> READER = WindowAxis::read;

  /** An instruction's window; empty if it has none. */
  public static List<WindowAxis> of(Instruction instruction) {
    return Keys.WINDOW.written(instruction).map(text -> text.as(READER)).orElse(List.of());
  }

  /** How many places the window takes along an array of that size. */
  public long placeCount(long arraySize) {
    long room = edges.paddedSize(arraySize) - Math.multiplyExact(size - 1, tapDilation);
    return Math.max(0, Math.ceilDiv(room, stride));
  }

  private static List<WindowAxis> read(Attribute text) {
    return parse(text.asFields(), reason -> new InvalidInputException(text.position(), reason));
  }

  /** Reads the fields of a window. */
  public static List<WindowAxis> parse(
      Map<String, String> fields, Function<String, InvalidInputException> fault) {
    int rank = fields.isEmpty() ? 0 : fields.getOrDefault("size", "").split("x", -1).length;
    if (rank > 0 && !fields.containsKey("size")) {
      throw fault.apply("expected a window with a size");
    }
    long[] sizes = numbers(fault, "size", fields, rank, 1);
    long[] strides = numbers(fault, "stride", fields, rank, 1);
    long[] arrayDilations = numbers(fault, "lhs_dilate", fields, rank, 1);
    long[] tapDilations = numbers(fault, "rhs_dilate", fields, rank, 1);
    long[] reversals = numbers(fault, "rhs_reversal", fields, rank, 0);
    List<Edges> pads =
        fields.containsKey("pad")
            ? Edges.parse(fields.get("pad"), fault)
            : Collections.nCopies(rank, Edges.NONE);
    if (pads.size() != rank) {
      throw fault.apply("expected the window's pad for " + Units.count(rank, "dimension"));
    }
    return IntStream.range(0, rank)
        .mapToObj(i ->
            new WindowAxis(
                sizes[i],
                strides[i],
                new Edges(pads.get(i).low(), pads.get(i).high(), arrayDilations[i] - 1),
                tapDilations[i],
                reversals[i] != 0))
        .toList();
  }

  /** A field's number for each dimension. Its least value is also its default. */
  private static long[] numbers(
      Function<String, InvalidInputException> fault,
      String name,
      Map<String, String> fields,
      int rank,
      long least) {
    String text = fields.get(name);
    if (text == null) {
      return LongStream.generate(() -> least).limit(rank).toArray();
    }
    long[] numbers =
        NUMBERS.matcher(text).matches()
            ? Arrays.stream(text.split("x", -1)).mapToLong(Long::parseLong).toArray()
            : new long[0];
    if (numbers.length != rank || Arrays.stream(numbers).anyMatch(number -> number < least)) {
      throw fault.apply(
          "expected %s of %d or more as the window's %s, but found %s"
              .formatted(Units.count(rank, "number"), least, name, text));
    }
    return numbers;
  }
}
