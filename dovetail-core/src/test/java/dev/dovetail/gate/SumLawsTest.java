package dev.dovetail.gate;

import static dev.dovetail.gate.Judging.changed;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** Sums across devices that are made once, and not for each addend. */
class SumLawsTest {
  private static final String REDUCERS =
      """
      larger { a = f32[] parameter(0) b = f32[] parameter(1) ROOT m = f32[] maximum(a, b) }
      narrow { a = bf16[] parameter(0) b = bf16[] parameter(1) ROOT s = bf16[] add(a, b) }
      """;
  private static final String PAIRS =
      "channel_id=1, replica_groups={{0,1},{2,3}}, use_global_device_ids=true";
  private static final String START =
      """
      acc = f32[4] parameter(0) x = f32[4] parameter(1) y = f32[4] parameter(2)
      nought = f32[] constant(0) zeros = f32[4] broadcast(nought), dimensions={}
      """;
  private static final String EACH =
      START
          + """
          rx = f32[4] all-reduce(x), $ALL, to_apply=add
          ry = f32[4] all-reduce(y), $ALL, to_apply=add
          first = f32[4] add(acc, rx) out = f32[4] add(first, ry)
          """;
  private static final String ONCE =
      START
          + """
          first = f32[4] add(zeros, x) local = f32[4] add(first, y)
          total = f32[4] all-reduce(local), $ALL, to_apply=add
          out = f32[4] add(acc, total)
          """;
  private static final Laws LAWS = new Laws(REDUCERS, EACH);

  @Test
  void oneAllReduceMayReplaceSeveral() {
    LAWS.acceptReassociated(ONCE, 1e-5);
  }

  @Test
  void soMayOneReduceScatterBehindBitcasts() {
    UnaryOperator<String> scattering =
        text ->
            text.replace("acc = f32[4]", "acc = f32[1,1]")
                .replaceAll(
                    "(\\w+) = f32\\[4] all-reduce\\((\\w+)\\), (.*)",
                    "$1Flat = f32[1] reduce-scatter($2), dimensions={0}, $3\n"
                        + "$1 = f32[1,1] bitcast($1Flat)")
                .replaceAll("f32\\[4] add\\((acc|first, ry)", "f32[1,1] add($1");
    new Laws("", scattering.apply(EACH)).acceptReassociated(scattering.apply(ONCE), 1e-5);
  }

  /** Adds up a scaled part of each addend, behind its all-reduce or ahead of the only one. */
  private static String parts(String factor, boolean once) {
    var text =
        new StringBuilder(START + "c = " + factor + " cs = f32[2] broadcast(c), dimensions={}\n");
    for (String addend : List.of("x", "y")) {
      text.append(
          """
          %1$sAll = f32[4] %2$s
          %1$sPart = f32[2] slice(%1$sAll), slice={[1:3]} %1$sLess = f32[2] negate(%1$sPart)
          %1$sScaled = f32[2] multiply(cs, %1$sLess)
          """
              .formatted(
                  addend,
                  (once ? "copy(%s)" : "all-reduce(%s), $ALL, to_apply=add").formatted(addend)));
    }
    return text
        + "sum = f32[2] add(xScaled, yScaled)"
        + (once ? " all = f32[2] all-reduce(sum), $ALL, to_apply=add out = f32[2] copy(all)" : "");
  }

  @Test
  void aSumMayPassSlicesAndConstantFactors() {
    String quarter = "f32[] constant(0.25)";
    var laws = new Laws("", parts(quarter, false));
    laws.acceptReassociated(parts(quarter, true), 1e-5);
    laws.refuse(changed(parts(quarter, true), "[1:3]", "[0:2]"));
    laws.refuse(changed(parts(quarter, true), "negate", "copy"));
    for (String factor : List.of("f32[] parameter(3)", "f32[] constant(inf)")) {
      new Laws("", parts(factor, false)).refuse(parts(factor, true));
    }
    new Laws("", changed(parts(quarter, false), "negate", "abs"))
        .refuse(changed(parts(quarter, true), "negate", "abs"));
  }

  @Test
  void theLikeliestBugsAreRefused() {
    LAWS.refuse(changed(ONCE, "$ALL", PAIRS));
    LAWS.refuse(changed(ONCE, "to_apply=add", "to_apply=larger"));
    LAWS.refuse(changed(ONCE, "add(first, y)", "add(first, x)"));
    LAWS.refuse(changed(ONCE, "all-reduce(local)", "all-reduce(first)"));
    LAWS.refuse(changed(ONCE, "constant(0)", "constant(1)"));
    LAWS.refuse(changed(ONCE, "add(acc, total)", "add(zeros, total)"));
    LAWS.refuse(changed(ONCE, "add(zeros, x)", "add(acc, x)", "add(acc, total)", "copy(total)"));
  }

  @Test
  void maximaAndSumsOfOtherGroupsDoNotMerge() {
    new Laws(REDUCERS, changed(EACH, "=add", "=larger")).refuse(changed(ONCE, "=add", "=larger"));
    new Laws(REDUCERS, changed(EACH, "(y), $ALL", "(y), " + PAIRS)).refuse(ONCE);
  }

  @Test
  void aSumThatIsScaledByAnotherCannotWait() {
    String scaled =
        changed(
            EACH,
            "first = f32[4] add(acc, rx) out = f32[4] add(first, ry)",
            "p = f32[4] multiply(rx, ry) out = f32[4] add(acc, p)");
    new Laws(REDUCERS, scaled).refuse(changed(ONCE, "add(first, y)", "multiply(first, y)"));
  }

  @Test
  void aTotalThatOnlyOneDeviceCarriesOnCannotWait() {
    String mask =
        """
        id = u32[] partition-id() u0 = u32[] constant(0) is = pred[] compare(id, u0), direction=EQ
        mask = pred[4] broadcast(is), dimensions={} kept = f32[4] select(mask, first, zeros)
        """;
    new Laws(REDUCERS, changed(EACH, "out = f32[4] add(first,", mask + "out = f32[4] add(kept,"))
        .refuse(changed(ONCE, "local = f32[4] add(first,", mask + "local = f32[4] add(kept,"));
  }

  private static final String NARROW_START =
      changed(START, "x = f32", "x = bf16", "y = f32", "y = bf16");
  private static final String NARROW_EACH =
      NARROW_START
          + """
          rx = bf16[4] all-reduce(x), $ALL, to_apply=narrow
          ry = bf16[4] all-reduce(y), $ALL, to_apply=narrow
          wx = f32[4] convert(rx) wy = f32[4] convert(ry)
          first = f32[4] add(acc, wx) out = f32[4] add(first, wy)
          """;
  private static final String WIDE_ONCE =
      NARROW_START
          + """
          wx = f32[4] convert(x) wy = f32[4] convert(y)
          first = f32[4] add(zeros, wx) local = f32[4] add(first, wy)
          total = f32[4] all-reduce(local), $ALL, to_apply=add
          out = f32[4] add(acc, total)
          """;

  @Test
  void aSumMayBeMadeInTheWiderType() {
    new Laws(REDUCERS, NARROW_EACH).acceptReassociated(WIDE_ONCE, 0.1);
  }

  @Test
  void butNeverInTheNarrower() {
    new Laws(REDUCERS, NARROW_EACH)
        .refuse(
            NARROW_START
                + """
                local = bf16[4] add(x, y) total = bf16[4] all-reduce(local), $ALL, to_apply=narrow
                wide = f32[4] convert(total) out = f32[4] add(acc, wide)
                """);
    new Laws(REDUCERS, WIDE_ONCE).refuse(NARROW_EACH);
  }

  @Test
  void notEvenWhereTheModuleHasBothSums() {
    String both =
        NARROW_START
            + """
            rx = bf16[4] all-reduce(x), $ALL, to_apply=narrow late = f32[4] convert(rx)
            wx = f32[4] convert(x) early = f32[4] all-reduce(wx), $ALL, to_apply=add
            rough = f32[4] add(acc, late) fine = f32[4] add(acc, early)
            out = (f32[4], f32[4]) tuple(rough, fine)
            """;
    var laws = new Laws(REDUCERS, both);
    laws.refuse(changed(both, "add(acc, early)", "add(acc, late)"));
    assertThat(laws.verdict(both, Gate.Limits.NONE.withReassociation())).isEqualTo("accepted");
  }

  @Test
  void aTotalFromAnEarlierLoopMayBeAddedTo() {
    String earlier = "z = f32[4] sine(acc) before = f32[4] all-reduce(z), $ALL, to_apply=add\n";
    new Laws("", changed(EACH, START, START + earlier, "add(acc,", "add(before,"))
        .acceptReassociated(changed(ONCE, START, START + earlier, "add(acc,", "add(before,"), 1e-5);
  }

  @Test
  void addendsComeInAnyOrderButEachAsOften() {
    var names = new ArrayList<String>();
    var arrays = new StringBuilder("v0 = f32[4] parameter(0)\n");
    var random = new Random(1);
    for (int i = 1; i <= 40; i++) {
      arrays.append("v%d = f32[4] sine(v%d)\n".formatted(i, i - 1));
      names.addAll(Collections.nCopies(1 + random.nextInt(3), "v" + i));
    }
    var laws = new Laws("", arrays + sumAtRandom(names, random));
    for (int i = 0; i < 10; i++) {
      laws.acceptReassociated(arrays + sumAtRandom(names, random), 1e-3);
      var others = new ArrayList<>(names);
      others.set(random.nextInt(others.size()), "v0");
      laws.refuse(arrays + sumAtRandom(others, random));
      others = new ArrayList<>(names);
      others.add(names.get(random.nextInt(names.size())));
      laws.refuse(arrays + sumAtRandom(others, random));
    }
  }

  private static String sumAtRandom(List<String> addends, Random random) {
    var left = new ArrayList<>(addends);
    var text = new StringBuilder();
    while (left.size() > 1) {
      Collections.shuffle(left, random);
      String sum = "sum" + left.size();
      text.append("%s = f32[4] add(%s, %s)\n".formatted(sum, left.removeLast(), left.removeLast()));
      left.add(sum);
    }
    return text.toString();
  }
}
