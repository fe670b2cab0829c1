package dev.dovetail.analysis;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Direction;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.attribute.LoopAnnotations;
import java.math.BigInteger;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * A while loop: its counter, its trip count and the state that it leaves alone. The state's arrays
 * are numbered as the leaves of its shape. This is the one place that works out trip counts.
 */
public final class Loop {
  /** Shared terms could make the walk of a condition exponential. */
  private static final int MAX_CONDITION_TERMS = 64;

  private final HloModule module;
  private final Place place;
  private final Computation condition;
  private final Computation body;

  /** An array of the state that is {@code first + stride * iteration}. */
  public record Counter(int leaf, long first, long stride) {}

  private Loop(HloModule module, Place place) {
    this.module = module;
    this.place = place;
    List<Computation> callees = module.callees(place.instruction());
    condition = callees.getFirst();
    body = callees.getLast();
  }

  /** The view of a {@code while} instruction. */
  public static Loop of(HloModule module, Computation computation, int id) {
    return new Loop(module, new Place(computation, id, 0, null));
  }

  public Instruction instruction() {
    return place.instruction();
  }

  public Computation condition() {
    return condition;
  }

  public Computation body() {
    return body;
  }

  /** Whether the body hands an array of the state on with its value unchanged. */
  public boolean isInvariant(int leaf) {
    Place found = Place.result(body, leaf).origin(module, Forwarding::keepsValue);
    return found.isInput() && found.leaf() == leaf;
  }

  /**
   * The array of the state that an instruction of the body merely repeats, as it was when the
   * iteration began; -1 if there is none.
   */
  public int stateIn(int id) {
    Place found =
        new Place(body, id, 0, null)
            .origin(module, how -> how.keepsValue() || how == Forwarding.SAME_BUFFER);
    return found.isInput() ? found.leaf() : -1;
  }

  /** The first counter that the condition compares. */
  public Optional<Counter> counter() {
    return test().stream()
        .flatMap(compare -> Stream.of(side(compare, 0), side(compare, 1)))
        .flatMap(Optional::stream)
        .filter(side -> side.counter.stride != 0)
        .map(Side::counter)
        .findFirst();
  }

  /** XLA's annotation, which a GPU obeys; or else what the counter implies. */
  public OptionalLong tripCount() {
    OptionalLong stated = LoopAnnotations.of(instruction()).tripCount();
    return stated.isPresent() ? stated : countedTrips();
  }

  /** What the counter implies, whatever the annotation says. */
  public OptionalLong countedTrips() {
    return test().map(compare -> tripsWhile(compare, true)).orElse(OptionalLong.empty());
  }

  /**
   * The most trips that a counter allows, where the condition may also end the loop earlier.
   * Nothing may rest on the loop running so often.
   */
  public OptionalLong mostTrips() {
    record Demand(Place place, boolean value) {}
    var unread = new ArrayDeque<>(List.of(new Demand(Place.result(condition, 0), true)));
    LongStream.Builder bounds = LongStream.builder();
    for (int terms = 0; terms < MAX_CONDITION_TERMS && !unread.isEmpty(); terms++) {
      Demand demand = unread.remove();
      Place found = demand.place.origin(module, Forwarding::keepsScalar);
      Opcode opcode = found.instruction().opcode();
      if (opcode == Opcode.COMPARE) {
        tripsWhile(found, demand.value).ifPresent(bounds);
      } else if (opcode == Opcode.NOT) {
        unread.add(new Demand(found.operand(0, 0), !demand.value));
      } else if (opcode == (demand.value ? Opcode.AND : Opcode.OR)) {
        unread.add(new Demand(found.operand(0, 0), demand.value));
        unread.add(new Demand(found.operand(1, 0), demand.value));
      }
    }
    return bounds.build().min();
  }

  /** For how many trips a comparison keeps a value. */
  private OptionalLong tripsWhile(Place compare, boolean value) {
    Optional<Side> left = side(compare, 0);
    Optional<Side> right = side(compare, 1);
    if (left.isEmpty() || right.isEmpty()) {
      return OptionalLong.empty();
    }
    Direction direction = Keys.DIRECTION.of(compare.instruction());
    try {
      OptionalLong trips =
          untilFalse(
              value ? direction : opposite(direction),
              Math.subtractExact(left.get().at(0), right.get().at(0)),
              Math.subtractExact(left.get().counter.stride, right.get().counter.stride));
      return trips.isPresent()
              && left.get().staysInRange(trips.getAsLong())
              && right.get().staysInRange(trips.getAsLong())
          ? trips
          : OptionalLong.empty();
    } catch (ArithmeticException overflow) {
      return OptionalLong.empty();
    }
  }

  /** One side of the condition's comparison: a counter, which may stand still, plus a constant. */
  private record Side(Counter counter, long plus, ElementType type) {
    long at(long iteration) {
      return Math.addExact(
          Math.addExact(counter.first, plus), Math.multiplyExact(counter.stride, iteration));
    }

    boolean staysInRange(long trips) {
      return LongStream.of(at(0), at(trips))
          .allMatch(value ->
              type.isSignedInteger()
                  ? BigInteger.valueOf(value).bitLength() < type.bits()
                  : value >= 0 && BigInteger.valueOf(value).bitLength() <= type.bits());
    }
  }

  private Optional<Place> test() {
    return Optional.of(Place.result(condition, 0).origin(module, Forwarding::keepsScalar))
        .filter(found -> found.instruction().opcode() == Opcode.COMPARE);
  }

  private Optional<Side> side(Place compare, int index) {
    Place operand = compare.operand(index, 0);
    return Offset.of(module, operand)
        .flatMap(offset ->
            (offset.isConstant() ? Optional.of(new Counter(-1, 0, 0)) : counterAt(offset.leaf()))
                .map(counter ->
                    new Side(
                        counter, offset.constant(), Offset.integerType(operand).orElseThrow())));
  }

  /** The counter that an array of the state is, if it is one. */
  public Optional<Counter> counterAt(int leaf) {
    return Offset.of(module, place.operand(0, leaf))
        .filter(Offset::isConstant)
        .flatMap(first ->
            Offset.of(module, Place.result(body, leaf))
                .filter(next -> next.leaf() == leaf)
                .map(next -> new Counter(leaf, first.constant(), next.constant())));
  }

  private static Direction opposite(Direction direction) {
    return switch (direction) {
      case LT -> Direction.GE;
      case GE -> Direction.LT;
      case LE -> Direction.GT;
      case GT -> Direction.LE;
      case EQ -> Direction.NE;
      case NE -> Direction.EQ;
    };
  }

  /** The left side less the right is {@code first + stride * iteration}. */
  private static OptionalLong untilFalse(Direction direction, long first, long stride) {
    return switch (direction) {
      case LT -> untilNotNegative(first, stride);
      case LE -> untilNotNegative(Math.decrementExact(first), stride);
      case GT -> untilNotNegative(Math.negateExact(first), Math.negateExact(stride));
      case GE -> untilNotNegative(~first, Math.negateExact(stride));
      case NE ->
          first == 0
              ? OptionalLong.of(0)
              : stride != 0 && first % stride == 0 && first / stride < 0
                  ? OptionalLong.of(Math.negateExact(first / stride))
                  : OptionalLong.empty();
      default -> OptionalLong.empty();
    };
  }

  private static OptionalLong untilNotNegative(long first, long stride) {
    return first >= 0
        ? OptionalLong.of(0)
        : stride > 0
            ? OptionalLong.of(Math.ceilDiv(Math.negateExact(first), stride))
            : OptionalLong.empty();
  }
}
