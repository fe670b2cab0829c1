package dev.dovetail.gate;

import static dev.dovetail.Fixtures.module;
import static dev.dovetail.gate.Judging.changed;
import static dev.dovetail.gate.Judging.moved;
import static dev.dovetail.gate.Judging.verdict;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.result.Verdict;
import java.util.List;
import org.junit.jupiter.api.Test;

/** For each rule, a candidate that breaks it and a like one that does not. */
class OrderRefusalsTest {
  private static final String TWO_SUMS =
      """
      x = f32[8] parameter(0)
      a = f32[8] negate(x)
      b = f32[8] abs(x)
      sa = f32[8] all-reduce-start(a), $ALL, to_apply=add
      work = f32[8] tanh(x)
      da = f32[8] all-reduce-done(sa)
      sb = f32[8] all-reduce-start(b), $ALL, to_apply=add
      more = f32[8] sine(x)
      db = f32[8] all-reduce-done(sb)
      ROOT out = (f32[8], f32[8], f32[8], f32[8]) tuple(da, db, work, more)
      """;

  private static final String BRANCHES =
      """
      first { p = f32[8] parameter(0) a1 = f32[8] negate(p) b1 = f32[8] abs(p)
        sumA = f32[8] all-reduce(a1), $ALL, to_apply=add sumB = f32[8] all-reduce(b1), $ALL, to_apply=add
        ROOT r1 = f32[8] subtract(sumA, sumB) }
      second { q = f32[8] parameter(0) a2 = f32[8] negate(q) b2 = f32[8] abs(q)
        otherA = f32[8] all-reduce(a2), $ALL, to_apply=add otherB = f32[8] all-reduce(b2), $ALL, to_apply=add
        ROOT r2 = f32[8] subtract(otherA, otherB) }
      """;

  private static final String BY_ID =
      """
      x = f32[8] parameter(0) id = u32[] partition-id() two = u32[] constant(2)
      low = pred[] compare(id, two), direction=LT
      ROOT out = f32[8] conditional(low, x, x), true_computation=first, false_computation=second
      """;

  @Test
  void collectivesInStepMayChangePlaces() {
    HloModule given = module(TWO_SUMS);
    assertThat(verdict(given, moved(given, "sb", "sa"))).isEqualTo("accepted");
  }

  @Test
  void anInvalidModuleIsRefused() {
    HloModule given = module(TWO_SUMS);
    var editor = new ModuleEditor(given);
    editor
        .edit("main")
        .update(Instruction.of("work", ArrayShape.of(ElementType.F32, 4), Opcode.TANH, "x"));
    assertThat(verdict(given, editor.result())).startsWith("SHAPES: it is not valid");
  }

  @Test
  void soIsADoneOfSomethingThatNoStartGives() {
    HloModule given = module("t = token[] after-all() ROOT x = f32[8] parameter(0)");
    var editor = new ModuleEditor(given);
    Shape received =
        TupleShape.of(ArrayShape.of(ElementType.F32, 8), ArrayShape.of(ElementType.TOKEN));
    editor
        .edit("main")
        .insertAfter("t", List.of(Instruction.of("done", received, Opcode.RECV_DONE, "t")));
    assertThat(verdict(given, editor.result()))
        .startsWith("SHAPES")
        .contains("must take the tuple");
  }

  @Test
  void theSignatureStays() {
    HloModule given = module(TWO_SUMS);
    assertThat(
            verdict(
                given,
                module(
                    changed(
                        TWO_SUMS,
                        "f32[8]) tuple(da, db, work, more)",
                        "(f32[8])) tuple(da, db, work, t)",
                        "ROOT",
                        "t = (f32[8]) tuple(more) ROOT"))))
        .startsWith("SHAPES: its results");
    assertThat(
            verdict(
                given, module(", input_output_alias={ {3}: (0, {}, may-alias) }", "", TWO_SUMS)))
        .startsWith("SHAPES: its donations");
    assertThat(
            verdict(
                given,
                module(changed(TWO_SUMS, "parameter(0)", "parameter(0), sharding={replicated}"))))
        .startsWith("SHAPES: its arguments");
  }

  @Test
  void aControlEdgeHoldsEvenIfTheCandidateDropsIt() {
    HloModule given = module(changed(TWO_SUMS, "abs(x)", "abs(x), control-predecessors={a}"));
    assertThat(verdict(given, module(TWO_SUMS))).isEqualTo("accepted");
    assertThat(verdict(given, moved(module(TWO_SUMS), "b", "a")))
        .startsWith("PROMISES: %b comes before %a");
  }

  @Test
  void aSchedulingGroupStaysOverlapped() {
    String group = ", frontend_attributes={_scheduling_group_id=\"1\"}";
    HloModule given =
        module(changed(TWO_SUMS, "start(a)", "start(a)" + group, "tanh(x)", "tanh(x)" + group));
    assertThat(verdict(given, moved(given, "work", "more")))
        .startsWith("PROMISES: %work no longer overlaps");
  }

  @Test
  void noCollectivePassesACallThatMayCommunicate() {
    String text =
        changed(TWO_SUMS, "sb =", "call = f32[8] custom-call(x), custom_call_target=\"%s\"\nsb =");
    HloModule silent = module(text.formatted("kernel"));
    assertThat(verdict(silent, moved(silent, "call", "sa"))).isEqualTo("accepted");
    HloModule given = module(text.formatted("nccl_exchange"));
    assertThat(verdict(given, moved(given, "call", "sa"))).startsWith("PROMISES");
    // Under other names, only the terms show it.
    HloModule renamed = module(changed(text, "call =", "other =").formatted("nccl_exchange"));
    assertThat(verdict(given, moved(renamed, "other", "sa"))).matches("(VALUES|HANGS).*");
  }

  @Test
  void nothingOvertakesAndLimitsHold() {
    HloModule given = module(TWO_SUMS);
    HloModule both = moved(given, "sb", "work");
    assertThat(verdict(given, both)).isEqualTo("accepted");
    assertThat(verdict(given, moved(both, "db", "work"))).startsWith("FLIGHTS: %sb would overtake");
    assertThat(verdict(given, both, new Gate.Limits(Long.MAX_VALUE, 1)))
        .startsWith("FLIGHTS: %sb passes");
  }

  @Test
  void overlappingRanksStayApart() {
    HloModule given =
        module(
            changed(
                TWO_SUMS,
                "start(b), $ALL",
                "start(b), channel_id=2, replica_groups={{0,1},{2,3}}, use_global_device_ids=true,"
                    + " frontend_attributes={_xla_stream_annotation=\"2\"}"));
    assertThat(verdict(given, moved(given, "sb", "work")))
        .startsWith("FLIGHTS: %sb starts on overlapping");
  }

  @Test
  void anOverlapThatTheModuleHasMayStayOnlyAsItIs() {
    String text =
        changed(
            TWO_SUMS,
            "start(b), $ALL",
            "start(b), channel_id=2, replica_groups={{0,1},{2,3}}, use_global_device_ids=true,"
                + " frontend_attributes={_xla_stream_annotation=\"%d\"}");
    HloModule given = moved(module(text.formatted(1)), "sb", "work");
    assertThat(verdict(given, moved(given, "more", "work"))).isEqualTo("accepted");
    assertThat(verdict(given, moved(given, "db", "da"))).startsWith("HANGS");
    assertThat(verdict(given, module(text.formatted(1))))
        .as("once it is gone")
        .isEqualTo("accepted");
    assertThat(verdict(given, moved(module(text.formatted(2)), "sb", "work"))).startsWith("HANGS");
  }

  @Test
  void aNewHangIsRefused() {
    HloModule given = module("", BRANCHES, BY_ID);
    HloModule fewer =
        module("", changed(BRANCHES, "all-reduce(b2), $ALL, to_apply=add", "copy(b2)"), BY_ID);
    assertThat(verdict(given, fewer)).startsWith("HANGS: it could hang");
  }

  @Test
  void whatMeetsByPositionKeepsItsSequence() {
    HloModule given = module("", BRANCHES, BY_ID);
    assertThat(verdict(given, moved(given, "b1", "a1"))).isEqualTo("accepted");
    assertThat(verdict(given, moved(given, "sumB", "sumA"))).startsWith("MEETINGS");
  }

  @Test
  void soDoesTheSequenceInWhichXlaWouldIssueIt() {
    String nested =
        changed(
            BRANCHES,
            "sumA = f32[8] all-reduce(a1), $ALL, to_apply=add sumB = f32[8] all-reduce(b1), $ALL,"
                + " to_apply=add",
            """
            sa = f32[8] all-reduce-start(a1), $ALL, to_apply=add sb = f32[8] all-reduce-start(b1), $ALL, to_apply=add
            work = f32[8] tanh(p) sumB = f32[8] all-reduce-done(sb) sumA = f32[8] all-reduce-done(sa)
            """);
    HloModule given = module("", nested, BY_ID);
    assertThat(verdict(given, given)).isEqualTo("accepted");
    assertThat(verdict(given, moved(given, "work", "a1"))).startsWith("MEETINGS: XLA would issue");
  }

  @Test
  void anUnknownVerdictLiftsNoGuard() {
    String entry =
        "x = f32[8] parameter(0) low = pred[] parameter(1) ROOT out = f32[8] conditional(low, x,"
            + " x), true_computation=first, false_computation=second";
    String unlike =
        changed(
            BRANCHES,
            "(b1), $ALL",
            "(b1), channel_id=1, replica_groups={{0,1},{2,3}}, use_global_device_ids=true");
    HloModule given = module("", unlike, entry);
    assertThat(new Gate(Judging.plan(given)).givenVerdict()).isEqualTo(Verdict.UNKNOWN);
    assertThat(verdict(given, moved(given, "b1", "a1"))).isEqualTo("accepted");
    assertThat(verdict(given, moved(given, "sumB", "sumA"))).matches("(MEETINGS|HANGS).*");
  }

  @Test
  void underAnUnknownVerdictOnlyWhatIsAloneInFlightMayChangeItsStream() {
    String entry =
        """
        x = f32[8] parameter(0) low = pred[] parameter(1) a = f32[8] negate(x) b = f32[8] abs(x)
        c = f32[8] conditional(low, x, x), true_computation=first, false_computation=second
        sa = f32[8] all-reduce-start(a), $ALL, to_apply=add, frontend_attributes={_xla_stream_annotation="%d"}
        work = f32[8] tanh(x) da = f32[8] all-reduce-done(sa)
        sb = f32[8] all-reduce-start(b), $ALL, to_apply=add more = f32[8] sine(x) db = f32[8] all-reduce-done(sb)
        ROOT out = (f32[8], f32[8], f32[8], f32[8], f32[8]) tuple(c, da, db, work, more)
        """;
    String unlike = changed(BRANCHES, "all-reduce(b2), $ALL, to_apply=add", "copy(b2)");
    HloModule given = module("", unlike, entry.formatted(0));
    HloModule elsewhere = module("", unlike, entry.formatted(2));
    assertThat(verdict(given, elsewhere)).isEqualTo("accepted");
    assertThat(verdict(moved(given, "sb", "work"), moved(elsewhere, "sb", "work")))
        .contains("runs on other streams");
  }

  @Test
  void sideEffectsKeepTheirOrder() {
    String text =
        """
        x = f32[8] parameter(0)
        a = f32[8] custom-call(x), custom_call_target="a", custom_call_has_side_effect=%1$s
        b = f32[8] custom-call(x), custom_call_target="b", custom_call_has_side_effect=%1$s
        ROOT out = f32[8] negate(x)
        """;
    HloModule pure = module(text.formatted(false));
    assertThat(verdict(pure, moved(pure, "b", "a"))).isEqualTo("accepted");
    HloModule given = module(text.formatted(true));
    assertThat(verdict(given, moved(given, "b", "a"))).startsWith("EFFECTS");
  }

  @Test
  void asyncWorkOwnsItsBuffersUntilItsDone() {
    HloModule given =
        module(
            """
            x = f32[8] parameter(0) y = f32[2] parameter(1) i = s32[] constant(0)
            a = f32[8] negate(x)
            s = (f32[8], f32[32]) all-gather-start(a), $ALL, dimensions={0}
            work = f32[8] abs(x)
            d = f32[32] all-gather-done(s)
            update = f32[8] dynamic-update-slice(a, y, i)
            ROOT out = (f32[32], f32[8], f32[8]) tuple(d, update, work)
            """);
    assertThat(verdict(given, moved(given, "update", "d"))).startsWith("BUFFERS: %d would read");
  }

  @Test
  void anArgumentAndAConstantAreNotOverwritten() {
    String text =
        """
        x = f32[2] parameter(0) k = f32[2] constant({1, 2}) c = f32[2] copy(%s)
        s = f32[2] all-reduce-start(%s), $ALL, to_apply=add ROOT d = f32[2] all-reduce-done(s)
        """;
    assertThat(verdict(module(text.formatted("x", "c")), module(text.formatted("x", "x"))))
        .startsWith("BUFFERS: the caller would read");
    assertThat(verdict(module(text.formatted("k", "c")), module(text.formatted("k", "k"))))
        .contains("the constant %k would be overwritten");
  }

  @Test
  void otherOperationsAreRefused() {
    HloModule given = module(TWO_SUMS);
    assertThat(verdict(given, module(changed(TWO_SUMS, "sine", "cosine"))))
        .startsWith("VALUES")
        .contains("from %more on");
    assertThat(verdict(given, module(changed(TWO_SUMS, "(da, db", "(db, da"))))
        .startsWith("VALUES");
    assertThat(
            verdict(
                given,
                module(
                    changed(
                        TWO_SUMS,
                        "(b), $ALL",
                        "(b), channel_id=1, replica_groups={{0,1},{2,3}},"
                            + " use_global_device_ids=true"))))
        .startsWith("VALUES");
    String maximum =
        "most { a = f32[] parameter(0) b = f32[] parameter(1) ROOT m = f32[] maximum(a, b) }";
    assertThat(
            verdict(given, module("", maximum, changed(TWO_SUMS, "to_apply=add", "to_apply=most"))))
        .startsWith("VALUES");
  }

  @Test
  void theMemoryLimitIsHard() {
    HloModule given = module(TWO_SUMS);
    long peakBytes = MemoryModel.of(given).peakBytes();
    assertThat(verdict(given, given, new Gate.Limits(peakBytes, 9))).isEqualTo("accepted");
    assertThat(verdict(given, given, new Gate.Limits(peakBytes - 1, 9))).startsWith("MEMORY");
  }
}
