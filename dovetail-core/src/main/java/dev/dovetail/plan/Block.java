package dev.dovetail.plan;

import dev.dovetail.hlo.Computation;
import java.util.LinkedHashMap;
import java.util.List;

/** One computation's thunks, indexed by instruction id. */
public final class Block {
  private final int index;
  private final Computation computation;
  private final List<Thunk> thunks;
  private final List<Communication> communications;

  Block(int index, Computation computation, List<Thunk> thunks) {
    this.index = index;
    this.computation = computation;
    this.thunks = List.copyOf(thunks);

    var kinds = new LinkedHashMap<List<Object>, Communication>();
    for (Thunk thunk : thunks) {
      reach(thunk)
          .forEach(one -> kinds.putIfAbsent(List.of(one.peers(), one.isSendOrReceive()), one));
    }
    this.communications = List.copyOf(kinds.values());
  }

  /** A thunk's own communications, or one of each kind among those of the blocks that it runs. */
  public static List<Communication> reach(Thunk thunk) {
    return thunk.blocks().isEmpty()
        ? thunk.communications()
        : thunk.blocks().stream().flatMap(block -> block.communications.stream()).toList();
  }

  /** Its place in {@link Plan#blocks}. Those that only async calls run are numbered after them. */
  public int index() {
    return index;
  }

  public Computation computation() {
    return computation;
  }

  public List<Thunk> thunks() {
    return thunks;
  }

  public Thunk thunk(int id) {
    return thunks.get(id);
  }

  public int size() {
    return thunks.size();
  }

  /** Whether it, or anything that it runs, communicates. */
  public boolean communicates() {
    return !communications.isEmpty();
  }
}
