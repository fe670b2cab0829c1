package dev.dovetail.gate;

import static dev.dovetail.gate.Judging.changed;

import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** Bitcasts, and conversions that change places with what only moves elements. */
class MoveLawsTest {
  private static final Laws COLUMNS =
      new Laws(
          "",
          "x = f32[3,2]{0,1} parameter(0) g = f32[3,8]{0,1} all-gather(x), $ALL, dimensions={1}");
  private static final String FLAT =
      """
      x = f32[3,2]{0,1} parameter(0) flat = f32[6] bitcast(x)
      all = f32[24] all-gather(flat), $ALL, dimensions={0}
      g = f32[3,8]{0,1} bitcast(all)
      """;

  @Test
  void bitcastsCancelInsideAndOutsideFusions() {
    var laws =
        new Laws(
            "f { p = f32[6] parameter(0) b = f32[2,3] bitcast(p) ROOT n = f32[2,3] negate(b) }",
            "x = f32[2,3] parameter(0) y = f32[2,3] negate(x)");
    laws.accept(
        "x = f32[2,3] parameter(0) t = f32[3,2]{0,1} bitcast(x) u = f32[6] bitcast(t) y = f32[2,3]"
            + " fusion(u), kind=kLoop, calls=f");
    laws.refuse("x = f32[2,3] parameter(0) t = f32[2,3]{0,1} bitcast(x) y = f32[2,3] negate(t)");
  }

  @Test
  void anOperationOnAnotherViewIsAnother() {
    String sums =
        "x = f32[2,2] parameter(0) z = f32[] constant(0) v = f32[2,2]{1,0} bitcast(x) y = f32[2]"
            + " reduce(v, z), dimensions={0}, to_apply=add";
    new Laws("", sums).refuse(changed(sums, "{1,0}", "{0,1}"));
  }

  @Test
  void aTableOfIndicesIsReadByItsLayout() {
    String picked =
        """
        x = f32[4] parameter(0) c = s32[4] constant({0,1,2,3}) t = s32[2,2]{1,0} bitcast(c)
        e = s32[1,1] slice(t), slice={[0:1],[1:2]} i = s32[] bitcast(e)
        y = f32[1] dynamic-slice(x, i), dynamic_slice_sizes={1}
        """;
    new Laws("", picked).refuse(changed(picked, "{1,0}", "{0,1}"));
  }

  @Test
  void aGatherAlongTheMostMajorDimensionIsFlat() {
    COLUMNS.accept(FLAT);
    COLUMNS.accept(changed(FLAT, "f32[6]", "f32[2,3]", "f32[24]", "f32[8,3]"));
    COLUMNS.accept(
        changed(
            FLAT, "$ALL", "channel_id=7, replica_groups=[1,4]<=[4], use_global_device_ids=true"));
  }

  @Test
  void aGatherAlongAnotherDimensionOrInAnotherOrderIsRefused() {
    COLUMNS.refuse(changed(FLAT, "f32[6]", "f32[2,3]", "f32[24]", "f32[2,12]", "={0}", "={1}"));
    COLUMNS.refuse(changed(FLAT, "flat = f32[6] bitcast(x)", "flat = f32[6] reshape(x)"));
    COLUMNS.refuse(
        changed(
            FLAT, "$ALL", "channel_id=1, replica_groups={{0,2,1,3}}, use_global_device_ids=true"));
    new Laws("", changed(COLUMNS.given(), "{0,1}", "{1,0}"))
        .refuse(changed(FLAT, "{0,1}", "{1,0}"));
  }

  @Test
  void reductionsCommuteWithBitcasts() {
    String larger =
        "larger { a = f32[] parameter(0) b = f32[] parameter(1) ROOT m = f32[] maximum(a, b) }";
    var laws =
        new Laws(
            larger,
            """
            x = f32[3,4]{0,1} parameter(0) s = f32[3,4]{0,1} all-reduce(x), $ALL, to_apply=add
            y = f32[3,1]{0,1} reduce-scatter(s), $ALL, dimensions={1}, to_apply=add
            """);
    String flat =
        """
        x = f32[3,4]{0,1} parameter(0) f = f32[12] bitcast(x) s = f32[12] all-reduce(f), $ALL, to_apply=add
        r = f32[3] reduce-scatter(s), $ALL, dimensions={0}, to_apply=add
        y = f32[3,1]{0,1} bitcast(r)
        """;
    laws.accept(flat);
    laws.refuse(changed(flat, "{0}, to_apply=add", "{0}, to_apply=larger"));
  }

  @Test
  void aSliceMayWaitUntilAfterAReduction() {
    String early = "x = f32[8,6] parameter(0) s = f32[8,2] slice(x), slice={[0:8],[2:4]}\n";
    var scattered =
        new Laws("", early + "y = f32[2,2] reduce-scatter(s), $ALL, dimensions={0}, to_apply=add");
    String late =
        """
        p = f32[8,6] parameter(0) x = f32[8,6] copy(p)
        r = f32[2,6] reduce-scatter(x), $ALL, dimensions={0}, to_apply=add
        y = f32[2,2] slice(r), slice={[0:2],[2:4]}
        """;
    scattered.accept(late);
    scattered.refuse(changed(late, "[2:4]", "[3:5]"));

    var reduced = new Laws("", early + "y = f32[8,2] all-reduce(s), $ALL, to_apply=add");
    String whole =
        "p = f32[8,6] parameter(0) x = f32[8,6] copy(p) r = f32[8,6] all-reduce(x), $ALL,"
            + " to_apply=add y = f32[8,2] slice(r), slice={[0:8],[2:4]}";
    reduced.accept(whole);
    reduced.refuse(changed(whole, "[2:4]", "[0:2]"));
  }

  @Test
  void butNotOneAlongTheScatteredDimension() {
    String early =
        "x = f32[8] parameter(0) s = f32[4] slice(x), slice={[0:4]} y = f32[1] reduce-scatter(s),"
            + " $ALL, dimensions={0}, to_apply=add";
    String late =
        "p = f32[8] parameter(0) x = f32[8] copy(p) r = f32[2] reduce-scatter(x), $ALL,"
            + " dimensions={0}, to_apply=add y = f32[1] slice(r), slice={[0:1]}";
    new Laws("", early).refuse(late);
    new Laws("", changed(early, "[0:4]", "[0:8:2]")).accept(late);
  }

  private static final Laws NARROWED_LATE =
      new Laws(
          """
          f { p = f32[3,8]{0,1} parameter(0) b = f32[8,3] bitcast(p) c = bf16[8,3] convert(b)
            ROOT t = bf16[3,8] transpose(c), dimensions={1,0} }
          """,
          COLUMNS.given() + " y = bf16[3,8] fusion(g), kind=kLoop, calls=f");
  private static final String NARROWED_EARLY =
      """
      x = f32[3,2]{0,1} parameter(0) c = bf16[3,2]{0,1} convert(x)
      g = bf16[3,8]{0,1} all-gather(c), $ALL, dimensions={1}
      y = bf16[3,8] copy(g)
      """;

  @Test
  void aConversionMayGoAheadOfAGather() {
    NARROWED_LATE.accept(NARROWED_EARLY);
  }

  @Test
  void aConversionToAnotherTypeOrALostTransposeIsRefused() {
    NARROWED_LATE.refuse(
        changed(
            NARROWED_EARLY, "c = bf16", "c = f16", "g = bf16", "g = f16", "copy(g)", "convert(g)"));
    NARROWED_LATE.refuse(changed(NARROWED_EARLY, "copy(g)", "bitcast(g)"));
  }

  @Test
  void aReaderOfTheWideArrayMustKeepIt() {
    COLUMNS.refuse(
        changed(NARROWED_EARLY, "y = bf16[3,8] copy(g)", "y = f32[3,8]{0,1} convert(g)"));
  }

  @Test
  void aConversionPassesSlicesAndAnAllToAllButNoSum() {
    String moves =
        """
        a = T[4,2] all-to-all(in), channel_id=1, replica_groups={{0,1,2,3}}, dimensions={0}
        s = T[2,2] slice(a), slice={[1:4:2],[0:2]} out = T[4] reshape(s)
        """;
    UnaryOperator<String> late =
        middle ->
            "in = f32[4,2] parameter(0) "
                + middle.replace("T[", "f32[")
                + " y = f16[4] convert(out)";
    UnaryOperator<String> early =
        middle ->
            "x = f32[4,2] parameter(0) in = f16[4,2] convert(x) " + middle.replace("T[", "f16[");
    new Laws("", late.apply(moves)).accept(early.apply(moves));
    new Laws("", late.apply(moves)).refuse(early.apply(changed(moves, "1:4:2", "0:4:2")));

    String sum =
        "f = T[8] bitcast(in) s = T[8] all-reduce(f), $ALL, to_apply=add out = T[4] slice(s),"
            + " slice={[0:4]}";
    new Laws(
            "half { a = f16[] parameter(0) b = f16[] parameter(1) ROOT s = f16[] add(a, b) }",
            late.apply(sum))
        .refuse(early.apply(changed(sum, "=add", "=half")));
  }
}
