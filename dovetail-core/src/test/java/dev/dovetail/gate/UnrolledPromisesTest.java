package dev.dovetail.gate;

import static dev.dovetail.Fixtures.module;
import static dev.dovetail.gate.Judging.changed;
import static dev.dovetail.gate.Judging.moved;
import static dev.dovetail.gate.Judging.verdict;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.hlo.HloModule;
import org.junit.jupiter.api.Test;

/** What holds in a loop's body holds in each copy of it. */
class UnrolledPromisesTest {
  private static final String GROUP = ", frontend_attributes={_scheduling_group_id=\"1\"}";

  /** In a body, # follows each name, the input is IN and the result is {@code y#}. */
  private static HloModule rolled(String body) {
    return module(
        "",
        """
        more { t = (s32[], f32[4]) parameter(0) i = s32[] get-tuple-element(t), index=0
          n = s32[] constant(2) ROOT go = pred[] compare(i, n), direction=LT }
        body { t = (s32[], f32[4]) parameter(0) i = s32[] get-tuple-element(t), index=0
          x = f32[4] get-tuple-element(t), index=1
          %s
          one = s32[] constant(1) j = s32[] add(i, one) ROOT r = (s32[], f32[4]) tuple(j, y) }
        """
            .formatted(changed(body, "#", "", "IN", "x")),
        """
        p = f32[4] parameter(0) own = f32[4] copy(p) zero = s32[] constant(0) i = s32[] copy(zero)
        t = (s32[], f32[4]) tuple(i, own) w = (s32[], f32[4]) while(t), condition=more, body=body
        out = f32[4] get-tuple-element(w), index=1
        """);
  }

  private static HloModule unrolled(String body, String suffix) {
    return module(
        "p = f32[4] parameter(0)\n"
            + changed(body, "#", suffix + 0, "IN", "p")
            + changed(body, "#", suffix + 1, "IN", "y" + suffix + 0));
  }

  @Test
  void aControlEdgeBindsEachTrip() {
    String edge = ", control-predecessors={a#}";
    String body =
        "a# = f32[4] sine(IN) b# = f32[4] cosine(IN)" + edge + " y# = f32[4] add(a#, b#)\n";
    HloModule loose = unrolled(changed(body, edge, ""), ".trip");
    assertThat(verdict(rolled(body), loose)).isEqualTo("accepted");
    assertThat(verdict(rolled(body), moved(loose, "b.trip1", "a.trip1")))
        .startsWith("PROMISES")
        .contains("control edge");
  }

  private static final String GROUPED =
      """
      s# = (f32[4], f32[4]) collective-permute-start(IN), channel_id=1, source_target_pairs={{0,1},{1,0}}%1$s
      work# = f32[4] sine(IN)%1$s
      d# = f32[4] collective-permute-done(s#)%1$s
      y# = f32[4] add(work#, d#)
      """
          .formatted(GROUP);

  @Test
  void soDoesASchedulingGroup() {
    HloModule copies = unrolled(GROUPED, ".trip");
    assertThat(verdict(rolled(GROUPED), copies)).isEqualTo("accepted");
    assertThat(verdict(rolled(GROUPED), moved(copies, "work.trip1", "s.trip1")))
        .startsWith("PROMISES")
        .contains("scheduling group");
  }

  @Test
  void aGroupCannotBeShedByNewNames() {
    assertThat(verdict(rolled(GROUPED), unrolled(GROUPED, "_"))).isEqualTo("accepted");
    assertThat(verdict(rolled(GROUPED), unrolled(changed(GROUPED, GROUP, ""), "_")))
        .startsWith("PROMISES")
        .contains("scheduling group 1");
  }

  @Test
  void aCallThatCountsItsExecutionsCannotBeCopied() {
    String body =
        "y# = f32[4] custom-call(IN), custom_call_target=\"__cudnn$fmhaSoftmaxDropout\"\n";
    assertThat(verdict(rolled(body), rolled(body))).isEqualTo("accepted");
    assertThat(verdict(rolled(body), unrolled(body, ".trip"))).startsWith("VALUES");
    String plain = changed(body, "Dropout", "");
    assertThat(verdict(rolled(plain), unrolled(plain, ".trip"))).isEqualTo("accepted");
  }
}
