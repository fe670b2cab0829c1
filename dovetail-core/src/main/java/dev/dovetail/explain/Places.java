package dev.dovetail.explain;

import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.Lenders;
import dev.dovetail.hlo.view.OpNames;
import dev.dovetail.hlo.view.SourceLines;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.simulate.ThunkRef;
import java.util.HashMap;
import java.util.Map;

/**
 * Says where in the user's program each instruction of a plan belongs. For one thread at a time.
 */
public final class Places {
  private final SourceLines lines;
  private final Lenders named;
  private final boolean takesGradient;
  private final boolean hasNames;
  private final Map<String, String> scopeByPath = new HashMap<>();
  private final Map<Block, ThunkRef> callers = new HashMap<>();

  /**
   * Where an instruction belongs.
   *
   * @param source {@code file:line}, or empty
   * @param scope the named scopes around it, or empty
   */
  public record Place(String source, String scope, Phase phase) {}

  public Places(Plan plan) {
    lines = new SourceLines(plan.module());
    // XLA names some of its own instructions after themselves, and parameters after arguments.
    named =
        new Lenders(
            plan.module(),
            one -> one.opcode() != Opcode.PARAMETER && OpNames.of(one).indexOf('/') > 0);
    hasNames = ThunkRef.all(plan).anyMatch(site -> !opName(site).isEmpty());
    takesGradient =
        ThunkRef.all(plan).anyMatch(site -> isBackward(OpNames.of(site.thunk().instruction())));
    ThunkRef.all(plan)
        .forEach(site -> site.thunk().blocks().forEach(block -> callers.put(block, site)));
  }

  /** Whether operations have their names. Without those, a backward pass cannot be told. */
  public boolean hasNames() {
    return hasNames;
  }

  /** Whether the step has a backward pass. */
  public boolean takesGradient() {
    return takesGradient;
  }

  public SourceLines lines() {
    return lines;
  }

  public Place of(ThunkRef site) {
    String opName = opName(site);
    return new Place(
        source(site), scopeByPath.computeIfAbsent(Scopes.path(opName), Scopes::of), phase(site));
  }

  /** Its own line, or a neighbour's, or that of the loop that it is in. */
  public String source(ThunkRef site) {
    for (ThunkRef at = site; at != null; at = callers.get(at.block())) {
      String line = lines.nearest(at.block().computation(), at.id());
      if (!line.isEmpty()) {
        return line;
      }
    }
    return "";
  }

  /** Within a loop, an operation's name may leave out that of the loop. */
  public Phase phase(ThunkRef site) {
    for (ThunkRef at = site; at != null; at = callers.get(at.block())) {
      String opName = opName(at);
      if (opName.contains("rematted_computation")
          || at.thunk().instruction().name().contains(".remat")) {
        return Phase.RECOMPUTED;
      }
      if (isBackward(opName)) {
        return Phase.BACKWARD;
      }
      if (opName.contains("jvp(")) {
        return Phase.FORWARD;
      }
    }
    return takesGradient ? Phase.UPDATE : Phase.FORWARD;
  }

  /** Its own, or a neighbour's. */
  public String opName(ThunkRef site) {
    return named.nearest(site.block().computation(), site.id()).map(OpNames::of).orElse("");
  }

  private static boolean isBackward(String opName) {
    return opName.contains("transpose(");
  }
}
