package dev.dovetail.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AnswerTest {
  private static final String KERNEL =
      """
      HloModule m, is_scheduled=true
      ENTRY main {
        x = f32[1024,1024] parameter(0)
        ROOT k = f32[1024,1024] custom-call(x), custom_call_target="mosaic_gpu_v2", metadata={source_file="k.py" source_line=7}
      }
      """;

  private static final String LOOP =
      """
      HloModule m, is_scheduled=true
      more {
        s = (pred[], f32[1048576]) parameter(0)
        ROOT go = pred[] get-tuple-element(s), index=0
      }
      body {
        s = (pred[], f32[1048576]) parameter(0)
        go = pred[] get-tuple-element(s), index=0
        x = f32[1048576] get-tuple-element(s), index=1
        y = f32[1048576] tanh(x)
        ROOT t = (pred[], f32[1048576]) tuple(go, y)
      }
      ENTRY main {
        s = (pred[], f32[1048576]) parameter(0)
        ROOT decode = (pred[], f32[1048576]) while(s), condition=more, body=body
      }
      """;

  private static Invocation analyze(String module, String... options) {
    return Invocation.on(
        Terminal.NONE,
        module.getBytes(UTF_8),
        Stream.concat(Stream.of("analyze", "-"), Stream.of(options)).toArray());
  }

  @Test
  void aKernelOfUnknownCostIsNamedUntilItsTimeIsGiven() {
    assertThat(analyze(KERNEL).out())
        .containsPattern("Unknown +The time of mosaic_gpu_v2 \\(k.py:7\\) is a guess");
    assertThat(analyze(KERNEL, "--kernel-time", "mosaic_gpu_v2=556us").out())
        .startsWith("Predicted step: 556.0 us")
        .doesNotContain("Unknown");
  }

  @Test
  void aPallasKernelGoesByItsOwnName() {
    String named =
        KERNEL.replace("metadata={", "metadata={op_name=\"jit(f)/jvp(flash)/pallas_call\" ");
    assertThat(analyze(named).out()).contains("flash=TIME");
    assertThat(analyze(named, "--kernel-time", "flash=556us").out())
        .startsWith("Predicted step: 556.0 us");
    assertThat(analyze(named.replace("jvp(flash)", "jit(g)").replace("mosaic_gpu_v2", "a$b")).out())
        .contains("'a$b=TIME'");
  }

  @Test
  void aLoopOfUnknownCountGivesTheTimeOfOneIteration() {
    JsonNode once = analyze(LOOP, "--json").json();
    JsonNode given = analyze(LOOP, "--json", "--trip-count", "decode=10").json();
    assertThat(once.at("/loops/0/basis").asText()).isEqualTo("assumed");
    assertThat(given.at("/loops/0/basis").asText()).isEqualTo("given");
    assertThat(given.at("/loops/0/iteration_us").asDouble())
        .isEqualTo(once.path("step_us").asDouble());
    assertThat(given.path("step_us").asDouble()).isEqualTo(10 * once.path("step_us").asDouble());
  }

  @ParameterizedTest
  @CsvSource({
    "--max-step,556us,0",
    "--max-step,0.555ms,1",
    "--max-step,.556 MS,0",
    "--max-step,555\u00b5s,1",
    "--max-memory,8MiB,0",
    "--max-memory,7.9MiB,1",
    "--max-step,5,2",
    "--max-memory,60,2",
    "--mesh,a=2,2",
    "--mesh,a,2"
  })
  void aLimitDecidesTheExitCode(String option, String value, int exitCode) {
    assertThat(analyze(KERNEL, "--kernel-time", "k=556us", option, value).exitCode())
        .isEqualTo(exitCode);
  }

  @Test
  void aGuessCanFailALimitOnTheStepButNotPassOne() {
    assertThat(analyze(KERNEL, "--max-step", "1s").err()).contains("cannot tell", "--kernel-time");
    assertThat(analyze(KERNEL, "--max-step", "1s").exitCode()).isEqualTo(2);
    assertThat(analyze(LOOP, "--max-step", "1s").exitCode()).isEqualTo(2);
    assertThat(analyze(KERNEL, "--max-step", "1us").exitCode()).isEqualTo(1);
    assertThat(analyze(KERNEL, "--max-memory", "1GiB").exitCode()).isZero();
  }

  @Test
  void theAnswerSaysWhenNothingIsWorthDoingAndWhyThereAreNoLines() {
    assertThat(analyze(LOOP).out())
        .containsPattern("Do first +Nothing")
        .contains("no source lines");
  }
}
