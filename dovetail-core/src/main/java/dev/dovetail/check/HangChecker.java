package dev.dovetail.check;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.LibraryCall;
import dev.dovetail.plan.HiddenPeers;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import dev.dovetail.plan.follow.LoopFaults;
import dev.dovetail.plan.follow.Marks;
import dev.dovetail.result.Finding;
import dev.dovetail.result.HangCheck;
import dev.dovetail.result.Verdict;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Proves a job free of hangs, or shows one. A job that finishes as planned must also finish in each
 * worse case that the module leaves open, and must not visibly break what the proof assumes.
 */
public final class HangChecker {
  private final Marks marks;
  private final List<Plan> plans;
  private final Optional<Finding> divergence;
  private final Optional<Finding> swap;
  private final Whereabouts whereabouts = new Whereabouts(IntStream::of);
  private final List<String> notes;
  private @Nullable List<Instruction> opaqueOperations;

  /** What one run shows. */
  public record Examined(HangCheck check, Encounters encounters) {}

  /** A way in which the program may wait more than its plan shows. */
  private record WorseCase(Finding.Kind kind, String message, UnaryOperator<Plan> change) {}

  private HangChecker(List<Plan> plans, Marks marks, List<String> notes) {
    this.marks = marks;
    this.notes = new ArrayList<>(notes);
    divergence = plans.size() > 1 ? Divergence.find(plans, whereabouts) : Optional.empty();
    this.plans = divergence.isEmpty() ? plans.subList(0, 1) : plans;
    swap = divergence.flatMap(_ -> Swaps.find(plans, whereabouts));
  }

  /** Checks one plan, or those of a job's processes, which share its devices evenly in order. */
  public static HangCheck check(List<Plan> plans, List<String> notes) {
    return new HangChecker(plans, Marks.AS_WRITTEN, notes).check();
  }

  /** Checks a plan as it would run once XLA's back end has marked collectives synchronous anew. */
  public static HangCheck checkRecompiled(Plan plan) {
    return new HangChecker(List.of(plan), Marks.RECOMPILED, List.of()).check();
  }

  /** Checks a plan, and also says who meets whom in it. */
  public static Examined examine(Plan plan) {
    Matching planned = Matching.of(List.of(plan), Marks.AS_WRITTEN);
    return new Examined(
        new HangChecker(List.of(plan), Marks.AS_WRITTEN, List.of()).check(planned),
        planned.encounters());
  }

  private HangCheck check() {
    return check(Matching.of(plans, marks));
  }

  private HangCheck check(Matching planned) {
    if (planned.verdict() != Verdict.SAFE) {
      return result(planned.verdict(), planned.findings());
    }
    return checkLoops()
        .or(() -> swap.map(_ -> result(Verdict.UNKNOWN, List.of())))
        .or(() -> checkWorseCases(planned))
        .orElseGet(() -> safe(planned));
  }

  private HangCheck result(Verdict verdict, List<Finding> findings) {
    return new HangCheck(
        verdict,
        deviceCount(),
        Stream.concat(swap.or(() -> divergence).stream(), findings.stream()).toList(),
        notes);
  }

  private HangCheck safe(Matching planned) {
    if (divergence.isEmpty()) {
      noteAssumption(
          planned.encounters().pairs().stream()
              .filter(pair -> !pair.first().equals(pair.second()))
              .flatMap(pair -> Stream.of(pair.first().instruction(), pair.second().instruction()))
              .filter(instruction ->
                  instruction.opcode() != Opcode.SEND && instruction.opcode() != Opcode.RECV),
          "A collective's first execution may wait for the same instruction on the other devices of"
              + " its process, and these meet other instructions: ");
    }
    divergence.ifPresent(
        _ -> notes.add("The processes' modules differ, but their operations match."));
    noteAssumption(
        opaqueOperations(),
        "Dovetail does not know how these communicate, so it takes each to end once all its devices"
            + " have reached it: ");
    if (deviceCount() > 1 && plans.stream().anyMatch(plan -> plan.entry().communicates())) {
      noteAssumption(
          plans.stream()
              .flatMap(plan ->
                  thunks(plan)
                      .filter(thunk -> thunk.callees().isEmpty())
                      .map(thunk -> AsyncOps.work(plan.module(), thunk.instruction())))
              .filter(instruction -> LibraryCall.of(instruction) == LibraryCall.HOST_CALLBACK),
          "If a callback to the host raises or never returns on one device, the others wait for it"
              + " for ever: ");
    }
    return new HangCheck(Verdict.SAFE, deviceCount(), List.of(), notes);
  }

  private void noteAssumption(Stream<Instruction> instructions, String opening) {
    List<String> names = instructions.map(Instruction::name).distinct().toList();
    if (!names.isEmpty()) {
      notes.add(opening + Units.some(names) + ".");
    }
  }

  private Optional<HangCheck> checkLoops() {
    var findings = new ArrayList<Finding>();
    var unfollowed = new ArrayList<Instruction>();
    boolean surelyEndless = false;
    int share = deviceCount() / plans.size();
    for (int process = 0; process < plans.size(); process++) {
      Plan plan = plans.get(process);
      for (LoopFaults.Fault fault : LoopFaults.of(plan, process * share, share)) {
        switch (fault.kind()) {
          case ENDLESS -> {
            surelyEndless |= fault.isSurelyReached();
            findings.add(new Stories().endless(plan, fault.block(), fault.id(), fault.device()));
          }
          case MISCOUNTED ->
              findings.add(
                  new Finding(
                      Finding.Kind.WRONG_TRIP_COUNT,
                      "This loop's condition does not end it after its known_trip_count, so how"
                          + " often it communicates depends on which of the two XLA obeys.",
                      List.of(
                          whereabouts.of(
                              plan, fault.block(), fault.id(), IntStream.of(fault.device())))));
          case UNFOLLOWED -> unfollowed.add(fault.block().thunk(fault.id()).instruction());
        }
      }
    }
    noteAssumption(
        unfollowed.stream(),
        "No data decides these loops, yet Dovetail could not follow them to their end, so it"
            + " assumes that they have one: ");
    // What follows a miscounted loop may go either way.
    boolean isSure =
        surelyEndless
            && findings.stream().allMatch(finding -> finding.kind() == Finding.Kind.ENDLESS_LOOP);
    return findings.isEmpty()
        ? Optional.empty()
        : Optional.of(result(isSure ? Verdict.DEADLOCK : Verdict.UNKNOWN, findings));
  }

  /** Each case is added to those before it. What ends with more waiting ends with less. */
  private Optional<HangCheck> checkWorseCases(Matching planned) {
    List<Plan> worse = plans;
    for (WorseCase added : worseCases(planned)) {
      worse = worse.stream().map(added.change).toList();
      Matching matching = Matching.of(worse, marks);
      if (matching.verdict() != Verdict.SAFE) {
        var reason = new Finding(added.kind, added.message, List.of());
        return Optional.of(
            result(
                Verdict.UNKNOWN,
                Stream.concat(Stream.of(reason), matching.findings().stream()).toList()));
      }
    }
    return Optional.empty();
  }

  private List<WorseCase> worseCases(Matching planned) {
    var cases = new ArrayList<WorseCase>();
    if (!planned.streamsAreCertain()) {
      cases.add(
          new WorseCase(
              Finding.Kind.UNCERTAIN_STREAMS,
              "XLA deals out its streams in an order that this module does not fix. What follows"
                  + " happens if the operations share one.",
              Plan::withUnsureStreamsMerged));
    }
    if (!planned.isUniform()
        && thunks()
            .flatMap(thunk -> thunk.communications().stream())
            .anyMatch(one -> one.opcode() == Opcode.COLLECTIVE_PERMUTE)) {
      cases.add(
          new WorseCase(
              Finding.Kind.SKIPPED_PERMUTE,
              "XLA sets up a collective-permute among all devices, also those that its pairs leave"
                  + " out. What follows happens if it waits for them.",
              HiddenPeers::ofPermutes));
    }
    List<String> opaque = opaqueOperations().map(Instruction::name).distinct().toList();
    if (!opaque.isEmpty()) {
      cases.add(
          new WorseCase(
              Finding.Kind.OPAQUE_COMMUNICATION,
              "Dovetail does not know how these communicate: "
                  + Units.some(opaque)
                  + ". What follows happens if each waits for all its devices.",
              HiddenPeers::ofOpaqueOperations));
    }
    return cases;
  }

  private Stream<Instruction> opaqueOperations() {
    if (opaqueOperations == null) {
      opaqueOperations =
          plans.stream()
              .flatMap(plan ->
                  thunks(plan)
                      .filter(HangChecker::launches)
                      .flatMap(thunk -> HiddenPeers.opaqueOperations(plan.module(), thunk)))
              .toList();
    }
    return opaqueOperations.stream();
  }

  private static boolean launches(Thunk thunk) {
    return !(thunk instanceof Thunk.Compute compute && compute.isFree());
  }

  private Stream<Thunk> thunks() {
    return plans.stream().flatMap(HangChecker::thunks);
  }

  private static Stream<Thunk> thunks(Plan plan) {
    return plan.allBlocks().stream().flatMap(block -> block.thunks().stream());
  }

  private int deviceCount() {
    return plans.getFirst().grid().deviceCount();
  }
}
