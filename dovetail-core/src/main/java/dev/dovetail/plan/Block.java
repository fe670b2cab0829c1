package dev.dovetail.plan;

import dev.dovetail.hlo.Computation;
import java.util.LinkedHashMap;
import java.util.List;

/** One computation's steps, indexed by instruction id. */
public final class Block {
  private final int index;
  private final Computation computation;
  private final List<Step> steps;
  private final List<Communication> communications;

  Block(int index, Computation computation, List<Step> steps) {
    this.index = index;
    this.computation = computation;
    this.steps = List.copyOf(steps);

    var kinds = new LinkedHashMap<List<Object>, Communication>();
    for (Step step : steps) {
      reach(step)
          .forEach(one -> kinds.putIfAbsent(List.of(one.peers(), one.isSendOrReceive()), one));
    }
    this.communications = List.copyOf(kinds.values());
  }

  /** A step's own communications, or one of each kind among those of the blocks that it runs. */
  public static List<Communication> reach(Step step) {
    return step.blocks().isEmpty()
        ? step.communications()
        : step.blocks().stream().flatMap(block -> block.communications.stream()).toList();
  }

  /** Its place in {@link Plan#blocks}. Those that only async calls run are numbered after them. */
  public int index() {
    return index;
  }

  public Computation computation() {
    return computation;
  }

  public List<Step> steps() {
    return steps;
  }

  public Step step(int id) {
    return steps.get(id);
  }

  public int size() {
    return steps.size();
  }

  /** Whether it, or anything that it runs, communicates. */
  public boolean communicates() {
    return !communications.isEmpty();
  }
}
