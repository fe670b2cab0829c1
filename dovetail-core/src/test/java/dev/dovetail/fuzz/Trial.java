package dev.dovetail.fuzz;

import dev.dovetail.Dovetail;
import dev.dovetail.eval.ArrayValue;
import dev.dovetail.fuzz.Breach.Kind;
import dev.dovetail.fuzz.Breach.Stage;
import dev.dovetail.fuzz.oracle.Oracle;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Finding;
import dev.dovetail.result.HangCheck;
import dev.dovetail.result.Verdict;
import dev.dovetail.runtime.Outcome;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Holds Dovetail to its promises on one program.
 *
 * @param verdict that of the program as given; empty if that could not be had
 * @param finishes whether the program as given can finish
 * @param changedBy the stages that gave another module
 */
record Trial(
    Optional<Verdict> verdict, boolean finishes, Set<Stage> changedBy, List<Breach> breaches) {
  /** What the checker, the oracle and a run say of one module. */
  private record Observation(HangCheck check, Oracle oracle, Outcome run) {
    static Observation of(Subject subject) {
      return new Observation(subject.check(), subject.oracle(), subject.run());
    }
  }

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
    judge(before, (kind, detail) -> breaches.add(new Breach(Stage.GIVEN, kind, detail)));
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
            judge(after, report);
            compare(before, after, report);
          }
        }
      } catch (RuntimeException | AssertionError failure) {
        breaches.add(thrown(stage, failure));
      }
    }
    return new Trial(
        Optional.of(before.check.verdict()), before.oracle.canFinish(), changedBy, breaches);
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

  private static void judge(Observation seen, BiConsumer<Kind, String> report) {
    Verdict verdict = seen.check.verdict();
    boolean runFinishes = seen.run instanceof Outcome.Finished;
    String endings =
        "run finishes: "
            + runFinishes
            + ", can finish: "
            + seen.oracle.canFinish()
            + ", can hang: "
            + seen.oracle.canHang();
    if (verdict == Verdict.SAFE && (!runFinishes || seen.oracle.canHang())) {
      report.accept(Kind.SAFE_HANGS, endings);
    } else if (verdict == Verdict.DEADLOCK && (runFinishes || seen.oracle.canFinish())) {
      report.accept(
          Kind.DEADLOCK_FINISHES, endings + "; " + seen.check.findings().getFirst().message());
    } else if (!runFinishes && seen.oracle.canFinish()) {
      // The converse is no fault: a run lets kernels overlap that the oracle keeps apart.
      report.accept(Kind.RUN_ENDS_OTHERWISE, endings);
    }
    switch (seen.run) {
      case Outcome.Finished finished -> {
        if (seen.oracle.canFinish() && !areEqual(finished.results(), seen.oracle.results())) {
          report.accept(Kind.RUN_GIVES_OTHER_NUMBERS, "the verdict is " + verdict);
        }
      }
      case Outcome.Stopped(List<Finding> findings) -> {
        if (verdict == Verdict.DEADLOCK
            && !isToldAlike(findings.getFirst(), seen.check.findings().getFirst())) {
          report.accept(
              Kind.STORIES_DIFFER,
              findings.getFirst() + " against " + seen.check.findings().getFirst());
        }
      }
    }
  }

  /** Which mismatch comes to light first depends on the threads. */
  private static boolean isToldAlike(Finding run, Finding check) {
    return run.kind() == Finding.Kind.MISMATCH
        || check.kind() == Finding.Kind.MISMATCH
        || (run.message().equals(check.message())
            && Set.copyOf(run.sites()).equals(Set.copyOf(check.sites())));
  }

  private static void compare(
      Observation before, Observation after, BiConsumer<Kind, String> report) {
    Verdict was = before.check.verdict();
    Verdict is = after.check.verdict();
    if (was != is && (was == Verdict.SAFE || is == Verdict.DEADLOCK)) {
      report.accept(Kind.VERDICT_WORSENS, was + " becomes " + is);
    }
    if ((before.oracle.canFinish() && !after.oracle.canFinish())
        || (!before.oracle.canHang() && after.oracle.canHang())
        || (before.run instanceof Outcome.Finished && after.run instanceof Outcome.Stopped)) {
      report.accept(
          Kind.NEW_HANG,
          was + " becomes " + is + ", can still finish: " + after.oracle.canFinish());
    }
    if (before.run instanceof Outcome.Finished first
        && after.run instanceof Outcome.Finished second
        && !areEqual(first.results(), second.results())) {
      report.accept(Kind.NUMBERS_CHANGE, was + " becomes " + is);
    }
  }

  static boolean areEqual(List<List<ArrayValue>> first, List<List<ArrayValue>> second) {
    return IntStream.range(0, first.size())
        .allMatch(device ->
            IntStream.range(0, first.get(device).size())
                .allMatch(leaf ->
                    first.get(device).get(leaf).data().mismatch(second.get(device).get(leaf).data())
                        < 0));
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
