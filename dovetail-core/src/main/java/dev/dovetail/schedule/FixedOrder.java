package dev.dovetail.schedule;

import dev.dovetail.analysis.DeepEffects;
import dev.dovetail.analysis.DeepEffects.Kind;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Conflicts;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Step;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Which steps must keep their relative order although no edge says so. */
final class FixedOrder {
  /** How a step is tied to others. */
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

  /** Each step's role, for each block. Unless collectives are in step, they match by position. */
  static List<Role[]> roles(Plan plan, boolean inStep) {
    var effects = new DeepEffects(plan.module());
    // A permute takes a position among the transfers between the same two devices.
    boolean hasTransfers =
        plan.allBlocks().stream()
            .flatMap(block -> block.steps().stream())
            .flatMap(step -> step.communications().stream())
            .anyMatch(Communication::isSendOrReceive);
    Predicate<Communication> matchesByPosition =
        one -> !inStep || (hasTransfers && one.isPairwise());
    return plan.blocks().stream()
        .map(block ->
            roles(
                block,
                block.steps().stream().map(step -> effects.of(step.instruction())).toList(),
                matchesByPosition))
        .toList();
  }

  private static Role[] roles(
      Block block, List<Kind> kinds, Predicate<Communication> matchesByPosition) {
    List<Communication> all =
        block.steps().stream().flatMap(step -> Block.reach(step).stream()).toList();
    Set<Peers> conflicting =
        Conflicts.among(
            all.stream().filter(Communication::isSendOrReceive).map(Communication::peers).toList(),
            all.stream().map(Communication::peers).toList());
    boolean hasOpaqueTransfer = kinds.contains(Kind.OPAQUE_TRANSFER);
    var roles = new Role[block.size()];
    for (int id = 0; id < roles.length; id++) {
      Step step = block.step(id);
      List<Communication> reach = Block.reach(step);
      if (step instanceof Step.Done(_, int startId)) {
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
