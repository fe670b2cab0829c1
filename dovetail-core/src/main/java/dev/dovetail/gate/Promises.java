package dev.dovetail.gate;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.view.LibraryCall;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Conflicts;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Requests;
import dev.dovetail.plan.Thunk;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The orderings that no value shows, among the instructions that a candidate has kept by name. */
final class Promises {
  private final HloModule module;
  private final Block given;
  private final Computation candidate;
  private final Map<Computation, Boolean> opaque;

  private Promises(
      HloModule module, Block given, Computation candidate, Map<Computation, Boolean> opaque) {
    this.module = module;
    this.given = given;
    this.candidate = candidate;
    this.opaque = opaque;
  }

  static Optional<String> broken(Plan given, Plan candidate) {
    Map<String, Computation> byName =
        candidate.allBlocks().stream()
            .map(Block::computation)
            .collect(Collectors.toMap(Computation::name, computation -> computation));
    var opaque = new HashMap<Computation, Boolean>();
    return given.allBlocks().stream()
        .flatMap(block ->
            Stream.ofNullable(byName.get(block.computation().name()))
                .map(kept -> new Promises(given.module(), block, kept, opaque)))
        .flatMap(each -> each.controlEdge().or(each::schedulingGroup).or(each::transfer).stream())
        .findFirst();
  }

  private Optional<String> controlEdge() {
    for (Instruction later : given.computation().instructions()) {
      for (String earlier : later.controlPredecessors()) {
        if (areSwapped(earlier, later.name())) {
          return Optional.of(later + " comes before %" + earlier + ", against a control edge");
        }
      }
    }
    return Optional.empty();
  }

  private Optional<String> schedulingGroup() {
    for (Requests.Group group : Requests.groups(given)) {
      for (Thunk.Start start : group.starts()) {
        int startId = given.computation().idOf(start.instruction().name());
        for (int work : group.work()) {
          if (startId < work
              && work < start.doneId()
              && (areSwapped(name(startId), name(work))
                  || areSwapped(name(work), name(start.doneId())))) {
            return Optional.of(
                "%"
                    + name(work)
                    + " no longer overlaps "
                    + start.instruction()
                    + " of its scheduling group");
          }
        }
      }
    }
    return Optional.empty();
  }

  /**
   * Transfers keep their order, and the collectives that conflict with them their places between.
   */
  private Optional<String> transfer() {
    int[] transfers =
        IntStream.range(0, given.size())
            .filter(id -> isTransfer(issuer(id)) && candidate.idOf(name(id)) >= 0)
            .toArray();
    if (transfers.length == 0) {
      return Optional.empty();
    }
    List<Communication> all =
        given.thunks().stream().flatMap(thunk -> Block.reach(thunk).stream()).toList();
    List<Peers> peers = all.stream().map(Communication::peers).toList();
    Set<Peers> conflicting =
        isOpaque(given.computation())
            ? Set.copyOf(peers)
            : Conflicts.among(
                all.stream()
                    .filter(Communication::isSendOrReceive)
                    .map(Communication::peers)
                    .toList(),
                peers);
    for (int id = 0, passed = 0; id < given.size(); id++) {
      boolean isNext = passed < transfers.length && transfers[passed] == id;
      if (isNext
          || Block.reach(issuer(id)).stream().anyMatch(one -> conflicting.contains(one.peers()))) {
        if ((passed > 0 && areSwapped(name(transfers[passed - 1]), name(id)))
            || (passed < transfers.length && areSwapped(name(id), name(transfers[passed])))) {
          return Optional.of(
              "%"
                  + name(id)
                  + " has changed places with a send, a receive or a call that may communicate");
        }
      }
      passed += isNext ? 1 : 0;
    }
    return Optional.empty();
  }

  /** A thunk, or the start that it ends. */
  private Thunk issuer(int id) {
    return given.thunk(id) instanceof Thunk.Done done && done.startId() >= 0
        ? given.thunk(done.startId())
        : given.thunk(id);
  }

  private boolean isTransfer(Thunk thunk) {
    return thunk instanceof Thunk.Done
        || isOpaque(thunk.instruction())
        || Block.reach(thunk).stream().anyMatch(Communication::isSendOrReceive);
  }

  private boolean isOpaque(Instruction instruction) {
    return (instruction.opcode().isControlFlow() || instruction.opcode().isStart())
        ? module.callees(instruction).stream().anyMatch(this::isOpaque)
        : LibraryCall.mayCommunicate(instruction);
  }

  private boolean isOpaque(Computation computation) {
    Boolean known = opaque.get(computation);
    if (known == null) {
      known = computation.instructions().stream().anyMatch(this::isOpaque);
      opaque.put(computation, known);
    }
    return known;
  }

  private boolean areSwapped(String earlier, String later) {
    return candidate.idOf(later) >= 0 && candidate.idOf(later) < candidate.idOf(earlier);
  }

  private String name(int id) {
    return given.thunk(id).instruction().name();
  }
}
