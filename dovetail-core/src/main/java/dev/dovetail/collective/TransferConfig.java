package dev.dovetail.collective;

import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.Attribute;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.io.TextCursor;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Who a send or a receive pairs with, and on which executions.
 *
 * @param mode what the ids count
 * @param pairs the source-target pairs
 * @param validation whether the pairs transfer always, never, or within bounds
 * @param bounds for {@link Validation#BOUNDED}, one for each pair; otherwise none
 * @param stream the point-to-point stream, 0 or 1, when there are several
 */
public record TransferConfig(
    GroupMode mode,
    List<SourceTargetPair> pairs,
    Validation validation,
    List<Bounds> bounds,
    int stream) {
  /** When pairs transfer. */
  public enum Validation {
    ALWAYS,
    NEVER,
    BOUNDED
  }

  /**
   * The executions on which a pair transfers, counted from 0 for each instruction, device and run.
   *
   * @param first the first
   * @param last the last; before the first if there are none
   */
  public record Bounds(long first, long last) {}

  /** Copies the lists, and checks that bounds go with pairs. */
  public TransferConfig {
    pairs = List.copyOf(pairs);
    bounds = List.copyOf(bounds);
    if (bounds.size() != (validation == Validation.BOUNDED ? pairs.size() : 0)) {
      throw new IllegalArgumentException(
          "expected one pair of bounds for each of the "
              + pairs.size()
              + " source-target pairs, but there are "
              + bounds.size());
    }
  }

  /**
   * The configuration of a send or a receive.
   *
   * @throws InvalidInputException if its pairs or bounds are malformed
   */
  public static TransferConfig of(Instruction transfer) {
    Optional<Attribute> text = Frontend.SEND_RECV_VALIDATION.of(transfer);
    Validation validation =
        text.map(given -> given.value().equals("invalid") ? Validation.NEVER : Validation.BOUNDED)
            .orElse(Validation.ALWAYS);
    try {
      return new TransferConfig(
          GroupMode.of(transfer),
          SourceTargetPair.of(transfer),
          validation,
          validation == Validation.BOUNDED ? bounds(text.orElseThrow()) : List.of(),
          SendRecv.stream(transfer));
    } catch (IllegalArgumentException e) {
      throw new InvalidInputException(
          text.map(Attribute::position).orElse(transfer.position()),
          "in " + SendRecv.VALIDATION_ATTRIBUTE + ": " + e.getMessage());
    }
  }

  /** The id that sends to this one. */
  public OptionalInt sourceOf(int id) {
    return pairs.stream()
        .filter(pair -> pair.target() == id)
        .mapToInt(SourceTargetPair::source)
        .findFirst();
  }

  /** The id that this one sends to. */
  public OptionalInt targetOf(int id) {
    return pairs.stream()
        .filter(pair -> pair.source() == id)
        .mapToInt(SourceTargetPair::target)
        .findFirst();
  }

  /** The id by which the pairs name a device. */
  public int currentId(int globalDevice, DeviceAssignment assignment) {
    return mode.idOf(assignment.flattenedIdOf(globalDevice), assignment.grid());
  }

  /** Whether the pair at an index transfers on an execution. */
  public boolean transfers(int pairIndex, long execution) {
    return switch (validation) {
      case ALWAYS -> true;
      case NEVER -> false;
      case BOUNDED ->
          bounds.get(pairIndex).first <= execution && execution <= bounds.get(pairIndex).last;
    };
  }

  private static List<Bounds> bounds(Attribute attribute) {
    var cursor = new TextCursor(attribute.value(), attribute.position(), attribute.name());
    List<Bounds> bounds =
        cursor.list(
            "{",
            "}",
            () -> {
              List<Long> ends = cursor.list("{", "}", cursor::integer);
              // XLA writes {1,0} for a pair that never transfers.
              if (ends.size() != 2
                  || ends.getFirst() < 0
                  || ends.getLast() < 0
                  || (ends.getLast() < ends.getFirst() && !ends.equals(List.of(1L, 0L)))) {
                throw cursor.fault("expected {low,high} with 0 <= low <= high, not " + ends);
              }
              return new Bounds(ends.getFirst(), ends.getLast());
            });
    cursor.expectEnd();
    return bounds;
  }
}
