package dev.dovetail.rewrite;

import static dev.dovetail.Fixtures.names;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.gate.Judging;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.hlo.edit.StateElement;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EditorTest {
  private static final String STATE = "(s32[], f32[8], f32[2])";

  /** A loop that gathers a weight each time, and ends at a constant or at an argument. */
  private static HloModule layers(String bound, String entry) {
    return Fixtures.module(
        "",
        """
        scale { p = f32[8] parameter(0) q = f32[8] parameter(1) ROOT m = f32[8] multiply(p, q) }
        more { t = $STATE parameter(0) at = s32[] get-tuple-element(t), index=0 n = s32[] constant(0)
          ROOT go = pred[] compare(at, n), direction=GT }
        body { s = $STATE parameter(0) i = s32[] get-tuple-element(s), index=0
          x = f32[8] get-tuple-element(s), index=1 w = f32[2] get-tuple-element(s), index=2
          g = f32[8] all-gather(w), $ALL, dimensions={0}
          y = f32[8] fusion(x, g), kind=kLoop, calls=scale
          one = s32[] constant(1) next = s32[] subtract(i, one)
          ROOT r = $STATE tuple(next, y, w) }
        """
            .replace("$STATE", STATE),
        ("x0 = f32[8] parameter(0) w0 = f32[2] parameter(1) count = s32[] "
                + bound
                + " i0 = s32[] copy(count) x1 = f32[8] copy(x0) init = $STATE tuple(i0, x1, w0)"
                + " loop = $STATE while(init), condition=more, body=body "
                + entry)
            .replace("$STATE", STATE));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"constant(5)", "constant(2000000000)", "parameter(2), sharding={replicated}"})
  void aHoistedGatherIsAcceptedWhateverTheTripCount(String bound) {
    HloModule given = layers(bound, "");
    HloModule hoisted = Proposal.of(Passes.hoist(Passes.AMPLE_BYTES), given).result();
    assertThat(names(hoisted.computation("body"))).doesNotContain("g");
    assertThat(Judging.verdict(given, hoisted)).isEqualTo("accepted");
    assertThat(Judging.verdict(given, Dovetail.parse(Dovetail.print(hoisted))))
        .isEqualTo("accepted");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"cases/run/fsdp-scan-4/gpu.hlo.gz", "cases/run/pipeline-circular-4/gpu.hlo.gz"})
  void aRealStepMayBeUnrolledFully(String file) {
    HloModule given = Dovetail.read(Fixtures.shared(file));
    HloModule unrolled =
        new Unroll(100_000).propose(Judging.plan(given)).findFirst().orElseThrow().module();
    assertThat(unrolled.entry().instructions()).noneMatch(each -> each.opcode() == Opcode.WHILE);
    assertThat(Judging.verdict(given, unrolled)).isEqualTo("accepted");
  }

  @Test
  void aLoopMayBeUnrolledFully() {
    HloModule given = layers("constant(5)", "");
    HloModule unrolled =
        new Unroll(100_000).propose(Judging.plan(given)).findFirst().orElseThrow().module();
    assertThat(unrolled.entry().instructions())
        .filteredOn(each -> each.opcode() == Opcode.ALL_GATHER)
        .hasSize(5);
    assertThat(Judging.verdict(given, unrolled)).isEqualTo("accepted");
  }

  @Test
  void aSharedBodyIsCopiedBeforeItsStateGrows() {
    HloModule given =
        layers("constant(5)", "again = $STATE while(loop), condition=more, body=body");
    var editor = new ModuleEditor(given);
    StateElement added = editor.extendState("main", "loop", "x0");
    HloModule result = editor.result();
    assertThat(result.computation("body")).isSameAs(given.computation("body"));
    assertThat(result.entry().instruction(result.entry().idOf(added.afterLoop())).shape())
        .isEqualTo(ArrayShape.of(ElementType.F32, 8));
    assertThat(Judging.verdict(given, result)).isEqualTo("accepted");
  }

  @Test
  void aNewElementThatTheBodyWritesNeedsABufferOfItsOwn() {
    HloModule given = layers("constant(5)", "");
    var editor = new ModuleEditor(given);
    StateElement added = editor.extendState("main", "loop", "x0");
    added
        .body()
        .insertAfter(
            "y",
            List.of(Instruction.of("kept", ArrayShape.of(ElementType.F32, 8), Opcode.COPY, "g")));
    added.setNext("kept");
    assertThat(Judging.verdict(given, editor.result()))
        .startsWith("BUFFERS: the caller would read");
  }

  @Test
  void aClonedFusionHasAComputationOfItsOwnAndTheOldOneGoes() {
    HloModule given = layers("constant(5)", "");
    var editor = new ModuleEditor(given);
    ComputationEditor body = editor.edit("body");
    String copy =
        body.cloneSlice(given.computation("body"), List.of("y"), Map.of("x", "x", "g", "g"), "y")
            .get("y");
    body.replaceWithExisting("y", copy);
    HloModule result = editor.result();
    assertThat(result.computations().stream().map(Computation::name))
        .containsExactly("add", "more", "scale.1", "body", "main");
    assertThat(Judging.verdict(given, result)).isEqualTo("accepted");
  }

  @Test
  void deadCodeGoesButEffectsAndTheirOrderStay() {
    var editor =
        new ModuleEditor(
            Fixtures.module(
                """
                x = f32[8] parameter(0) unused = f32[8] parameter(1)
                first = f32[8] negate(x)
                log = f32[8] custom-call(first), custom_call_target="log", custom_call_has_side_effect=true
                dead = f32[8] abs(x), control-predecessors={log}
                deader = f32[8] abs(dead)
                ROOT out = f32[8] tanh(x), control-predecessors={dead}
                """));
    editor.edit("main").removeDeadCode();
    Computation entry = editor.result().entry();
    assertThat(names(entry)).containsExactly("x", "unused", "first", "log", "out");
    assertThat(entry.root().controlPredecessors()).containsExactly("x", "log");
  }

  @Test
  void whatWaitedForADeadInstructionStillWaitsForItsOperands() {
    var editor =
        new ModuleEditor(
            Fixtures.module(
                "x = s32[4] parameter(0) a = s32[4] negate(x) dead = s32[4] abs(a) b = s32[4]"
                    + " abs(x), control-predecessors={dead} ROOT r = s32[4] add(a, b)"));
    editor.edit("main").removeDeadCode();
    assertThat(editor.edit("main").get("b").controlPredecessors()).contains("a");
  }

  @Test
  void aWiderStateKeepsTheRootsControlEdges() {

    var editor =
        new ModuleEditor(
            Fixtures.module(
                "",
                "more { t = (s32[]) parameter(0) ROOT go = pred[] constant(false) }\n"
                    + "body { s = (s32[]) parameter(0) i = s32[] get-tuple-element(s), index=0 one"
                    + " = s32[] constant(1) k = s32[] negate(i) j = s32[] add(i, one) ROOT r ="
                    + " (s32[]) tuple(j), control-predecessors={k} }",
                "z = s32[] constant(0) i = s32[] copy(z) init = (s32[]) tuple(i) ROOT loop ="
                    + " (s32[]) while(init), body=body, condition=more"));
    var added = editor.extendState("main", "loop", "z");
    Dovetail.verify(editor.result());
    assertThat(added.body().root().controlPredecessors()).contains("k");
  }

  @Test
  void aDoneOfAnUpdatedEffectIsNotDead() {
    var editor =
        new ModuleEditor(
            Fixtures.module(
                "",
                "w { p = s32[4] parameter(0) ROOT v = s32[4] custom-call(p),"
                    + " custom_call_target=\"log\", custom_call_has_side_effect=true }",
                "x = s32[4] parameter(0) s = ((s32[4]), s32[4]) async-start(x), calls=w u ="
                    + " ((s32[4]), s32[4]) async-update(s) d = s32[4] async-done(u) ROOT r = s32[4]"
                    + " negate(x)"));
    editor.edit("main").removeDeadCode();
    assertThat(Fixtures.names(editor.result().entry())).contains("d");
  }
}
