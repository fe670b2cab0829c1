package dev.dovetail.rewrite;

import dev.dovetail.hlo.HloModule;
import java.util.List;

/** A module that a pass proposes, and what the pass has to say about single instructions. */
public record Candidate(HloModule module, List<Remark> remarks) {
  /** What was done to an instruction, or why it was left. */
  public record Remark(String instruction, boolean rewritten, String detail) {}

  public Candidate {
    remarks = List.copyOf(remarks);
  }

  public Candidate(HloModule module) {
    this(module, List.of());
  }
}
