package dev.dovetail.rewrite;

import dev.dovetail.analysis.DeepEffects;
import dev.dovetail.analysis.Loop;
import dev.dovetail.collective.Collectives;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.attribute.SliceOffsets;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.LibraryCall;
import dev.dovetail.plan.LoopLengths;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Which loops may be written out iteration by iteration. */
final class Unrollable {

  private final HloModule module;
  private final LoopLengths lengths;
  private final Map<Computation, Optional<String>> obstacles = new HashMap<>();

  Unrollable(HloModule module) {
    this.module = module;
    lengths = new LoopLengths(module);
  }

  /** Why a loop has to stay as it is; empty if it need not. */
  Optional<String> obstacle(Loop loop) {
    if (loop.countedTrips().isEmpty()) {
      return Optional.of("no counter shows its trip count");
    }
    if (!loop.countedTrips().equals(loop.tripCount())) {
      return Optional.of("its known_trip_count is not what its counter gives");
    }
    if (!lengths.isSurelyShort(loop)) {
      return Optional.of("it is too long for the gate to follow each of its trips");
    }
    var effects = new DeepEffects(module);
    return loop.condition().instructions().stream()
            .anyMatch(each ->
                effects.of(each) != DeepEffects.Kind.NONE
                    || each.opcode().isControlFlow()
                    || !Collectives.within(module, each).isEmpty())
        ? Optional.of("its condition does more than count")
        : within(loop.body());
  }

  private Optional<String> within(Computation computation) {
    Optional<String> known = obstacles.get(computation);
    if (known == null) {
      known =
          computation.instructions().stream().flatMap(each -> obstacle(each).stream()).findFirst();
      obstacles.put(computation, known);
    }
    return known;
  }

  /** Why an instruction may not be copied out of its loop. */
  Optional<String> obstacle(Instruction instruction) {
    return ownObstacle(instruction)
        .map(why -> instruction + " " + why)
        .or(() ->
            module.callees(instruction).stream()
                .flatMap(callee -> within(callee).stream())
                .findFirst());
  }

  private Optional<String> ownObstacle(Instruction instruction) {
    Opcode opcode = instruction.opcode();
    if (opcode == Opcode.SEND
        || opcode == Opcode.RECV
        || opcode == Opcode.SEND_DONE
        || opcode == Opcode.RECV_DONE) {
      return Optional.of("sends or receives");
    }
    if (opcode == Opcode.UNKNOWN || LibraryCall.mayCommunicate(instruction)) {
      return Optional.of("may communicate in a way that the module does not show");
    }
    if (Frontend.SEND_RECV_VALIDATION.isIn(instruction)
        || LibraryCall.countsExecutions(instruction)) {
      return Optional.of("goes by how often it has run");
    }
    if (Frontend.SCHEDULING_GROUP.isIn(instruction)) {
      return Optional.of("belongs to a scheduling group");
    }
    if (AsyncOps.program(module, instruction).isPresent()) {
      return Optional.of("is an async call");
    }
    return SliceOffsets.isCopyByTable(instruction)
            || SliceOffsets.of(instruction).filter(offsets -> !offsets.isUnderstood()).isPresent()
        ? Optional.of("has offsets in a form that Dovetail cannot rewrite")
        : Optional.empty();
  }
}
