package dev.dovetail.schedule;

import dev.dovetail.analysis.DeepEffects;
import dev.dovetail.analysis.DeepEffects.Kind;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Conflicts;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Which thunks must keep their relative order although no edge says so. */
final class FixedOrder {
  /** How a thunk is tied to others. */
  enum Role {
    UNTIED,
    /** Keeps its order among effects and transfers. */
    EFFECT,
    /** A send, a receive or a call that may communicate: an effect that collectives cannot pass. */
    TRANSFER,
    /** A collective that keeps its place among transfers. */
    CONFLICTING
  }

  private FixedOrder() {}

  /**
   * Each thunk's role, for each block. Unless collectives are in lockstep, they match by position.
   */
  static List<Role[]> roles(Plan plan, boolean inLockstep) {
    var effects = new DeepEffects(plan.module());
    // A permute takes a position among the transfers between the same two devices.
    boolean hasTransfers =
        plan.allBlocks().stream()
            .flatMap(block -> block.thunks().stream())
            .flatMap(thunk -> thunk.communications().stream())
            .anyMatch(Communication::isSendOrReceive);
    Predicate<Communication> matchesByPosition =
        one -> !inLockstep || (hasTransfers && one.isPairwise());
    return plan.blocks().stream()
        .map(block ->
            roles(
                block,
                block.thunks().stream().map(thunk -> effects.of(thunk.instruction())).toList(),
                matchesByPosition))
        .toList();
  }

  private static Role[] roles(
      Block block, List<Kind> kinds, Predicate<Communication> matchesByPosition) {
    List<Communication> all =
        block.thunks().stream().flatMap(thunk -> Block.reach(thunk).stream()).toList();
    Set<Peers> conflicting =
        Conflicts.among(
            all.stream().filter(Communication::isSendOrReceive).map(Communication::peers).toList(),
            all.stream().map(Communication::peers).toList());
    boolean hasOpaqueTransfer = kinds.contains(Kind.OPAQUE_TRANSFER);
    var roles = new Role[block.size()];
    for (int id = 0; id < roles.length; id++) {
      Thunk thunk = block.thunk(id);
      List<Communication> reach = Block.reach(thunk);
      if (thunk instanceof Thunk.Done(_, int startId)) {
        roles[id] = startId < 0 ? Role.TRANSFER : roles[startId];
      } else if (kinds.get(id) == Kind.OPAQUE_TRANSFER
          || reach.stream().anyMatch(matchesByPosition)) {
        roles[id] = Role.TRANSFER;
      } else if (kinds.get(id) == Kind.SIDE_EFFECT) {
        roles[id] = reach.isEmpty() ? Role.EFFECT : Role.TRANSFER;
      } else {
        roles[id] =
            !reach.isEmpty()
                    && (hasOpaqueTransfer
                        || reach.stream().map(Communication::peers).anyMatch(conflicting::contains))
                ? Role.CONFLICTING
                : Role.UNTIED;
      }
    }
    return roles;
  }
}
