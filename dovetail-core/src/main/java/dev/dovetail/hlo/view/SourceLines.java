package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Metadata;

/** Finds the line of the user's program that an instruction came from. */
public final class SourceLines {
  private final CallStacks stacks;
  private final Lenders lenders;

  public SourceLines(HloModule module) {
    stacks = new CallStacks(module);
    lenders = new Lenders(module, Metadata::namesSource);
  }

  /**
   * {@code file:line} of the instruction or else of its nearest neighbour that has one; or empty.
   */
  public String nearest(Computation computation, int id) {
    return lenders.nearest(computation, id).map(this::of).orElse("");
  }

  /** The same, but past a function of one line, which many lines call for their own ends. */
  public String nearestCall(Computation computation, int id) {
    return lenders
        .nearest(computation, id)
        .map(lender ->
            stacks.lineBeyondHelper(Metadata.of(lender).stackFrameId()).orElseGet(() -> of(lender)))
        .orElse("");
  }

  /** {@code file:line} of the instruction itself, which may be part of a fusion; or empty. */
  public String of(Instruction instruction) {
    Metadata metadata = Metadata.of(instruction);
    String line = stacks.line(metadata.stackFrameId());
    return line.isEmpty() ? metadata.source() : line;
  }
}
