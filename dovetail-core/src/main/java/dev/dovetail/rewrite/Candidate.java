package dev.dovetail.rewrite;

import dev.dovetail.hlo.HloModule;
import java.util.List;

/**
 * A module that a pass proposes.
 *
 * @param summary what was done, as a sentence for the report; may be empty
 * @param remarks what the pass has to say about single instructions
 */
public record Candidate(HloModule module, String summary, List<Remark> remarks) {
  /** What was done to an instruction, or why it was left. */
  public record Remark(String instruction, boolean rewritten, String detail) {}

  public Candidate {
    remarks = List.copyOf(remarks);
  }

  public Candidate(HloModule module, List<Remark> remarks) {
    this(module, "", remarks);
  }

  public Candidate(HloModule module, String summary) {
    this(module, summary, List.of());
  }

  public Candidate(HloModule module) {
    this(module, "");
  }
}
