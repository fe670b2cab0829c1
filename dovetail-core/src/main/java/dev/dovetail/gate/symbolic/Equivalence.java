package dev.dovetail.gate.symbolic;

import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.LoopAnnotations;
import dev.dovetail.plan.LoopLengths;
import dev.dovetail.util.Background;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Proves that candidates compute what one module does, or says where they may not. */
public final class Equivalence {
  private final HloModule given;
  private final DeviceGrid grid;
  private final Map<List<Object>, Supplier<Baseline>> baselines = new HashMap<>();

  /** Why there is no proof. */
  public record Doubt(Kind kind, String reason) {
    /** What may differ. */
    public enum Kind {
      HANGS,
      BUFFERS,
      EFFECTS,
      MEETINGS,
      VALUES
    }
  }

  private record Baseline(Reading reading, SymbolicRun.Outcome outcome, int termCount) {}

  public Equivalence(HloModule given, DeviceGrid grid) {
    this.given = given;
    this.grid = grid;
  }

  /**
   * Tries each premise, all of which must hold for both modules. The loops are first taken as they
   * stand, which costs no more than the module's size; only then are they followed.
   */
  public Optional<Doubt> doubt(
      HloModule candidate, List<Premise> premises, boolean mayReassociate) {
    var doubts = new ArrayList<Doubt>();
    Optional<Doubt> unfollowed = Optional.empty();
    for (Attempt attempt : attempts(candidate, mayReassociate)) {
      int earlier = doubts.size();
      for (Premise premise : premises) {
        try {
          Optional<Doubt> doubt = compare(baseline(premise, attempt).get(), candidate);
          if (doubt.isEmpty()) {
            return doubt;
          }
          doubts.add(doubt.get());
        } catch (Unprovable limit) {
          unfollowed =
              Optional.of(
                  new Doubt(Doubt.Kind.VALUES, "there is no proof, as " + limit.getMessage()));
          doubts.addAll(
              attempt != Attempt.AS_WRITTEN && premises.size() == 1
                  ? List.of(unfollowed.get())
                  : List.of());
        }
      }
      if (mayReassociate && attempt == Attempt.IN_DETAIL && earlier > 0) {
        // This attempt only stumbles over the sums, so the one before it has the true reason.
        doubts.subList(earlier, doubts.size()).clear();
      }
    }
    return doubts.isEmpty() ? unfollowed : Optional.of(doubts.getLast());
  }

  /** Begins the run of the given module that an attempt will need. */
  public void prepare(Premise premise, Attempt attempt) {
    var _ = baseline(premise, attempt);
  }

  /** The cheapest first. */
  private List<Attempt> attempts(HloModule candidate, boolean mayReassociate) {
    List<Attempt> detailed =
        mayReassociate
            ? List.of(Attempt.REASSOCIATED, Attempt.IN_DETAIL)
            : List.of(Attempt.IN_DETAIL);
    return keepsLoopsAndFusions(candidate)
        ? Stream.concat(Stream.of(Attempt.AS_WRITTEN), detailed.stream()).toList()
        : detailed;
  }

  /** Only such a candidate can be proved as it is written. */
  private boolean keepsLoopsAndFusions(HloModule candidate) {
    Set<Computation> untouched = Set.copyOf(given.computations());
    return tripCounts(candidate).equals(tripCounts(given))
        && all(candidate, Opcode.FUSION)
            .allMatch(fusion -> untouched.containsAll(candidate.callees(fusion)));
  }

  private static List<Long> tripCounts(HloModule module) {
    return all(module, Opcode.WHILE)
        .map(loop -> LoopAnnotations.of(loop).tripCount().orElse(-1))
        .sorted()
        .toList();
  }

  private static Stream<Instruction> all(HloModule module, Opcode opcode) {
    return module.computations().stream()
        .flatMap(computation -> computation.instructions().stream())
        .filter(instruction -> instruction.opcode() == opcode);
  }

  private Supplier<Baseline> baseline(Premise premise, Attempt attempt) {
    return baselines.computeIfAbsent(
        List.of(premise, attempt),
        _ ->
            Background.start(() -> {
              Reading reading =
                  Reading.of(
                      grid,
                      premise,
                      attempt,
                      attempt == Attempt.AS_WRITTEN
                          ? Set.of()
                          : new LoopLengths(given).longLoops());
              SymbolicRun.Outcome outcome = SymbolicRun.of(given, reading, Integer.MAX_VALUE);
              return new Baseline(reading, outcome, reading.terms().count());
            }));
  }

  private static Optional<Doubt> compare(Baseline baseline, HloModule candidate) {
    SymbolicRun.Outcome before = baseline.outcome;
    SymbolicRun.Outcome after = SymbolicRun.of(candidate, baseline.reading, baseline.termCount);
    if (before.results().equals(after.results())
        && before.arguments().equals(after.arguments())
        && before.histories().equals(after.histories())) {
      if (after.sums().isNarrowerThan(before.sums())) {
        return Optional.of(new Doubt(Doubt.Kind.VALUES, "a collective adds in a narrower type"));
      }
      return firstNew(Doubt.Kind.BUFFERS, before.unsafeWrites(), after.unsafeWrites())
          .or(() -> firstNew(Doubt.Kind.HANGS, before.uncountedLoops(), after.uncountedLoops()));
    }
    return firstNew(Doubt.Kind.BUFFERS, before.overwrittenReads(), after.overwrittenReads())
        .or(() -> Optional.of(difference(before, after)));
  }

  private static Optional<Doubt> firstNew(
      Doubt.Kind kind, Map<Object, String> before, Map<Object, String> after) {
    return after.entrySet().stream()
        .filter(entry -> !before.containsKey(entry.getKey()))
        .findFirst()
        .map(entry -> new Doubt(kind, entry.getValue()));
  }

  private static Doubt difference(SymbolicRun.Outcome before, SymbolicRun.Outcome after) {
    String from = after.firstNew().map(first -> ", from " + first + " on").orElse("");
    if (!Objects.equals(
        before.histories().get(History.EFFECTS), after.histories().get(History.EFFECTS))) {
      return new Doubt(Doubt.Kind.EFFECTS, "the side effects or their order differ" + from);
    }
    if (!before.histories().equals(after.histories())) {
      return new Doubt(
          Doubt.Kind.MEETINGS,
          "communication that matches by position differs, or its order does" + from);
    }
    return new Doubt(
        Doubt.Kind.VALUES, "a result is not the same expression of the arguments" + from);
  }
}
