package dev.dovetail.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dovetail.io.Json;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OptimizeCommandTest {
  /** Each of its four iterations adds an all-reduce to a total. */
  static final String LOOP = "src/test/resources/summing-loop.hlo";

  @TempDir Path folder;

  private Path output() {
    return folder.resolve("out.hlo");
  }

  private String optimize(Object... options) {
    Invocation done =
        Invocation.of(
            Stream.concat(Stream.of("optimize", LOOP, "-o", output()), Stream.of(options))
                .toArray());
    assertThat(done.exitCode()).as(done.err()).isZero();
    return done.out();
  }

  private static double number(JsonNode json) {
    return json.require().asDouble();
  }

  @Test
  void theJsonHasThatOfScheduleAndPartsThatAddUpToTheGain() {
    JsonNode ordered = Json.tree(Invocation.of("schedule", LOOP, "-o", output(), "--json").out());
    JsonNode json = Json.tree(optimize("--json"));
    assertThat(json.fieldNames())
        .toIterable()
        .containsAll(ordered.propertyStream().map(Map.Entry::getKey).toList());
    assertThat(number(json.path("refused_candidates"))).isZero();
    assertThat(json.path("rewrites").valueStream().toList())
        .isNotEmpty()
        .allSatisfy(one ->
            assertThat(one.fieldNames())
                .toIterable()
                .containsExactly("kind", "description", "saved_us", "reassociates"));
    double after = number(json.path("after").path("step_us"));
    assertThat(after).isLessThan(number(ordered.path("after").path("step_us")));
    assertThat(
            number(json.path("order_saved_us"))
                + json.path("rewrites")
                    .valueStream()
                    .mapToDouble(one -> number(one.path("saved_us")))
                    .sum())
        .isCloseTo(number(json.path("before").path("step_us")) - after, within(1e-3));
    assertThat(
            number(Json.tree(Invocation.of("analyze", output(), "--json").out()).path("step_us")))
        .isCloseTo(after, within(1e-3));
  }

  @Test
  void theTextNamesWhatReassociatesAndExactLeavesThatOut() {
    assertThat(optimize("--force-rewrites"))
        .startsWith("Predicted step")
        .contains("  order  ", "Sums are re-associated by sink");
    assertThat(optimize("--force-rewrites", "--exact"))
        .contains("  unroll  ", "No sum is re-associated.")
        .doesNotContain("sink");
  }

  @Test
  void theOtherCommandsTellOfTheResultByTheSameSourceLine() {
    Path page = folder.resolve("page.html");
    optimize("--force-rewrites", "--exact", "--html", page);
    assertThat(page).content().contains("train.py:9", ".trip3");
    assertThat(Invocation.of("check", output()).out()).startsWith("safe");
    assertThat(Invocation.of("diff", LOOP, output()).out())
        .containsPattern("Collectives that changed:\\n.*\\n.*train.py:9\\n$")
        .doesNotContain("gained", "lost");
  }

  @Test
  void analyzeGivesTheCopiesOfACollectiveOneRow() {
    String module =
        """
        HloModule m, is_scheduled=true, num_partitions=2
        ENTRY main {
          x = f32[8] parameter(0)
          g.trip0 = f32[16] all-gather(x), GROUP
          g.trip1 = f32[16] all-gather(x), GROUP
          ROOT other = f32[32] all-gather(g.trip1), GROUP
        }
        """
            .replace(
                "GROUP",
                "channel_id=1, replica_groups={{0,1}}, use_global_device_ids=true, dimensions={0}");
    assertThat(Invocation.on(Terminal.NONE, module.getBytes(UTF_8), "analyze", "-").out())
        .containsOnlyOnce("g.trip")
        .containsPattern("f32\\[16] +all 2 +2 ")
        .contains("%other");
  }

  @Test
  void aSlipIsAnsweredWithTheCommandOrTheOption() {
    assertThat(Invocation.of("optimise").err()).contains("Did you mean optimize?");
    assertThat(Invocation.of("optimize", LOOP, "-o", output(), "--exatc").err())
        .contains("Did you mean --exact?");
    assertThat(Invocation.of("completion").out()).contains("--force-rewrites");
  }
}
