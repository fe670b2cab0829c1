package dev.dovetail.gate;

import static dev.dovetail.Fixtures.module;
import static dev.dovetail.gate.Judging.changed;
import static dev.dovetail.gate.Judging.verdict;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Programs;
import dev.dovetail.hlo.HloModule;
import org.junit.jupiter.api.Test;

/** Candidates that look the same as their module, and would go wrong on a GPU. */
class SubtleRefusalsTest {
  private void assertRefused(HloModule given, HloModule candidate) {
    assertThat(verdict(given, candidate)).isNotEqualTo("accepted");
  }

  /** The candidate is the module with each odd string replaced by the next. */
  private void assertRefused(String callees, String entry, String... pairs) {
    String[] both = changed(callees + "@@" + entry, pairs).split("@@", -1);
    assertRefused(module("", callees, entry), module("", both[0], both[1]));
  }

  @Test
  void foldingASliceUsesItsOwnTablesSize() {
    assertRefused(
        "",
        """
        small = s32[2] constant({1,2}) large = s32[4] constant({10,20,30,40}) i = s32[] constant(3)
        a = s32[1] dynamic-slice(small, i), dynamic_slice_sizes={1}
        b = s32[1] dynamic-slice(large, i), dynamic_slice_sizes={1}
        ROOT r = s32[1] add(a, b)
        """,
        "dynamic-slice(large, i), dynamic_slice_sizes={1}",
        "constant({20})");
  }

  @Test
  void foldingAComparisonUsesItsOwnType() {
    assertRefused(
        "",
        """
        u = u64[] constant(1) a = pred[] compare(u, u), direction=LT
        m = s32[] constant(-1) z = s32[] constant(0) b = pred[] compare(m, z), direction=LT
        c = pred[] or(a, b) ROOT r = s32[] convert(c)
        """,
        "compare(m, z), direction=LT",
        "constant(false)");
  }

  private static final String X = "x = s32[4] iota(), iota_dimension=0\n";

  @Test
  void aFusionMustNotReadElsewhereWhatItUpdatesInPlace() {
    assertRefused(
        module(
            "p = f32[8] parameter(0) x = f32[8] negate(p) one = s32[] constant(1) s = f32[7]"
                + " slice(x), slice={[0:7]} ROOT r = f32[8] dynamic-update-slice(x, s, one)"),
        module(
            "",
            "f { x = f32[8] parameter(0) one = s32[] constant(1) s = f32[7] slice(x), slice={[0:7]}"
                + " ROOT r = f32[8] dynamic-update-slice(x, s, one) }",
            "p = f32[8] parameter(0) x = f32[8] negate(p) ROOT r = f32[8] fusion(x), kind=kLoop,"
                + " calls=f"));
  }

  private static final String ALIAS = ", output_to_operand_aliasing={{}: (0, {})}";

  @Test
  void aKernelMustNotGainAnAlias() {
    assertRefused(
        "f { p = s32[4] parameter(0) ROOT v = s32[4] reverse(p), dimensions={0} }",
        X + "ROOT r = s32[4] fusion(x), kind=kLoop, calls=f", "calls=f", "calls=f" + ALIAS);
  }

  @Test
  void aCustomCallMustNotLoseItsAlias() {
    assertRefused(
        "",
        X + "ROOT r = s32[4] custom-call(x), custom_call_target=\"update_one_row\"" + ALIAS,
        ALIAS,
        "");
  }

  @Test
  void anAllToAllMustNotBeMadeInPlace() {
    assertRefused(
        "w { p = s32[4] parameter(0) ROOT v = s32[4] all-to-all(p), channel_id=1,"
            + " replica_groups={{0,1,2,3}}, dimensions={0} }",
        X + "s = ((s32[4]), s32[4]) async-start(x), calls=w ROOT r = s32[4] async-done(s)",
        "calls=w",
        "calls=w, output_to_operand_aliasing={{1}: (0, {})}");
  }

  @Test
  void twoBranchesMustNotReturnConstantsInOneBuffer() {
    assertRefused(
        """
        yes { p = () parameter(0) a = s32[] constant(1) ROOT ca = s32[] copy(a) }
        no { p = () parameter(0) b = s32[] constant(2) ROOT cb = s32[] copy(b) }
        """,
        """
        id = u32[] partition-id() z = u32[] constant(0) is = pred[] compare(id, z), direction=EQ e = () tuple()
        ROOT r = s32[] conditional(is, e, e), true_computation=yes, false_computation=no
        """,
        "a = s32[] constant(1) ROOT ca = s32[] copy(a)",
        "ROOT a = s32[] constant(1)",
        "b = s32[] constant(2) ROOT cb = s32[] copy(b)",
        "ROOT b = s32[] constant(2)");
  }

  private static String more(String state, int counter, int bound) {
    return "more { t = %s parameter(0) at = s32[] get-tuple-element(t), index=%d n = s32[] constant(%d) ROOT go = pred[] compare(at, n), direction=LT }\n"
        .formatted(state, counter, bound);
  }

  @Test
  void aBodyMustNotReturnAConstantAsItsState() {
    assertRefused(
        more("(s32[], s32[])", 0, 3)
            + """
            body { s = (s32[], s32[]) parameter(0) i = s32[] get-tuple-element(s), index=0 one = s32[] constant(1)
              seven = s32[] constant(7) c = s32[] copy(seven) j = s32[] add(i, one) ROOT r = (s32[], s32[]) tuple(j, c) }
            """,
        """
        z = s32[] constant(0) i = s32[] copy(z) v = s32[] copy(z) init = (s32[], s32[]) tuple(i, v)
        ROOT loop = (s32[], s32[]) while(init), condition=more, body=body
        """,
        "tuple(j, c)",
        "tuple(j, seven)");
  }

  @Test
  void twoResultsMustNotShareABuffer() {
    assertRefused(
        "", X + "c = s32[4] copy(x) ROOT r = (s32[4], s32[4]) tuple(x, c)", "(x, c)", "(x, x)");
  }

  @Test
  void aResultMustNotBeAnArgumentThatIsNotDonated() {
    assertRefused(
        "",
        "x = f32[4] parameter(0) c = f32[4] copy(x) ROOT r = (f32[4]) tuple(c)",
        "tuple(c)",
        "tuple(x)");
  }

  @Test
  void aResultMustNotBeAConstantsOwnBuffer() {
    assertRefused(
        "",
        "x = s32[2] constant({1,2}) c = s32[2] copy(x) ROOT r = (s32[2]) tuple(c)",
        "tuple(c)",
        "tuple(x)");
  }

  @Test
  void aLongLoopsAnnotationMustFollowItsCounter() {
    String callees =
        """
        body { s = (s32[], s32[]) parameter(0) i = s32[] get-tuple-element(s), index=%d k = s32[] get-tuple-element(s), index=%d
          j = s32[] add(i, k) ROOT r = (s32[], s32[]) tuple(%s) }
        """;
    String entry =
        """
        z = s32[] constant(0) one = s32[] constant(1) i = s32[] copy(z) k = s32[] copy(one) init = (s32[], s32[]) tuple(%s)
        loop = (s32[], s32[]) while(init), condition=more, body=body, backend_config={"known_trip_count":{"n":"5000"},"known_induction_variable":{"tuple_index":"0"},"known_init_step":{"init":"0","step":"1"}}
        ROOT out = s32[] get-tuple-element(loop), index=%d
        """;
    assertRefused(
        module(
            "",
            more("(s32[], s32[])", 0, 5000) + callees.formatted(0, 1, "j, k"),
            entry.formatted("i, k", 0)),
        module(
            "",
            more("(s32[], s32[])", 1, 5000) + callees.formatted(1, 0, "k, j"),
            entry.formatted("k, i", 1)));
  }

  @Test
  void aLoopThatMayNotEndMustNotLeaveItsGuard() {
    String loop =
        """
        more { t = s32[] parameter(0) z = s32[] constant(0) ROOT go = pred[] compare(t, z), direction=NE }
        body { s = s32[] parameter(0) two = s32[] constant(2) ROOT j = s32[] subtract(s, two) }
        no { p = s32[] parameter(0) ROOT c = s32[] copy(p) }
        """;
    String even =
        """
        f = f32[] parameter(0) m = f32[] multiply(f, f) nought = f32[] constant(0) ge = pred[] compare(m, nought), direction=GE
        x = s32[] convert(ge) one = s32[] constant(1) is = pred[] compare(x, one), direction=NE c = s32[] copy(x)
        """;
    String choice =
        "ROOT r = s32[] conditional(is, %s, x), true_computation=yes, false_computation=no";
    assertRefused(
        module(
            "",
            loop
                + "yes { p = s32[] parameter(0) ROOT l = s32[] while(p), condition=more, body=body"
                + " }",
            even + choice.formatted("c")),
        module(
            "",
            loop + "yes { ROOT p = s32[] parameter(0) }",
            even + "l = s32[] while(c), condition=more, body=body " + choice.formatted("l")));
  }

  private static final String MINE =
      "id = u32[] partition-id() n = s32[] convert(id) x = s32[2] broadcast(n), dimensions={} tok ="
          + " token[] after-all()\n";

  private static String transfers(String text) {
    return text.replace("$T", "(s32[2], u32[], token[])")
        .replace("$P", Programs.over("{{0,1},{2,3}}", ""));
  }

  @Test
  void aCopyOfASendDoesNotFreeItsOperand() {
    String update = "u = s32[2] dynamic-update-slice(x, nine, z)\n";
    String done = "sent = token[] send-done(c), channel_id=1\n";
    assertRefused(
        "",
        transfers(
            MINE
                + """
                nine = s32[1] constant({9}) z = s32[] constant(0)
                recv = $T recv(tok), $P
                send = $T send(x, tok), $P
                c = $T copy(send)
                """
                + done
                + update
                + """
                got = (s32[2], token[]) recv-done(recv), channel_id=1 v = s32[2] get-tuple-element(got), index=0
                ROOT r = (s32[2], s32[2]) tuple(v, u)
                """),
        done + update,
        update + done);
  }

  @Test
  void aReceiveMustNotBeReadBeforeItsDone() {
    assertRefused(
        "",
        transfers(
            MINE
                + """
                recv = $T recv(tok), $P
                send = $T send(x, tok), $P
                sent = token[] send-done(send), channel_id=1
                got = (s32[2], token[]) recv-done(recv), channel_id=1 v = s32[2] get-tuple-element(got), index=0
                ROOT r = s32[2] negate(v)
                """),
        "sent = token[]",
        "early = s32[2] get-tuple-element(recv), index=0 ROOT e = s32[2] negate(early) sent ="
            + " token[]",
        "ROOT r = s32[2] negate(v)",
        "");
  }

  @Test
  void aCarriedReceiveMustNotBeReadBeforeItsDone() {
    String text = Dovetail.print(Programs.carried(true, true));
    String early =
        text.replaceFirst("(?m)^.*value = .*\n", "")
            .replaceFirst(
                "(?m)^( *%?received = .*open.*)$",
                "early = f32[2] get-tuple-element(open), index=0\nvalue = f32[2] copy(early)\n$1");
    assertThat(early).contains("copy(early)");
    assertRefused(Dovetail.parse(text), Dovetail.parse(early));
  }

  @Test
  void aCollectiveMustNotBeReadBeforeItsDone() {
    assertRefused(
        "w { p = s32[2] parameter(0) ROOT v = s32[8] all-gather(p), $ALL, dimensions={0} }",
        MINE
            + "s = ((s32[2]), s32[8]) async-start(x), calls=w d = s32[8] async-done(s) ROOT r ="
            + " s32[8] negate(d)",
        "d = s32[8] async-done(s) ROOT r = s32[8] negate(d)",
        "e = s32[8] get-tuple-element(s), index=1 ROOT r = s32[8] negate(e) d = s32[8]"
            + " async-done(s)");
  }

  @Test
  void anOperandInFlightMustNotBeOverwrittenAndPutBack() {
    String state = "(s32[], s32[2], s32[8], s32[2])";
    String done = "d = s32[8] async-done(g)\n";
    String change =
        "u = s32[2] dynamic-update-slice(x, nine, one) o = s32[2] negate(u) back = s32[2]"
            + " copy(saved)\n";
    assertRefused(
        "w { p = s32[2] parameter(0) ROOT v = s32[8] all-gather(p), $ALL, dimensions={0} }\n"
            + more(state, 0, 3)
            + "body { s = "
            + state
            + " parameter(0) i = s32[] get-tuple-element(s), index=0 x = s32[2]"
            + " get-tuple-element(s), index=1 one = s32[] constant(1) nine = s32[1] constant({9})"
            + " saved = s32[2] copy(x) g = ((s32[2]), s32[8]) async-start(x), calls=w\n"
            + done
            + change
            + "j = s32[] add(i, one) ROOT r = "
            + state
            + " tuple(j, back, d, o) }",
        MINE
            + "z = s32[] constant(0) i = s32[] copy(z) e = s32[8] broadcast(z), dimensions={} f ="
            + " s32[2] copy(x) init = "
            + state
            + " tuple(i, x, e, f) ROOT loop = "
            + state
            + " while(init), condition=more, body=body",
        done + change,
        change + done);
  }

  @Test
  void aFusionsLayoutIsItsRoots() {
    assertRefused(
        "f { p = s32[2,2]{1,0} parameter(0) ROOT v = s32[2,2]{1,0} negate(p) }",
        "x = s32[2,2]{1,0} iota(), iota_dimension=0 y = s32[2,2]{1,0} fusion(x), kind=kLoop,"
            + " calls=f b = s32[4]{0} bitcast(y) ROOT r = s32[4]{0} negate(b)",
        "y = s32[2,2]{1,0}",
        "y = s32[2,2]{0,1}");
  }

  @Test
  void aPermuteKeepsItsLayout() {
    assertRefused(
        "",
        "x = s32[2,2]{1,0} iota(), iota_dimension=0 y = s32[2,2]{1,0} collective-permute(x),"
            + " channel_id=1, source_target_pairs={{0,1}} b = s32[4]{0} bitcast(y) ROOT r ="
            + " s32[4]{0} negate(b)",
        "y = s32[2,2]{1,0}",
        "y = s32[2,2]{0,1}");
  }

  /** A loop that sums rows 1 and 2; the candidate peels the first off, and keeps the note. */
  private void assertPeelingRefused(String callees, String row) {
    String state = "(s32[], s32[1], s32[4])";
    String body =
        callees
            + more(state, 0, 3)
            + "body { s = "
            + state
            + " parameter(0) i = s32[] get-tuple-element(s), index=0 sum = s32[1]"
            + " get-tuple-element(s), index=1 stack = s32[4] get-tuple-element(s), index=2 one ="
            + " s32[] constant(1)\n"
            + row
            + "\nmoreSum = s32[1] add(sum, row) j = s32[] add(i, one) ROOT r = "
            + state
            + " tuple(j, moreSum, stack) }";
    String entry =
        "stack = s32[4] parameter(0) z = s32[] constant(0) one = s32[] constant(1) sum = s32[1]"
            + " broadcast(z), dimensions={}\n"
            + "i = s32[] copy(z) init = "
            + state
            + " tuple(i, sum, stack)"
            + " loop = "
            + state
            + " while(init), condition=more, body=body ROOT r = s32[1] get-tuple-element(loop),"
            + " index=1";
    assertRefused(
        body,
        entry,
        "i = s32[] copy(z)",
        "row0 = s32[1] dynamic-slice(stack, z), dynamic_slice_sizes={1} sum0 = s32[1] add(sum,"
            + " row0) i = s32[] copy(one)",
        "tuple(i, sum, stack)",
        "tuple(i, sum0, stack)");
  }

  @Test
  void offsetsInAnUnknownFormAreNotTakenForZero() {
    assertPeelingRefused(
        "",
        "row = s32[1] dynamic-slice(stack, i), dynamic_slice_sizes={1},"
            + " backend_config={\"dynamic_slice_config\":{\"loop_index\":\"0\",\"table\":{\"offsets\":[\"0\",\"4\",\"8\"]}}}");
  }

  @Test
  void aMemcpyFusionsOffsetsMustStayTrue() {
    assertPeelingRefused(
        "f { p = s32[4] parameter(0) q = s32[] parameter(1) ROOT v = s32[1] dynamic-slice(p, q),"
            + " dynamic_slice_sizes={1} }\n",
        "row = s32[1] fusion(stack, i), kind=kLoop, calls=f,"
            + " backend_config={\"fusion_backend_config\":{\"kind\":\"__dynamic_memcpy\","
            + "\"dynamic_memcpy_config\":{\"depends_on_loop\":true,\"src_offset_bytes\":[\"0\",\"4\",\"8\"],\"dst_offset_bytes\":[\"0\",\"0\",\"0\"]}}}");
  }

  @Test
  void anUnscheduledModuleKeepsTheEdgesThatOrderItsEffects() {
    String text =
        """
        HloModule test, num_partitions=4
        ENTRY main { x = s32[] constant(1) y = s32[] constant(2) t = token[] after-all()
          a = token[] outfeed(x, t), outfeed_shape=s32[] ROOT b = token[] outfeed(y, a), outfeed_shape=s32[] }
        """;
    assertRefused(Dovetail.parse(text), Dovetail.parse(changed(text, "(y, a)", "(y, t)")));
  }
}
