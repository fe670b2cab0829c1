package dev.dovetail.fuzz;

import dev.dovetail.Dovetail;
import dev.dovetail.Options;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.fuzz.Breach.Kind;
import dev.dovetail.fuzz.Breach.Stage;
import dev.dovetail.fuzz.oracle.Oracle;
import dev.dovetail.gate.Gate;
import dev.dovetail.gate.Judgement;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.result.Decomposition;
import dev.dovetail.result.Schedule;
import dev.dovetail.result.Verdict;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** Holds Dovetail to its promises on one program. */
final class Trial {
  private static final int MUTANTS = 8;

  private final List<Breach> breaches = new ArrayList<>();
  private final List<String> events = new ArrayList<>();

  private final List<String> refusals = new ArrayList<>();

  private Trial() {}

  /** Tries the program as given, and what some stages make of it. */
  static Trial of(Program program, Set<Stage> stages) {
    var trial = new Trial();
    trial.attempt(Stage.GIVEN, Optional.empty(), () -> trial.run(Subject.of(program), stages));
    return trial;
  }

  List<Breach> breaches() {
    return breaches;
  }

  /** The passes' own proposals that the gate refused. That breaks no promise, but loses a gain. */
  List<String> refusals() {
    return refusals;
  }

  /** What is worth counting: the verdict, and what each stage did. */
  List<String> events() {
    return events;
  }

  private void run(Subject given, Set<Stage> stages) {
    Observation before = Observation.of(given);
    Verdict verdict = before.check().verdict();
    events.add(verdict.toString());
    if (verdict == Verdict.UNKNOWN && before.oracles().stream().noneMatch(Oracle::canHang)) {
      events.add("unknown, and ends on all inputs tried");
    }
    before.judge(reporter(Stage.GIVEN, Optional.empty()));
    if (!breaches.isEmpty()) {
      return;
    }
    for (Stage stage : stages) {
      attempt(
          stage,
          Optional.empty(),
          () -> {
            switch (stage) {
              case GIVEN, DECOMPOSE_AND_SCHEDULE -> {}
              case SCHEDULE -> trySchedule(stage, given, before);
              case DECOMPOSE -> tryDecompose(given, before);
              case GATE -> tryMutants(given, before);
            }
          });
    }
  }

  /** Now and then the memory limit is just what the given order needs. */
  private void trySchedule(Stage stage, Subject given, Observation before) {
    Options options = given.options();
    boolean isTight = given.hasTightMemory();
    if (isTight) {
      options =
          options.withMemoryLimitBytes(
              Dovetail.analyze(given.module(), options).prediction().peakBytes());
    }
    Schedule schedule = Dovetail.schedule(given.module(), options);
    noteRefusals(stage, schedule.notes());
    tryResult(stage, given, before, schedule.module());
    if (isTight) {
      String text = Dovetail.print(schedule.module());
      long peakBytes = Dovetail.analyze(Dovetail.parse(text), options).prediction().peakBytes();
      if (peakBytes > schedule.memoryLimitBytes()) {
        reporter(stage, Optional.of(text))
            .accept(Kind.OVER_MEMORY_LIMIT, peakBytes + " > " + schedule.memoryLimitBytes());
      }
    }
  }

  private void tryDecompose(Subject given, Observation before) {
    if (!given
        .program()
        .has(one ->
            one instanceof Statement.Exchange exchange
                && exchange.operation().kind() == Operation.Kind.PERMUTE)) {
      return;
    }
    Decomposition decomposition = Dovetail.decompose(given.module(), given.options());
    noteRefusals(
        Stage.DECOMPOSE,
        decomposition.permutes().stream().map(Decomposition.Permute::detail).toList());
    if (decomposition.permutes().stream().anyMatch(Decomposition.Permute::decomposed)) {
      tryResult(Stage.DECOMPOSE, given, before, decomposition.module());
      attempt(
          Stage.DECOMPOSE_AND_SCHEDULE,
          Optional.empty(),
          () ->
              trySchedule(
                  Stage.DECOMPOSE_AND_SCHEDULE, given.with(decomposition.module()), before));
    }
  }

  private void noteRefusals(Stage stage, List<String> notes) {
    notes.stream()
        .filter(note -> note.contains("was refused"))
        .findFirst()
        .ifPresent(note -> {
          events.add("refused a proposal of " + stage);
          refusals.add(stage.toString().toLowerCase(Locale.ROOT) + ": " + note);
        });
  }

  /** The result goes through text, as it does for a user. */
  private void tryResult(Stage stage, Subject given, Observation before, HloModule result) {
    String text = Dovetail.print(result);
    if (!text.equals(Dovetail.print(given.module()))) {
      events.add("changed by " + stage);
      attempt(
          stage,
          Optional.of(text),
          () -> compare(stage, before, given.with(Dovetail.parse(text)), text));
    }
  }

  private void tryMutants(Subject given, Observation before) {
    var gate = new Gate(given.plan());
    var dice = new Dice(~given.program().seed());
    var seen = new HashSet<>(Set.of(ModuleWriter.text(given.program())));
    for (int i = 0; i < MUTANTS; i++) {
      String text = Mutator.mutant(given.program(), dice);
      if (seen.add(text)) {
        attempt(
            Stage.GATE,
            Optional.of(text),
            () ->
                parse(text)
                    .ifPresent(mutant -> {
                      if (gate.judge(mutant, Gate.Limits.NONE)
                          instanceof Judgement.Refused refusal) {
                        events.add("mutants refused for " + refusal.rule());
                      } else {
                        events.add("mutants accepted");
                        compare(Stage.GATE, before, given.with(mutant), text);
                      }
                    }));
      }
    }
  }

  private static Optional<HloModule> parse(String mutant) {
    try {
      return Optional.of(Dovetail.parse(mutant));
    } catch (InvalidInputException _) {
      return Optional.empty();
    }
  }

  private void compare(Stage stage, Observation before, Subject result, String text) {
    Observation after = Observation.of(result);
    after.judge(reporter(stage, Optional.of(text)));
    before.judgeReplacement(after, reporter(stage, Optional.of(text)));
  }

  private BiConsumer<Kind, String> reporter(Stage stage, Optional<String> result) {
    return (kind, detail) -> breaches.add(new Breach(stage, kind, detail, result));
  }

  private void attempt(Stage stage, Optional<String> result, Runnable work) {
    try {
      work.run();
    } catch (RuntimeException | AssertionError failure) {
      String places =
          Arrays.stream(failure.getStackTrace())
              .limit(4)
              .map(at -> " at " + at)
              .collect(Collectors.joining());
      reporter(stage, result).accept(Kind.THROWS, failure + places);
    }
  }
}
