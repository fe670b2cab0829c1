package dev.dovetail.fuzz;

import dev.dovetail.Dovetail;
import dev.dovetail.fuzz.Breach.Kind;
import dev.dovetail.fuzz.Breach.Stage;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Verdict;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/**
 * Holds Dovetail to its promises on one program.
 *
 * @param verdict that of the program as given; empty if that could not be had
 * @param finishes whether the program as given can finish
 * @param changedBy the stages that gave another module
 */
record Trial(
    Optional<Verdict> verdict, boolean finishes, Set<Stage> changedBy, List<Breach> breaches) {
  /** Tries the program as given, and what some stages make of it. */
  static Trial of(Program program, Set<Stage> stages) {
    var breaches = new ArrayList<Breach>();
    Set<Stage> changedBy = EnumSet.noneOf(Stage.class);
    Subject given;
    Observation before;
    try {
      given = Subject.of(program);
      before = Observation.of(given);
    } catch (RuntimeException | AssertionError failure) {
      return new Trial(Optional.empty(), false, changedBy, List.of(thrown(Stage.GIVEN, failure)));
    }
    before.judge((kind, detail) -> breaches.add(new Breach(Stage.GIVEN, kind, detail)));
    boolean isSound = breaches.isEmpty();
    for (Stage stage : stages) {
      BiConsumer<Kind, String> report =
          (kind, detail) -> breaches.add(new Breach(stage, kind, detail));
      try {
        HloModule result = apply(stage, given);
        if (isChanged(given.module(), result)) {
          changedBy.add(stage);
          Observation after = Observation.of(given.with(Dovetail.parse(Dovetail.print(result))));
          if (isSound) {
            after.judge(report);
            before.judgeReplacement(after, report);
          }
        }
      } catch (RuntimeException | AssertionError failure) {
        breaches.add(thrown(stage, failure));
      }
    }
    return new Trial(
        Optional.of(before.check().verdict()), before.runFinishes(), changedBy, breaches);
  }

  static HloModule apply(Stage stage, Subject subject) {
    return switch (stage) {
      case GIVEN -> subject.module();
      case SCHEDULE -> Dovetail.schedule(subject.module(), subject.options()).module();
      case DECOMPOSE -> Dovetail.decompose(subject.module(), subject.options()).module();
    };
  }

  private static boolean isChanged(HloModule given, HloModule result) {
    return given != result && !Dovetail.print(given).equals(Dovetail.print(result));
  }

  private static Breach thrown(Stage stage, Throwable failure) {
    return new Breach(
        stage,
        Kind.THROWS,
        failure
            + Arrays.stream(failure.getStackTrace())
                .limit(3)
                .map(at -> " at " + at)
                .collect(Collectors.joining()));
  }
}
