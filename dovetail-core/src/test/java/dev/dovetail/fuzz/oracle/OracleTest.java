package dev.dovetail.fuzz.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Fixtures;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The oracle judges the product, so it is held to cases whose outcome is known by hand. */
class OracleTest {
  private static final String SUM =
      "sum { a = s32[] parameter(0) b = s32[] parameter(1) ROOT s = s32[] add(a, b) }";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {{0,1},{2,3}} | 1 | false | 7
          {{0,1},{2,3}} | 2 | true  | 7
          {{0,1,2,3}}   | 2 | false | 12
          """)
  void overlappingGroupsCanHangOnlyOnTwoStreams(
      String groups, int stream, boolean canHang, long total) {
    Oracle oracle =
        oracle(
            """
            id = u32[] partition-id()
            x = s32[] convert(id)
            wide = s32[] all-reduce-start(x), $ALL, to_apply=sum, frontend_attributes={_xla_stream_annotation="1"}
            other = s32[] all-reduce-start(x), channel_id=1, replica_groups=%s, use_global_device_ids=true, to_apply=sum, frontend_attributes={_xla_stream_annotation="%d"}
            a = s32[] all-reduce-done(wide)
            b = s32[] all-reduce-done(other)
            ROOT both = s32[] add(a, b)
            """
                .formatted(groups, stream));
    assertThat(oracle.canHang()).isEqualTo(canHang);
    assertThat(oracle.results().getFirst().getFirst().longAt(0)).isEqualTo(total);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"{{0,1},{1,2},{2,3}} | true", "{{0,1},{1,2},{2,3},{3,0}} | false"})
  void receivesAheadOfSendsEndInAChainButNotInARing(String pairs, boolean ends) {
    Oracle oracle =
        oracle(
            """
            x = s32[] constant(1)
            t = token[] after-all()
            r = (s32[], u32[], token[]) recv(t), channel_id=1, frontend_attributes={_xla_send_recv_source_target_pairs="%1$s"}
            s = (s32[], u32[], token[]) send(x, t), channel_id=1, frontend_attributes={_xla_send_recv_source_target_pairs="%1$s"}
            sent = token[] send-done(s), channel_id=1
            ROOT received = (s32[], token[]) recv-done(r), channel_id=1
            """
                .formatted(pairs));
    assertThat(List.of(oracle.canFinish(), oracle.canHang())).containsExactly(ends, !ends);
  }

  private static Oracle oracle(String entry) {
    return Oracle.of(Fixtures.module("", SUM, entry), 1, Collections.nCopies(4, List.of()));
  }
}
