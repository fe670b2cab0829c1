package dev.dovetail.plan.follow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Options;
import dev.dovetail.Programs;
import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.IntBinaryOperator;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IterationsTest {
  private static final int TRIPS = 3000;
  private static final String CALLEES =
      """
      meet { p = f32[2] parameter(0) ROOT total = f32[2] all-reduce(p), to_apply=add, $ALL }
      skip { ROOT p = f32[2] parameter(0) }
      """;
  private static final String BRANCH =
      "next = f32[2] conditional(take, value, value), true_computation=meet,"
          + " false_computation=skip";
  private static final List<Integer> CONSTANTS =
      List.of(1, 2, 3, 4, 7, 8, 12, 100, 1500, -1, -5, 1 << 21, Integer.MAX_VALUE - 900);
  private static final List<Binary> OPERATIONS =
      List.of(
          new Binary("add", Integer::sum),
          new Binary("subtract", (a, b) -> a - b),
          new Binary("multiply", (a, b) -> a * b),
          new Binary("divide", (a, b) -> b == 0 ? -1 : a / b),
          new Binary("remainder", (a, b) -> b == 0 ? a : a % b),
          new Binary("and", (a, b) -> a & b),
          new Binary("or", (a, b) -> a | b),
          new Binary("shift-right-arithmetic", (a, b) -> a >> (b < 0 || b > 31 ? 31 : b)),
          new Binary("xor", (a, b) -> a ^ b),
          new Binary("minimum", Math::min),
          new Binary("maximum", Math::max),
          new Binary("shift-left", (a, b) -> b < 0 || b > 31 ? 0 : a << b),
          new Binary("shift-right-logical", (a, b) -> b < 0 || b > 31 ? 0 : a >>> b));

  private record Binary(String opcode, IntBinaryOperator rule) {}

  /** A value of the loop's body, and what it is in each iteration. */
  private record Term(String name, IntUnaryOperator value) {}

  private static Term term(Random random, int depth, List<String> lines) {
    if (depth == 0 && random.nextBoolean()) {
      return new Term("i", i -> i);
    }
    if (depth == 0) {
      int constant = CONSTANTS.get(random.nextInt(CONSTANTS.size()));
      return line(lines, "constant(" + constant + ")", _ -> constant);
    }
    Binary operation = OPERATIONS.get(random.nextInt(OPERATIONS.size()));
    Term left = term(random, depth - 1, lines);
    Term right = term(random, random.nextInt(depth), lines);
    return line(
        lines,
        "%s(%s, %s)".formatted(operation.opcode, left.name, right.name),
        i -> operation.rule.applyAsInt(left.value.applyAsInt(i), right.value.applyAsInt(i)));
  }

  private static Term line(List<String> lines, String operation, IntUnaryOperator value) {
    var term = new Term("t" + lines.size(), value);
    lines.add(term.name + " = s32[] " + operation + "\n");
    return term;
  }

  private static Itineraries follow(HloModule module) {
    return Itineraries.matching(
        List.of(Plan.of(module, new DeviceGrid(1, 4), 1)), Marks.AS_WRITTEN, Set.of());
  }

  private static HloModule loop(String callees, long trips, String body) {
    return Programs.loop("is_scheduled=true, num_partitions=4", CALLEES + callees, trips, body);
  }

  /** The iterations in which something is issued. */
  private static LongStream issuing(List<Event> events) {
    return events.stream()
        .map(Event.Repeat.class::cast)
        .flatMapToLong(repeat ->
            repeat.period() == 0
                ? LongStream.range(0, repeat.count()).map(pass -> repeat.firstIteration() + pass)
                : LongStream.range(0, repeat.count())
                    .flatMap(pass ->
                        issuing(repeat.body()).map(first -> first + pass * repeat.period())));
  }

  @Test
  void stridesGiveTheDecisionsOfEachIteration() {
    int periodic = 0;
    for (long seed = 0; seed < 400; seed++) {
      var random = new Random(seed);
      var lines = new ArrayList<String>();
      Term any = term(random, 1 + random.nextInt(3), lines);
      int modulus = 2 + random.nextInt(9);
      Term divisor = line(lines, "constant(" + modulus + ")", _ -> modulus);
      Term left =
          random.nextBoolean()
              ? any
              : line(
                  lines,
                  "remainder(%s, %s)".formatted(any.name, divisor.name),
                  i -> any.value.applyAsInt(i) % modulus);
      Term right =
          left.equals(any)
              ? term(random, random.nextInt(2), lines)
              : line(lines, "constant(1)", _ -> 1);
      boolean isEquality = random.nextBoolean();
      String take =
          "take = pred[] compare(%s, %s), direction=%s\n"
              .formatted(left.name, right.name, isEquality ? "EQ" : "LT");
      List<Event> events = follow(loop("", TRIPS, String.join("", lines) + take + BRANCH)).of(0);
      assertThat(issuing(events).toArray())
          .as("seed %d", seed)
          .isEqualTo(
              IntStream.range(0, TRIPS)
                  .filter(i ->
                      Integer.compare(left.value.applyAsInt(i), right.value.applyAsInt(i))
                          == (isEquality ? 0 : -1))
                  .asLongStream()
                  .toArray());
      periodic += events.stream().anyMatch(event -> ((Event.Repeat) event).period() > 0) ? 1 : 0;
    }
    assertThat(periodic).isGreaterThan(10);
  }

  @ParameterizedTest
  @CsvSource({
    "remainder, 4, 1000000000, SAFE",
    "remainder, 4, 1000000001, DEADLOCK",
    "remainder, 1000, 1000000000, SAFE",
    "remainder, 1000000, 1000000000, SAFE",
    "remainder, 1000000, 999999999, DEADLOCK",
    "and, 7, 1000000000, SAFE",
    "and, 7, 1000000001, DEADLOCK"
  })
  void devicesThatJoinInTurnsMustJoinEquallyOften(
      String opcode, int constant, long trips, Verdict verdict) {
    String take =
        """
        id = u32[] partition-id() me = s32[] convert(id) shifted = s32[] add(i, me)
        period = s32[] constant(%d) phase = s32[] %s(shifted, period)
        zero = s32[] constant(0) take = pred[] compare(phase, zero), direction=EQ
        """
            .formatted(constant, opcode);
    assertThat(Dovetail.check(loop("", trips, take + BRANCH), Options.defaults()).verdict())
        .isEqualTo(verdict);
  }

  /** The inner loop toggles a flag, and meets whenever that is set. */
  @Test
  void aLongLoopWithinALongLoopIsProved() {
    String inner =
        """
        again {
          state = (s32[], pred[], f32[2]) parameter(0) k = s32[] get-tuple-element(state), index=0
          trips = s32[] constant(100000) ROOT holds = pred[] compare(k, trips), direction=LT
        }
        toggle {
          state = (s32[], pred[], f32[2]) parameter(0) k = s32[] get-tuple-element(state), index=0
          take = pred[] get-tuple-element(state), index=1 value = f32[2] get-tuple-element(state), index=2
          %s
          one = s32[] constant(1) later = s32[] add(k, one) other = pred[] not(take)
          ROOT stepped = (s32[], pred[], f32[2]) tuple(later, other, next)
        }
        """
            .formatted(BRANCH);
    String body =
        """
        id = u32[] partition-id() two = u32[] constant(2) low = pred[] compare(id, two), direction=LT
        zero = s32[] constant(0) first = (s32[], pred[], f32[2]) tuple(zero, low, value)
        inner = (s32[], pred[], f32[2]) while(first), condition=again, body=toggle
        next = f32[2] get-tuple-element(inner), index=2
        """;
    assertThat(Dovetail.check(loop(inner, 1_000_000_000, body), Options.defaults()).verdict())
        .isEqualTo(Verdict.SAFE);
  }
}
