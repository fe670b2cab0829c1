package dev.dovetail.plan;

import dev.dovetail.collective.Collectives;
import dev.dovetail.collective.GroupMode;
import dev.dovetail.collective.Participants;
import dev.dovetail.collective.ReplicaGroups;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.FusionKind;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.ControlFlow;
import dev.dovetail.hlo.view.LibraryCall;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Plans in which operations also wait for devices that they do not name. A module is safe only if
 * these are. Blocks and ids stay as they are.
 */
public final class HiddenPeers {
  private final Plan plan;
  private final Map<Participants, Peers> resolved = new HashMap<>();

  private HiddenPeers(Plan plan) {
    this.plan = plan;
  }

  /**
   * XLA gives a permute one communicator for all partitions, or all replicas, whatever its pairs.
   */
  public static Plan ofPermutes(Plan plan) {
    var hidden = new HiddenPeers(plan);
    return hidden.adding(thunk ->
        thunk.communications().stream()
            .filter(one -> one.opcode() == Opcode.COLLECTIVE_PERMUTE)
            .map(one -> hidden.withEveryone(one.operation(), GroupMode.of(one.operation())))
            .toList());
  }

  /** An unknown collective meets its groups, and a custom call that may communicate meets all. */
  public static Plan ofOpaqueOperations(Plan plan) {
    var hidden = new HiddenPeers(plan);
    return hidden.adding(
        thunk -> opaqueOperations(plan.module(), thunk).map(hidden::assumed).toList());
  }

  /** What a thunk runs that seems to communicate, although Dovetail does not know how. */
  public static Stream<Instruction> opaqueOperations(HloModule module, Thunk thunk) {
    if (!thunk.callees().isEmpty() || thunk instanceof Thunk.Done) {
      return Stream.empty();
    }
    Instruction work = AsyncOps.work(module, thunk.instruction());
    Stream<Instruction> all =
        work.opcode() == Opcode.FUSION && Keys.FUSION_KIND.of(work) == FusionKind.CUSTOM
            ? module.callees(work).getFirst().instructions().stream()
            : Stream.of(work);
    return all.filter(one -> isOpaque(one) || hidesCollective(module, one));
  }

  /** Whether an instruction that Dovetail does not follow calls something that communicates. */
  private static boolean hidesCollective(HloModule module, Instruction instruction) {
    return (instruction.opcode() == Opcode.UNKNOWN || instruction.opcode() == Opcode.CUSTOM_CALL)
        && module.callees(instruction).stream()
            .flatMap(callee -> ControlFlow.computations(module, callee).stream())
            .flatMap(computation -> computation.instructions().stream())
            .anyMatch(inner -> isOpaque(inner) || !Collectives.within(module, inner).isEmpty());
  }

  /** Whether it is a custom call named like communication, or an unknown opcode that has peers. */
  public static boolean isOpaque(Instruction instruction) {
    return LibraryCall.mayCommunicate(instruction)
        || (instruction.opcode() == Opcode.UNKNOWN
            && (Keys.REPLICA_GROUPS.isIn(instruction)
                || Keys.SOURCE_TARGET_PAIRS.isIn(instruction)
                || Keys.CHANNEL_ID.isIn(instruction)));
  }

  private Communication assumed(Instruction operation) {
    // Without global ids, only the opcode could say what its groups count.
    ReplicaGroups groups =
        Keys.USE_GLOBAL_DEVICE_IDS.of(operation) ? ReplicaGroups.of(operation) : ReplicaGroups.ALL;
    return groups.isEmpty() || groups.largestId() >= plan.grid().deviceCount()
        ? withEveryone(operation, GroupMode.CROSS_REPLICA_AND_PARTITION)
        : new Communication(
            operation, operation.shape().byteSize(), peers(GroupMode.FLATTENED_ID, groups), false);
  }

  /** A wait for all that a mode counts. It stands for no kernel, so it can run beside any. */
  private Communication withEveryone(Instruction operation, GroupMode mode) {
    return new Communication(operation, 0, peers(mode, ReplicaGroups.ALL), true);
  }

  private Peers peers(GroupMode mode, ReplicaGroups groups) {
    return resolved.computeIfAbsent(
        new Participants(mode, groups),
        named -> new Peers(named.flattenedGroups(plan.grid()), plan.grid().deviceCount()));
  }

  private Plan adding(Function<Thunk, List<Communication>> hidden) {
    return plan.withThunks((block, id) -> {
      Thunk thunk = block.thunk(id);
      List<Communication> added = hidden.apply(thunk);
      if (added.isEmpty()) {
        return thunk;
      }
      List<Communication> all =
          Stream.concat(added.stream(), thunk.communications().stream()).toList();
      return thunk instanceof Thunk.Start start
          ? start.communicating(all)
          : new Thunk.Collective(thunk.instruction(), all);
    });
  }
}
