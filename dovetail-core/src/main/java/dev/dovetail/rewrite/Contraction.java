package dev.dovetail.rewrite;

import dev.dovetail.hlo.Opcode;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.Permutations;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** Brings collectives side by side, and otherwise keeps a block as near to its order as it can. */
final class Contraction {
  private Contraction() {}

  /** The order, which is too short if there is none. */
  static int[] order(Adjacency predecessors, List<List<CollectiveSite>> buckets) {
    int size = predecessors.keyCount();
    int[] leaders = Permutations.identity(size);
    var members = new Adjacency.Builder();
    for (List<CollectiveSite> bucket : buckets) {
      for (CollectiveSite site : bucket) {
        leaders[site.issueId()] = bucket.getFirst().issueId();
        leaders[site.resultId()] = bucket.getFirst().issueId();
      }
    }
    var edges = new Adjacency.Builder();
    for (int id = 0; id < size; id++) {
      members.add(leaders[id], id);
      for (int earlier : predecessors.of(id)) {
        if (leaders[earlier] != leaders[id]) {
          edges.add(leaders[id], leaders[earlier]);
        }
      }
    }
    Adjacency joined = edges.build(size);
    Adjacency byLeader = members.build(size);
    Adjacency successors = joined.inverted(size);
    int[] places = Permutations.identity(size);
    // A gather's operands come forward to its first reader. A sum's readers wait for its last
    // operand.
    var isPulled = new BitSet();
    buckets.stream()
        .filter(bucket -> bucket.getFirst().opcode() == Opcode.ALL_GATHER)
        .forEach(bucket -> isPulled.set(bucket.getFirst().issueId()));
    int[] legal = Permutations.topological(joined, successors, id -> id);
    for (int id : Permutations.reversed(legal)) {
      for (int earlier : isPulled.get(id) ? joined.of(id) : new int[0]) {
        if (places[id] < places[earlier]) {
          places[earlier] = places[id];
          isPulled.set(earlier);
        }
      }
    }
    return IntStream.of(Permutations.topological(joined, successors, id -> places[id]))
        .flatMap(leader -> IntStream.of(byLeader.of(leader)))
        .toArray();
  }
}
