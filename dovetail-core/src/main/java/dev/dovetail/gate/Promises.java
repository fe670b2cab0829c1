package dev.dovetail.gate;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.view.LibraryCall;
import dev.dovetail.hlo.view.OpNames;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Conflicts;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Requests;
import dev.dovetail.plan.Thunk;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The orderings that no value shows, among the instructions that a candidate has kept by name, and
 * among the copies of a loop's instructions for each trip.
 */
final class Promises {
  private final HloModule module;
  private final Block given;
  private final Computation candidate;
  private final String suffix;
  private final Map<Computation, Boolean> opaque;

  /** Where the instructions of a block now stand, and what has been added to their names. */
  private record Heir(Block given, Computation candidate, String suffix) {}

  private Promises(HloModule module, Heir heir, Map<Computation, Boolean> opaque) {
    this.module = module;
    given = heir.given;
    candidate = heir.candidate;
    suffix = heir.suffix;
    this.opaque = opaque;
  }

  static Optional<String> broken(Plan given, Plan candidate) {
    var opaque = new HashMap<Computation, Boolean>();
    return heirs(given, candidate).stream()
        .map(heir -> new Promises(given.module(), heir, opaque))
        .flatMap(each -> each.controlEdge().or(each::schedulingGroup).or(each::transfer).stream())
        .findFirst()
        .or(() -> lostGroup(given, candidate));
  }

  private static Set<Heir> heirs(Plan given, Plan candidate) {
    var byName = new HashMap<String, Block>();
    var holders = new HashMap<String, List<Block>>();
    for (Block block : given.allBlocks()) {
      byName.put(block.computation().name(), block);
      for (Instruction instruction : block.computation().instructions()) {
        if (!instruction.controlPredecessors().isEmpty()
            || Frontend.SCHEDULING_GROUP.isIn(instruction)
            || LibraryCall.mayCommunicate(instruction)
            || instruction.opcode() == Opcode.SEND
            || instruction.opcode() == Opcode.RECV) {
          holders.computeIfAbsent(instruction.name(), _ -> new ArrayList<>()).add(block);
        }
      }
    }
    var heirs = new LinkedHashSet<Heir>();
    for (Block block : candidate.allBlocks()) {
      Computation computation = block.computation();
      Block namesake = byName.get(computation.name());
      if (namesake != null) {
        heirs.add(new Heir(namesake, computation, ""));
      }
      for (Instruction copy :
          holders.isEmpty() ? List.<Instruction>of() : computation.instructions()) {
        for (String original : OpNames.beforeUnrolling(copy.name())) {
          String suffix = copy.name().substring(original.length());
          holders
              .getOrDefault(original, List.of())
              .forEach(holder -> heirs.add(new Heir(holder, computation, suffix)));
        }
      }
    }
    return heirs;
  }

  /** Under whatever names, a group that had work beside its communication must still have some. */
  private static Optional<String> lostGroup(Plan given, Plan candidate) {
    Set<String> lost = overlappingGroups(given);
    if (!lost.isEmpty()) {
      lost.removeAll(overlappingGroups(candidate));
    }
    return lost.stream()
        .findFirst()
        .map(id -> "the work of scheduling group " + id + " no longer overlaps its communication");
  }

  private static Set<String> overlappingGroups(Plan plan) {
    var ids = new LinkedHashSet<String>();
    for (Block block : plan.allBlocks()) {
      for (Requests.Group group : Requests.groups(block)) {
        for (Thunk.Start start : group.starts()) {
          int startId = block.computation().idOf(start.instruction().name());
          if (group.work().stream().anyMatch(work -> startId < work && work < start.doneId())) {
            Frontend.SCHEDULING_GROUP.of(start.instruction()).ifPresent(id -> ids.add(id.value()));
          }
        }
      }
    }
    return ids;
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
            .filter(id -> isTransfer(issuer(id)) && placeOf(name(id)) >= 0)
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
    return placeOf(later) >= 0 && placeOf(later) < placeOf(earlier);
  }

  private int placeOf(String name) {
    return candidate.idOf(suffix.isEmpty() ? name : name + suffix);
  }

  private String name(int id) {
    return given.thunk(id).instruction().name();
  }
}
