package dev.dovetail.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.gate.Judging;
import dev.dovetail.hlo.HloModule;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * In each module the faster order runs the writer first, and would corrupt what the reader sees.
 */
class InPlaceSafetyTest {
  private static final String CALLEES =
      """
      update { p = f32[8] parameter(0) q = f32[2] parameter(1) i = s32[] constant(0) b = f32[8] bitcast(p)
        u = f32[8] dynamic-update-slice(b, q, i) c = f32[8] bitcast(u) ROOT t = (f32[2], f32[8]) tuple(q, c) }
      more { p = (f32[8]) parameter(0) ROOT t = pred[] custom-call(p), custom_call_target="go" }
      body { p = (f32[8]) parameter(0) v = f32[8] get-tuple-element(p), index=0 n = f32[8] negate(v) ROOT r = (f32[8]) tuple(n) }
      idle { p = (f32[8]) parameter(0) v = f32[8] get-tuple-element(p), index=0 ROOT r = (f32[8]) tuple(v) }
      branch { p = f32[8] parameter(0) q = f32[2] constant({1,2}) i = s32[] constant(0) ROOT u = f32[8] dynamic-update-slice(p, q, i) }
      summing { p = f32[8] parameter(0) a = f32[8] all-reduce-start(p), $ALL, to_apply=add ROOT d = f32[8] all-reduce-done(a) }
      scratching { p = f32[8] parameter(0) u = f32[8] call(p), to_apply=branch ROOT n = f32[8] negate(u) }
      looping { p = f32[8] parameter(0) t = (f32[8]) tuple(p) w = (f32[8]) while(t), condition=more, body=body
                v = f32[8] get-tuple-element(w), index=0 ROOT n = f32[8] negate(v) }
      nesting { p = f32[8] parameter(0) a = ((f32[8]), f32[8]) call-start(p), to_apply=scratching ROOT d = f32[8] call-done(a) }
      passing { p = f32[8] parameter(0) ROOT b = f32[8] opt-barrier(p) }
      copying { p = f32[8] parameter(0) c = f32[8] copy(p) ROOT u = f32[8] call(c), to_apply=scratching }
      """;

  private static HloModule module(String header, String read, String writer) {
    return Fixtures.module(
        header,
        CALLEES,
        """
        x = f32[8] parameter(0)
        y = f32[2] parameter(1)
        i = s32[] parameter(2)
        o = s64[4] parameter(3)
        old = f32[8] negate(x)
        view = f32[8] bitcast(%s)
        reader = f32[8] reverse(view), dimensions={0}
        %s
        s = (f32[8], f32[32]) all-gather-start(fresh), $ALL, dimensions={0}
        d = f32[32] all-gather-done(s)
        ROOT r = (f32[8], f32[32], f32[8]) tuple(fresh, d, reader)
        """
            .formatted(read, writer));
  }

  private static double stepMicros(HloModule module) {
    return Dovetail.schedule(module, Fixtures.costing("reader=100 s=100")).after().stepMicros();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "fresh = f32[8] dynamic-update-slice(old, y, i)",
        "fresh = f32[8] scatter(old, i, y), update_window_dims={0}, inserted_window_dims={},"
            + " scatter_dims_to_operand_dims={0}, index_vector_dim=0, to_apply=add",
        "f = (f32[2], f32[8]) fusion(old, y), kind=kLoop, calls=update fresh = f32[8]"
            + " get-tuple-element(f), index=1",
        "a = f32[8] all-reduce-start(old), $ALL, to_apply=add fresh = f32[8] all-reduce-done(a)",
        "fresh = f32[8] ragged-all-to-all(x, old, o, o, o, o), channel_id=1,"
            + " replica_groups={{0,1,2,3}}",
        "fresh = f32[8] collective-permute(x, old, i, i), channel_id=1,"
            + " source_target_pairs={{0,1}}, slice_sizes={{2}}",
        "fresh = f32[8] custom-call(x, old), custom_call_target=\"k\","
            + " output_to_operand_aliasing={{}: (1, {})}",
        "t = (f32[8]) tuple(old) w = (f32[8]) while(t), condition=more, body=body fresh = f32[8]"
            + " get-tuple-element(w), index=0",
        "fresh = f32[8] conditional(i, old), branch_computations={branch}",
        "a = ((f32[8]), f32[8]) async-start(old), calls=branch fresh = f32[8] async-done(a)",
        "a = ((f32[8]), f32[8]) call-start(old), to_apply=summing fresh = f32[8] call-done(a)",
        "a = ((f32[8]), f32[8]) call-start(old), to_apply=scratching fresh = f32[8] call-done(a)",
        "a = ((f32[8]), f32[8]) call-start(old), to_apply=looping fresh = f32[8] call-done(a)",
        "a = ((f32[8]), f32[8]) call-start(old), to_apply=nesting fresh = f32[8] call-done(a)",
        "a = ((f32[8]), f32[8]) async-start(old), calls=scratching fresh = f32[8] async-done(a)",
        "t = (f32[8]) tuple(old) a = (((f32[8])), (f32[8])) while-start(t), condition=more,"
            + " body=body w = (f32[8]) while-done(a) fresh = f32[8] get-tuple-element(w), index=0",
        "a = ((f32[8]), f32[8]) call-start(old), to_apply=passing same = f32[8] call-done(a) fresh"
            + " = f32[8] dynamic-update-slice(same, y, i)",
      })
  void aReaderStaysAheadOfAnInPlaceWrite(String writer) {
    assertThat(stepMicros(module("", "old", writer))).isEqualTo(200);
    assertThat(stepMicros(module("", "x", writer)))
        .as("with a reader of another buffer")
        .isEqualTo(100);
    HloModule given = module("", "old", writer);
    assertThat(Judging.verdict(given, Judging.moved(given, "reader", given.entry().root().name())))
        .startsWith("BUFFERS: %reader would read");
  }

  @Test
  void aDonatedParameterIsOverwrittenByItsResult() {
    assertThat(
            stepMicros(
                module(
                    ", input_output_alias={ {0}: (0, {}, may-alias) }",
                    "x", "fresh = f32[8] negate(old)")))
        .isEqualTo(200);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "fresh = f32[8] all-reduce(old), $ALL, to_apply=add",
        "a = ((f32[8]), f32[8]) call-start(old), to_apply=copying fresh = f32[8] call-done(a)",
        "a = ((f32[8]), f32[8]) call-start(old), to_apply=passing fresh = f32[8] call-done(a)",
        "t = (f32[8]) tuple(old) w = (f32[8]) while(t), condition=more, body=idle fresh = f32[8]"
            + " get-tuple-element(w), index=0",
      })
  void whatDoesNotOverwriteIsFreeToMove(String writer) {
    assertThat(stepMicros(module("", "old", writer))).isEqualTo(100);
  }

  @Test
  void aLoopsNewStateWaitsForReadersOfTheOld() {
    HloModule module =
        Fixtures.module(
            "",
            """
            more { p = (f32[8], f32[8]) parameter(0) ROOT t = pred[] constant(true) }
            body { p = (f32[8], f32[8]) parameter(0) old = f32[8] get-tuple-element(p), index=0
              reader = f32[8] reverse(old), dimensions={0}
              next = f32[8] negate(old)
              s = (f32[8], f32[32]) all-gather-start(next), $ALL, dimensions={0} d = f32[32] all-gather-done(s)
              ROOT r = (f32[8], f32[8]) tuple(next, reader) }
            """,
            "x = (f32[8], f32[8]) parameter(0) w = (f32[8], f32[8]) while(x), condition=more,"
                + " body=body");
    assertThat(stepMicros(module)).isEqualTo(200);
  }
}
