package dev.dovetail.hlo.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dovetail.Dovetail;
import dev.dovetail.collective.verify.CollectiveShapes;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.view.AsyncOps;
import java.io.IOException;
import java.io.InputStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class VerifierTest {
  private static String resource(String name) throws IOException {
    try (InputStream in =
        requireNonNull(VerifierTest.class.getResourceAsStream("/hlo/verify/" + name))) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  private static Stream<String> endings(String verdict) throws IOException {
    return resource("endings.txt")
        .lines()
        .filter(line -> line.startsWith(verdict))
        .map(line -> line.substring(line.indexOf('|') + 1));
  }

  static Stream<String> valid() throws IOException {
    return endings("valid");
  }

  static Stream<String> invalid() throws IOException {
    return endings("invalid");
  }

  private static HloModule verified(String text) {
    HloModule module = Dovetail.parse(text);
    CollectiveShapes.verify(module);
    return module;
  }

  private static HloModule endingIn(String ending) throws IOException {
    return verified(resource("head.txt") + ending.replace(';', '\n') + "\n}");
  }

  @ParameterizedTest
  @MethodSource("valid")
  void whatXlaTakesIsReadAndPrintedBack(String ending) throws IOException {
    String printed = Dovetail.print(endingIn(ending));
    assertThat(Dovetail.print(verified(printed))).isEqualTo(printed);
  }

  @ParameterizedTest
  @MethodSource("invalid")
  void whatXlaRefusesIsRefusedAtItsPlace(String ending) throws IOException {
    long headLines = resource("head.txt").lines().count();
    assertThatThrownBy(() -> endingIn(ending))
        .isInstanceOfSatisfying(
            InvalidInputException.class,
            fault -> assertThat((long) fault.position().line()).isGreaterThan(headLines));
  }

  @Test
  void aStartIsFoundThroughTuplesAndHasItsLateOperands() throws IOException {
    HloModule module =
        endingIn(
            """
            s = ((f32[8]), ()) async-start(x), calls=minus
            y = f32[8] negate(x)
            both = (f32[8], ((f32[8]), ())) tuple(y, s)
            held = (f32[8], ((f32[8]), ())) opt-barrier(both)
            again = ((f32[8]), ()) get-tuple-element(held), index=1
            bound = ((f32[8], f32[8]), f32[8]) async-update(again, y)
            d = f32[8] async-done(bound)\
            """);
    Computation entry = module.entry();
    int start = entry.idOf("s");
    assertThat(AsyncOps.partners(entry)[start]).isEqualTo(entry.idOf("d"));
    assertThat(AsyncOps.operandIds(module, entry, start))
        .containsExactly(entry.idOf("x"), entry.idOf("y"));
    assertThat(AsyncOps.lastBinder(module, entry, start)).isEqualTo(entry.idOf("bound"));
  }

  @Test
  void aBarrierInADedicatedPairKeepsItsSpelling() throws IOException {
    HloModule module =
        endingIn(
            "s = f32[8] all-reduce-start(x), to_apply=add; b = f32[8] opt-barrier(s); d = f32[8]"
                + " all-reduce-done(b)");
    assertThat(Dovetail.print(module))
        .contains("f32[8] all-reduce-start(", "%b = f32[8] opt-barrier(%s)", "all-reduce-done(%b)");
  }
}
