package dev.dovetail.gate;

import dev.dovetail.memory.MemoryModel;
import dev.dovetail.plan.Plan;
import dev.dovetail.result.Verdict;

/** What the gate makes of a candidate. */
public sealed interface Judgement {
  /** The candidate may replace the module. What the gate derived for it comes along. */
  record Accepted(Plan plan, Verdict verdict, MemoryModel memory) implements Judgement {}

  /** The candidate breaks a rule, or is not proved to keep it. */
  record Refused(Rule rule, String reason) implements Judgement {}

  /** The gate's rules, in the order in which it applies them. */
  enum Rule {
    /** It is a valid module, with the same signature. */
    SHAPES,
    /** Control edges, scheduling groups and the places of transfers stay as they are. */
    PROMISES,
    /** It has no new breach of the rules for work in flight. */
    FLIGHTS,
    /** It cannot hang where the module could not. */
    HANGS,
    /** Nothing is overwritten while it is needed. */
    BUFFERS,
    /** The side effects are the same, in the same order. */
    EFFECTS,
    /** The same operations meet. */
    MEETINGS,
    /** Each result is the same expression of the arguments. */
    VALUES,
    /** It fits. */
    MEMORY
  }
}
