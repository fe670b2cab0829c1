package dev.dovetail.memory;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.Options;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Analysis;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemoryTest {
  private static final long MIB = 1 << 20;

  /** In the text, M is an array of 1 MiB. */
  private static Analysis analyze(String header, String callees, String entry) {
    UnaryOperator<String> sized = text -> text.replaceAll("\\bM\\b", "f32[262144]");
    return Dovetail.analyze(
        Fixtures.module(header, sized.apply(callees), sized.apply(entry)), Options.defaults());
  }

  private static long mebibytes(String header, String callees, String entry) {
    return analyze(header, callees, entry).prediction().peakBytes() / MIB;
  }

  @Test
  void elementwiseKernelsReuseADyingOperand() {
    assertThat(
            mebibytes("", "", "x = M parameter(0) a = M negate(x) b = M negate(a) c = M negate(b)"))
        .isEqualTo(2);
    assertThat(
            mebibytes(
                "", "", "x = M parameter(0) a = M negate(x) b = M reverse(a), dimensions={0}"))
        .isEqualTo(3);
  }

  @Test
  void aDonatedArgumentHoldsTheResult() {
    assertThat(
            mebibytes(
                ", input_output_alias={ {}: (0, {}, may-alias) }",
                "",
                "x = M parameter(0) a = M negate(x)"))
        .isEqualTo(1);
  }

  @Test
  void anAsyncOperandLivesUntilTheDone() {
    String start =
        "x = M parameter(0) a = M negate(x) s = (M, M) collective-permute-start(a), channel_id=1,"
            + " source_target_pairs={{0,1}}\n";
    String other = "b = M reverse(x), dimensions={0} c = f32[1] slice(b), slice={[0:1]}\n";
    String done = "d = M collective-permute-done(s)\n";
    assertThat(mebibytes("", "", start + done + other + "r = (M, f32[1]) tuple(d, c)"))
        .isEqualTo(3);
    assertThat(mebibytes("", "", start + other + done + "r = (M, f32[1]) tuple(d, c)"))
        .isEqualTo(4);
  }

  @Test
  void aLoopCountsItsStateOnceAndItsBodyOnTop() {
    String loop =
        """
        more { p = (M) parameter(0) ROOT t = pred[] constant(true) }
        body { p = (M) parameter(0) v = M get-tuple-element(p), index=0
          wide = f32[4,262144] broadcast(v), dimensions={1} zero = f32[] constant(0)
          next = M reduce(wide, zero), dimensions={0}, to_apply=add ROOT r = (M) tuple(next) }
        """;
    assertThat(
            mebibytes(
                "",
                loop,
                "x = M parameter(0) a = M negate(x) t = (M) tuple(a) w = (M) while(t),"
                    + " condition=more, body=body"))
        .isEqualTo(6);
  }

  @Test
  void hostMemoryIsCountedApart() {
    Analysis analysis = analyze("", "", "x = M parameter(0) h = f32[262144]{0:S(5)} copy(x)");
    assertThat(analysis.prediction().peakBytes() / MIB).isEqualTo(1);
    assertThat(analysis.hostPeakBytes()).isEqualTo(MIB);
  }

  @Test
  void aCallFreesItsOperandAtTheCalleesLastUse() {
    String steps =
        "b = M reverse(p), dimensions={0} c = M reverse(b), dimensions={0} ROOT d = f32[1]"
            + " slice(c), slice={[0:1]}\n";
    String first = "x = f32[] parameter(0) p = M broadcast(x), dimensions={}\n";
    assertThat(
            mebibytes(
                "",
                "f { p = M parameter(0) " + steps + "}",
                first + "r = f32[1] call(p), to_apply=f"))
        .isEqualTo(mebibytes("", "", first + steps))
        .isEqualTo(2);
  }

  @Test
  void aCalleesResultMayTakeThePlaceOfItsOperand() {
    assertThat(
            mebibytes(
                "",
                "f { p = f32[] parameter(0) a = M broadcast(p), dimensions={} ROOT b = M negate(a)"
                    + " }",
                "x = f32[] parameter(0) c = M call(x), to_apply=f r = f32[1] slice(c),"
                    + " slice={[0:1]}"))
        .isEqualTo(1);
  }

  @Test
  void anAsyncCallHasScratchMemory() {
    assertThat(
            mebibytes(
                "",
                "f { p = f32[] parameter(0) a = M broadcast(p), dimensions={} ROOT b = f32[1]"
                    + " slice(a), slice={[0:1]} }",
                "x = f32[] parameter(0) s = ((f32[]), f32[1]) call-start(x), to_apply=f d = f32[1]"
                    + " call-done(s)"))
        .isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "all-reduce(a), $ALL, to_apply=add | 1",
        "sort(a), dimensions={0}, to_apply=less | 1",
        "collective-permute(a), channel_id=1, source_target_pairs={{0,1}} | 2"
      })
  void sortsAndPlainReductionsWorkInPlace(String operation, long expected) {
    assertThat(
            mebibytes(
                "",
                "less { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = pred[] compare(a,"
                    + " b), direction=LT }",
                "x = f32[] parameter(0) a = M broadcast(x), dimensions={} b = M "
                    + operation
                    + " c = f32[1] slice(b), slice={[0:1]}"))
        .isEqualTo(expected);
  }

  /** Neither space may borrow the result's allocation, but one shares the others' heap. */
  @ParameterizedTest
  @CsvSource({"0, 2", "7, 2", "1, 3"})
  void aMemorySpaceKeepsItsBuffersApart(int space, long expected) {
    assertThat(
            mebibytes(
                "",
                "",
                """
                x = f32[] parameter(0) a = f32[262144]{0:S(%d)} broadcast(x), dimensions={}
                b = f32[1] slice(a), slice={[0:1]} c = f32[] reshape(b)
                d = M broadcast(c), dimensions={} r = M reverse(d), dimensions={0}\
                """
                    .formatted(space)))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"'own, other', 2", "'other, own', 3"})
  void onlyAKernelsFirstReductionReadsBeforeItWrites(String reductions, long expected) {
    String kernel =
        """
        f { p = M parameter(0) q = M parameter(1) zero = f32[] constant(0) sum = M add(p, q)
          own = f32[] reduce(sum, zero), dimensions={0}, to_apply=add
          other = f32[] reduce(q, zero), dimensions={0}, to_apply=add
          ROOT t = (M, f32[], f32[]) tuple(sum, %s) }\
        """
            .formatted(reductions);
    assertThat(
            mebibytes(
                "",
                kernel,
                """
                x = M parameter(0) y = M sine(x) w = (M, f32[], f32[]) fusion(y, x), kind=kInput, calls=f
                v = M get-tuple-element(w), index=0 r = f32[1] slice(v), slice={[0:1]}\
                """))
        .isEqualTo(expected);
  }

  @Test
  void aLateOperandLivesUntilTheDoneAndMayBeOverwritten() {
    String update =
        """
        f { small = f32[1] parameter(0) big = M parameter(1) at = s32[] constant(0)
          ROOT u = M dynamic-update-slice(big, small, at) }\
        """;
    assertThat(
            mebibytes(
                "",
                update,
                """
                x = f32[1] parameter(0) s = ((f32[1]), ()) async-start(x), calls=f
                big = M iota(), iota_dimension=0 u = ((f32[1], M), M) async-update(s, big)
                d = M async-done(u) r = f32[1] slice(d), slice={[0:1]}\
                """))
        .isEqualTo(1);
  }

  /** Each result is idle just while one temporary lives, and they fill several shelves. */
  @Test
  void eachOfManyTemporariesFindsTheOneIdleAllocation() {
    int width = 300;
    String updates =
        IntStream.range(0, width)
            .mapToObj(i ->
                "p# = M parameter(#) a# = f32[1] slice(p#), slice={[0:1]} b# = f32[] reshape(a#) c# = M broadcast(b#), dimensions={}"
                        .replace("#", String.valueOf(i))
                    + " d# = f32[1] slice(c#), slice={[0:1]} e# = f32[] reshape(d#) r# = M broadcast(e#), dimensions={}\n"
                        .replace("#", String.valueOf(i)))
            .collect(joining());
    String results =
        IntStream.range(0, width).mapToObj(i -> "r" + i).collect(joining(", ", "t = tuple(", ")"));
    String donations =
        IntStream.range(0, width)
            .mapToObj(i -> "{" + i + "}: (" + i + ", {})")
            .collect(joining(", ", ", input_output_alias={", "}"));
    assertThat(mebibytes(donations, "", updates + results)).isEqualTo(width);
  }

  @Property(tries = 300, seed = "1")
  void thePeakOfAnOrderIsThatOfTheReorderedModule(@ForAll long seed) {
    HloModule module = Dovetail.parse(RandomModule.text(seed));
    var random = new Random(seed);
    var byName = new HashMap<String, int[]>();
    // Often only the entry, as a change within an async call takes another path.
    for (Computation computation :
        random.nextBoolean() ? module.computations() : List.of(module.entry())) {
      byName.put(computation.name(), randomOrder(computation, random));
    }
    var orders = new Orders(byName);
    assertThat(MemoryModel.of(module).peakBytes(orders))
        .isEqualTo(MemoryModel.of(orders.applyTo(module)).peakBytes());
  }

  private static int[] randomOrder(Computation computation, Random random) {
    var waiting = new ArrayList<>(IntStream.range(0, computation.size()).boxed().toList());
    var order = new ArrayList<Integer>();
    while (!waiting.isEmpty()) {
      int place = random.nextInt(waiting.size());
      if (Arrays.stream(computation.predecessorIds(waiting.get(place))).allMatch(order::contains)) {
        order.add(waiting.remove(/* index */ place));
      }
    }
    return order.stream().mapToInt(Integer::intValue).toArray();
  }

  @Property(tries = 100, seed = "1")
  void theHeapPlacesBuffersAsAPlainBestFitDoes(@ForAll long seed) {
    var random = new Random(seed);
    var space = new AddressSpace(300);
    var placed = new ArrayList<long[]>();
    for (int i = 0; i < 60; i++) {
      int first = random.nextInt(300);
      int last = first + random.nextInt(300 - first);
      long bytes = 256L * (1 + random.nextInt(9));
      long top = 0;
      long address = -1;
      long tightest = Long.MAX_VALUE;
      for (long[] other :
          placed.stream()
              .filter(b -> b[0] <= last && first <= b[1])
              .sorted(Comparator.comparingLong(b -> b[2]))
              .toList()) {
        if (other[2] - top >= bytes && other[2] - top < tightest) {
          tightest = other[2] - top;
          address = top;
        }
        top = Math.max(top, other[3]);
      }
      address = address < 0 ? top : address;
      placed.add(new long[] {first, last, address, address + bytes});
      space.place(bytes, new int[] {first, last});
      assertThat(space.heightBytes())
          .isEqualTo(placed.stream().mapToLong(b -> b[3]).max().orElseThrow());
    }
  }
}
