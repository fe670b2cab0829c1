package dev.dovetail.gate;

import static dev.dovetail.gate.Judging.changed;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Arrays that are written and read at known indices. */
class StackLawsTest {
  private static final String START =
      """
      a = f32[2,1,2] parameter(0) b = f32[2,1,2] parameter(1) c = f32[2,1,2] parameter(2)
      i0 = s32[] constant(0) i1 = s32[] constant(1) i2 = s32[] constant(2) i9 = s32[] constant(9)
      nought = f32[] constant(0)
      """;
  private static final String FILL = "s = f32[2,3,2] broadcast(nought), dimensions={}\n";
  private static final String BLANK =
      "s = f32[2,3,2] custom-call(), custom_call_target=\"AllocateBuffer\"\n";
  private static final String TWO_WRITES =
      """
      sa = f32[2,3,2] dynamic-update-slice(s, a, i0, i0, i0)
      sb = f32[2,3,2] dynamic-update-slice(sa, b, i0, i1, i0)
      """;
  private static final String THREE_WRITES =
      TWO_WRITES + "sc = f32[2,3,2] dynamic-update-slice(sb, c, i0, i2, i0)\n";

  private static String read(String stack, String index) {
    return "y = f32[2,1,2] dynamic-slice(%s, i0, %s, i0), dynamic_slice_sizes={2,1,2}"
        .formatted(stack, index);
  }

  private static String just(String array) {
    return START + "y = f32[2,1,2] copy(" + array + ")";
  }

  @Test
  void aReadFindsItsOwnWrite() {
    var laws = new Laws("", START + FILL + THREE_WRITES + read("sc", "i1"));
    laws.accept(just("b"));
    laws.refuse(just("a"));
    laws.refuse(just("c"));
  }

  @Test
  void theLastWriteCountsAndIndicesAreClamped() {
    var laws =
        new Laws(
            "",
            START
                + FILL
                + THREE_WRITES
                + "sd = f32[2,3,2] dynamic-update-slice(sc, a, i1, i9, i2)\n"
                + read("sd", "i2"));
    laws.accept(just("a"));
    laws.refuse(just("c"));
  }

  @Test
  void anUnsignedIndexIsNeverNegative() {
    var laws =
        new Laws(
            "",
            START
                + FILL
                + THREE_WRITES
                + "u0 = u64[] constant(0) far = u64[] constant(18446744073709551615)\n"
                + read("sc", "far").replace("i0", "u0"));
    laws.refuse(just("a"));
    assertThat(laws.verdict(just("c"), Gate.Limits.NONE)).isEqualTo("accepted");
  }

  @Test
  void aTileThatNothingWroteHoldsTheFirstValue() {
    var laws = new Laws("", START + FILL + TWO_WRITES + read("sb", "i2"));
    laws.accept(START + "y = f32[2,1,2] broadcast(nought), dimensions={}");
    laws.refuse(START + BLANK + TWO_WRITES + read("sb", "i2"));
    laws.refuse(just("b"));
  }

  @Test
  void theReaderMaySeeTheStackThroughABitcast() {
    String given =
        START
            + FILL
            + THREE_WRITES
            + """
            v = f32[3,2,2]{2,0,1} bitcast(sc)
            r = f32[1,2,2]{2,0,1} dynamic-slice(v, i1, i0, i0), dynamic_slice_sizes={1,2,2}
            y = f32[2,1,2] bitcast(r)
            """;
    new Laws("", given).accept(just("b"));
    new Laws("", changed(given, "{2,0,1}", "")).refuse(just("b"));
  }

  @Test
  void aWriteAcrossTilesHidesThem() {
    String across =
        "w = f32[1,2,2] bitcast(a) sd = f32[2,3,2] dynamic-update-slice(sc, w, i0, i1, i0)\n";
    new Laws("", START + FILL + THREE_WRITES + across + read("sd", "i1")).refuse(just("b"));
  }

  @Test
  void aStackThatIsWrittenWhollyNeedsNoFill() {
    var laws = new Laws("", START + FILL + THREE_WRITES);
    laws.accept(START + BLANK + THREE_WRITES);
    laws.accept(START + "y = f32[2,3,2] concatenate(a, b, c), dimensions={1}");
    laws.refuse(START + "y = f32[2,3,2] concatenate(a, c, b), dimensions={1}");
    new Laws("", START + FILL + TWO_WRITES).refuse(START + BLANK + TWO_WRITES);
    String twice = changed(THREE_WRITES, "c, i0, i2", "c, i0, i1");
    new Laws("", START + FILL + twice).refuse(START + BLANK + twice);
  }

  @Test
  void twoStacksCannotShareOneBlankBuffer() {
    String both =
        """
        sa = f32[2,3,2] dynamic-update-slice(s, a, i0, i0, i0)
        ta = f32[2,3,2] dynamic-update-slice(t, c, i0, i0, i0)
        sb = f32[2,3,2] dynamic-update-slice(sa, b, i0, i1, i0)
        """
            + read("sb", "i0");
    new Laws("", START + FILL + changed(FILL, "s = ", "t = ") + both)
        .refuse(START + BLANK + changed(both, "(t,", "(s,"));
  }

  /** A loop stacks its rows, and a second one multiplies them up from the last. */
  private static String longLoops(int trips, String first) {
    return """
    x = f32[2] parameter(0) nought = f32[] constant(0) s = f32[4096,2] %2$s
    zero = s32[] constant(0) i = s32[] copy(zero) j = s32[] copy(zero) own = f32[2] copy(x)
    t = (s32[], f32[2], f32[4096,2]) tuple(i, own, s)
    forth = (s32[], f32[2], f32[4096,2]) while(t), condition=below%1$d, body=write
    last = f32[2] get-tuple-element(forth), index=1 rows = f32[4096,2] get-tuple-element(forth), index=2
    u = (s32[], f32[2], f32[4096,2]) tuple(j, last, rows)
    back = (s32[], f32[2], f32[4096,2]) while(u), condition=all, body=read
    y = f32[2] get-tuple-element(back), index=1
    """
        .formatted(trips, first);
  }

  @Test
  void aLoopMustNotStopOneTripShortOfCoveringItsStack() {
    String state =
        """
        t = (s32[], f32[2], f32[4096,2]) parameter(0) i = s32[] get-tuple-element(t), index=0
        x = f32[2] get-tuple-element(t), index=1 s = f32[4096,2] get-tuple-element(t), index=2
        zero = s32[] constant(0) one = s32[] constant(1)
        """;
    String callees =
        """
        below4095 { %1$s n = s32[] constant(4095) ROOT go = pred[] compare(i, n), direction=LT }
        below4096 { %1$s n = s32[] constant(4096) ROOT go = pred[] compare(i, n), direction=LT }
        all { %1$s n = s32[] constant(4096) ROOT go = pred[] compare(i, n), direction=LT }
        write { %1$s row = f32[1,2] bitcast(x) u = f32[4096,2] dynamic-update-slice(s, row, i, zero)
          y = f32[2] sine(x) j = s32[] add(i, one) ROOT r = (s32[], f32[2], f32[4096,2]) tuple(j, y, u) }
        read { %1$s top = s32[] constant(4095) k = s32[] subtract(top, i)
          row = f32[1,2] dynamic-slice(s, k, zero), dynamic_slice_sizes={1,2} v = f32[2] bitcast(row)
          y = f32[2] add(x, v) j = s32[] add(i, one) ROOT r = (s32[], f32[2], f32[4096,2]) tuple(j, y, s) }
        """
            .formatted(state);
    String fill = "broadcast(nought), dimensions={}";
    String blank = "custom-call(), custom_call_target=\"AllocateBuffer\"";
    new Laws(callees, longLoops(4096, fill)).accept(longLoops(4096, blank));
    new Laws(callees, longLoops(4095, fill)).refuse(longLoops(4095, blank));
  }

  private static final String CALL = "f32[2] custom-call(v), custom_call_target=\"__cublas$gemm\"";
  private static final String NOTE =
      ", backend_config={\"dynamic_slice_config\":{\"byte_offset\":\"8\",\"byte_stride\":\"0\"}}";
  private static final String WRAPPER =
      """
      NAME { s = f32[3,2] parameter(0) zero = s32[] constant(0) one = s32[] constant(1)
        row = f32[1,2] dynamic-slice(s, one, zero), dynamic_slice_sizes={1,2}%s
        v = f32[2] bitcast(row) ROOT y = %s }
      """
          .formatted(NOTE, CALL);
  private static final String WRAPPERS =
      changed(WRAPPER, "NAME", "right")
          + changed(WRAPPER, "NAME", "stale", "\"8\"", "\"16\"")
          + changed(WRAPPER, "NAME", "bare", NOTE, "");
  private static final String WRAPPED =
      """
      s = f32[3,2] parameter(0) y = f32[2] fusion(s), kind=kCustom, calls=right, backend_config={"fusion_backend_config":{"custom_fusion_config":{"name":"dynamic_slice_fusion"}}}
      """;
  private static final String UNWRAPPED =
      "s = f32[3,2] parameter(0) row = f32[1,2] slice(s), slice={[1:2],[0:2]} v = f32[2]"
          + " bitcast(row) y = "
          + CALL;

  @Test
  void slicesAroundALibraryCallMayBeUnwrapped() {
    var laws = new Laws(WRAPPERS, WRAPPED);
    assertThat(laws.verdict(UNWRAPPED, Gate.Limits.NONE)).isEqualTo("accepted");
    laws.refuse(changed(UNWRAPPED, "[1:2]", "[2:3]"));
  }

  @Test
  void whileTheyAreWrappedTheyNeedTrueOffsets() {
    var laws = new Laws(WRAPPERS, WRAPPED);
    laws.refuse(changed(WRAPPED, "right", "stale"));
    laws.refuse(changed(WRAPPED, "right", "bare"));
    new Laws(WRAPPERS, changed(WRAPPED, "right", "stale")).refuse(UNWRAPPED);
    new Laws(WRAPPERS, changed(WRAPPED, "dynamic_slice_fusion", "another")).refuse(UNWRAPPED);
  }
}
