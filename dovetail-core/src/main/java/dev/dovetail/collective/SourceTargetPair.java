package dev.dovetail.collective;

import static java.util.stream.Collectors.joining;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.io.TextCursor;
import java.util.BitSet;
import java.util.List;

/**
 * One transfer of a collective-permute, a send or a receive.
 *
 * @param source the id that sends
 * @param target the id that receives
 */
public record SourceTargetPair(int source, int target) {
  /**
   * The pairs of a permute, a send or a receive; none where it lists none.
   *
   * @throws InvalidInputException if they are malformed, or an id sends or receives twice
   */
  public static List<SourceTargetPair> of(Instruction instruction) {
    return Keys.SOURCE_TARGET_PAIRS
        .written(instruction)
        .or(() -> Frontend.SEND_RECV_PAIRS.of(instruction))
        .map(SourceTargetPair::parse)
        .orElse(List.of());
  }

  /** Pairs as HLO lists them. */
  public static String toText(List<SourceTargetPair> pairs) {
    return pairs.stream()
        .map(pair -> "{" + pair.source + "," + pair.target + "}")
        .collect(joining(",", "{", "}"));
  }

  private static List<SourceTargetPair> parse(Attribute attribute) {
    var cursor = new TextCursor(attribute.value(), attribute.position(), attribute.name());
    var sources = new BitSet();
    var targets = new BitSet();
    List<SourceTargetPair> pairs =
        cursor.list(
            "{",
            "}",
            () -> {
              cursor.expect("{");
              int source = unused(cursor, sources, "sends");
              cursor.expect(",");
              int target = unused(cursor, targets, "receives");
              cursor.expect("}");
              return new SourceTargetPair(source, target);
            });
    cursor.expectEnd();
    return pairs;
  }

  private static int unused(TextCursor cursor, BitSet used, String role) {
    int id = cursor.natural(DeviceGrid.MAX_DEVICES - 1);
    if (used.get(id)) {
      throw cursor.fault("the id " + id + " " + role + " twice");
    }
    used.set(id);
    return id;
  }
}
