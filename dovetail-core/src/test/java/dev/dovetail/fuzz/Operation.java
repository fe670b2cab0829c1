package dev.dovetail.fuzz;

import java.util.List;

/**
 * What devices do together.
 *
 * @param sets groups, or source-target pairs
 * @param windows for each pair of a send or a receive, the executions that transfer; none for all
 */
record Operation(Kind kind, List<List<Integer>> sets, List<List<Integer>> windows) {
  enum Kind {
    SUM,
    MAXIMUM,
    HALF_SUM,
    COMBINED_SUM,
    BROADCAST,
    GATHER,
    REDUCE_SCATTER,
    ALL_TO_ALL,
    RAGGED_ALL_TO_ALL,
    PERMUTE,
    SEND,
    RECEIVE,
    COPY
  }

  Operation(Kind kind, List<List<Integer>> sets) {
    this(kind, sets, List.of());
  }

  Operation as(Kind other) {
    return new Operation(other, sets, windows);
  }
}
