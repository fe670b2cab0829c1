package dev.dovetail.advise;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.Dovetail;
import dev.dovetail.Fixtures;
import dev.dovetail.Options;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Advice;
import dev.dovetail.result.Prediction;
import java.util.List;
import java.util.regex.Pattern;

/** Small steps for the advisers, and what is predicted of them. */
final class Steps {
  static final long GIB = 1L << 30;

  private static final Pattern PLACE = Pattern.compile("@(\\S+):(\\d+)");

  private Steps() {}

  /**
   * As {@link Fixtures#module}, where {@code @jvp()/dot:7} is an operation's name and its line of
   * model.py.
   */
  static HloModule module(String header, String callees, String entry) {
    return Fixtures.module(header, placed(callees), placed(entry));
  }

  private static String placed(String text) {
    return PLACE
        .matcher(text)
        .replaceAll(
            ", metadata={op_name=\"jit(step)/$1\" source_file=\"model.py\" source_line=$2}");
  }

  /**
   * The computations of a loop, {@code while(...), condition=NAME_more, body=NAME}, that counts in
   * the first element of its state.
   *
   * @param body sees {@code state} and its counter {@code i}, and ends with a tuple from {@code
   *     next} on
   */
  static String loop(String name, String state, int trips, String body) {
    return """
    NAME_more {
      state = STATE parameter(0)
      i = s32[] get-tuple-element(state), index=0
      n = s32[] constant(TRIPS)
      ROOT more = pred[] compare(i, n), direction=LT
    }
    NAME {
      state = STATE parameter(0)
      i = s32[] get-tuple-element(state), index=0
      zero = s32[] constant(0)
      one = s32[] constant(1)
      next = s32[] add(i, one)
      BODY
    }
    """
        .replace("BODY", body)
        .replace("NAME", name)
        .replace("STATE", state)
        .replace("TRIPS", String.valueOf(trips));
  }

  static List<Advice> advice(HloModule module, Advice.Kind kind) {
    return Dovetail.explain(module, Options.defaults()).advice().stream()
        .filter(advice -> advice.kind() == kind)
        .toList();
  }

  static Advice only(HloModule module, Advice.Kind kind) {
    List<Advice> advice = advice(module, kind);
    assertThat(advice).hasSize(1);
    return advice.getFirst();
  }

  static double savedMicros(HloModule before, HloModule after) {
    return predicted(before).stepMicros() - predicted(after).stepMicros();
  }

  static Prediction predicted(HloModule module) {
    return Dovetail.analyze(module, Options.defaults()).prediction();
  }
}
