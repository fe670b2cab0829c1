package dev.dovetail.fuzz;

import dev.dovetail.eval.ArrayValue;
import dev.dovetail.fuzz.Breach.Kind;
import dev.dovetail.fuzz.oracle.Oracle;
import dev.dovetail.result.Finding;
import dev.dovetail.result.HangCheck;
import dev.dovetail.result.Verdict;
import dev.dovetail.runtime.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/**
 * What the checker, the oracle and a run say of one module, and the promises among those.
 *
 * @param oracles for each set of inputs, if any; the run has the first
 */
record Observation(
    Program program,
    HangCheck check,
    List<Oracle> oracles,
    Outcome run,
    List<String> staleAnnotations) {
  static Observation of(Subject subject) {
    var notes = new ArrayList<String>();
    Outcome run = subject.run(notes);
    return new Observation(subject.program(), subject.check(), subject.oracles(), run, notes);
  }

  boolean hasNumbersOf(Observation other) {
    return run instanceof Outcome.Finished first
        && other.run instanceof Outcome.Finished second
        && areEqual(first.results(), second.results());
  }

  boolean runFinishes() {
    return run instanceof Outcome.Finished;
  }

  /** Reports where the three contradict each other. */
  void judge(BiConsumer<Kind, String> report) {
    Verdict verdict = check.verdict();
    Optional<Oracle> finishing = oracles.stream().findFirst().filter(Oracle::canFinish);
    if (verdict == Verdict.SAFE && (!runFinishes() || oracles.stream().anyMatch(Oracle::canHang))) {
      report.accept(Kind.SAFE_HANGS, toString());
    } else if (verdict == Verdict.DEADLOCK
        && (runFinishes() || oracles.stream().anyMatch(Oracle::canFinish))) {
      report.accept(Kind.DEADLOCK_FINISHES, toString());
    } else if (!runFinishes() && finishing.isPresent()) {
      // The converse is no fault: a run lets kernels overlap that the oracle keeps apart.
      report.accept(Kind.RUN_ENDS_OTHERWISE, toString());
    }
    switch (run) {
      case Outcome.Finished finished -> {
        if (finishing.isPresent() && !areEqual(finished.results(), finishing.get().results())) {
          report.accept(Kind.RUN_GIVES_OTHER_NUMBERS, toString());
        }
      }
      case Outcome.Stopped(List<Finding> findings) -> {
        if (verdict == Verdict.DEADLOCK
            && program.hangsInOneWay()
            && !isToldAlike(findings.getFirst(), check.findings().getFirst())) {
          report.accept(
              Kind.STORIES_DIFFER, findings.getFirst() + " against " + check.findings().getFirst());
        }
      }
    }
  }

  /** Reports what makes another module unfit to replace this one. */
  void judgeReplacement(Observation after, BiConsumer<Kind, String> report) {
    String change = this + " becomes " + after;
    Verdict was = check.verdict();
    Verdict is = after.check.verdict();
    if (was != is && (was == Verdict.SAFE || is == Verdict.DEADLOCK)) {
      report.accept(Kind.VERDICT_WORSENS, change);
    }
    if (staleAnnotations.isEmpty() && !after.staleAnnotations.isEmpty()) {
      report.accept(Kind.ANNOTATION_STALE, after.staleAnnotations.getFirst());
    }
    boolean hangsAnew = runFinishes() && !after.runFinishes();
    boolean numbersChange = runFinishes() && after.runFinishes() && !hasNumbersOf(after);
    for (int inputs = 0; inputs < oracles.size(); inputs++) {
      Oracle first = oracles.get(inputs);
      Oracle second = after.oracles.get(inputs);
      hangsAnew |=
          (first.canFinish() && !second.canFinish()) || (!first.canHang() && second.canHang());
      numbersChange |=
          first.canFinish() && second.canFinish() && !areEqual(first.results(), second.results());
    }
    if (hangsAnew) {
      report.accept(Kind.NEW_HANG, change);
    }
    if (numbersChange) {
      report.accept(Kind.NUMBERS_CHANGE, change);
    }
  }

  @Override
  public String toString() {
    return check.verdict()
        + check.findings().stream().map(Finding::kind).distinct().toList().toString()
        + " (run "
        + (runFinishes() ? "ends" : "hangs")
        + "; oracle "
        + oracles.stream()
            .map(one -> !one.canHang() ? "ends" : one.canFinish() ? "may hang" : "hangs")
            .toList()
        + ")";
  }

  /** Which mismatch comes to light first depends on the threads. */
  private static boolean isToldAlike(Finding run, Finding check) {
    return run.kind() == Finding.Kind.MISMATCH
        || check.kind() == Finding.Kind.MISMATCH
        || (run.message().equals(check.message())
            && Set.copyOf(run.sites()).equals(Set.copyOf(check.sites())));
  }

  private static boolean areEqual(List<List<ArrayValue>> first, List<List<ArrayValue>> second) {
    return IntStream.range(0, first.size())
        .allMatch(device ->
            IntStream.range(0, first.get(device).size())
                .allMatch(leaf ->
                    first.get(device).get(leaf).data().mismatch(second.get(device).get(leaf).data())
                        < 0));
  }
}
