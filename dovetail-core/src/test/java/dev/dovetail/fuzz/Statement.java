package dev.dovetail.fuzz;

import java.util.List;
import java.util.Optional;

/** One statement of a {@link Program}. The fields {@code from} and {@code to} name registers. */
sealed interface Statement {
  /** The lists of statements within this one. */
  default List<List<Statement>> bodies() {
    return List.of();
  }

  /** This statement around other lists. */
  default Statement withBodies(List<List<Statement>> others) {
    return this;
  }

  /** {@code to = to * factor + from}. */
  record Mix(int to, int from, int factor, boolean isFused) implements Statement {}

  /** Sets each element of a register to a bit. */
  record Fill(int to, Bit bit) implements Statement {}

  /** Copies one register to another. */
  record Move(int to, int from) implements Statement {}

  /** Hands a register on unchanged. */
  record Forward(int register, Forward.Way way) implements Statement {
    enum Way {
      BARRIER,
      DEPENDENCY,
      BITCAST,
      COPY
    }
  }

  /** Overwrites a part of a register in place. */
  record Patch(int to, int from, Patch.Way way) implements Statement {
    enum Way {
      UPDATE,
      FUSED_UPDATE,
      SCATTER,
      ALIASED_FUSION
    }
  }

  /** Adds the stack's row at the loop's counter to a register. */
  record Load(int to) implements Statement {}

  /** Overwrites the stack's row at the loop's counter. */
  record Store(int from) implements Statement {}

  /**
   * Runs an operation.
   *
   * @param accumulates whether the result is mixed into its register, or replaces it
   */
  record Exchange(Operation operation, int to, int from, boolean accumulates, Launch launch)
      implements Statement {}

  /** Runs the first list where the bit is one. */
  record Branch(Bit bit, boolean isIndexed, List<Statement> first, List<Statement> second)
      implements Statement {
    @Override
    public List<List<Statement>> bodies() {
      return List.of(first, second);
    }

    @Override
    public Statement withBodies(List<List<Statement>> others) {
      return new Branch(bit, isIndexed, others.getFirst(), others.getLast());
    }
  }

  /**
   * Repeats a list.
   *
   * @param extraTrip is added to the trips, anew at each test of the condition
   * @param carried a send and its receive, which are in flight from each iteration to the next
   */
  record Loop(
      int trips,
      Optional<Bit> extraTrip,
      Counting counting,
      Optional<Operation> carried,
      List<Statement> body)
      implements Statement {
    enum Counting {
      PLAIN,
      /** With the trip count and the slices' offsets in the backend config, if they are fixed. */
      ANNOTATED,
      BEHIND_BARRIER,
      /** From the trips, which are worked out once beforehand, down to zero. */
      DOWNWARD
    }

    @Override
    public List<List<Statement>> bodies() {
      return List.of(body);
    }

    @Override
    public Statement withBodies(List<List<Statement>> others) {
      return new Loop(trips, extraTrip, counting, carried, others.getFirst());
    }

    Loop withTrips(int other) {
      return new Loop(other, extraTrip, counting, carried, body);
    }
  }

  /** Runs a list. Calls of equal lists share one computation. */
  record Call(List<Statement> body) implements Statement {
    @Override
    public List<List<Statement>> bodies() {
      return List.of(body);
    }

    @Override
    public Statement withBodies(List<List<Statement>> others) {
      return new Call(others.getFirst());
    }
  }

  /** Runs a list on copies of the registers and on another stream, and takes all that it makes. */
  record AsyncCall(int to, Launch launch, List<Statement> body) implements Statement {
    @Override
    public List<List<Statement>> bodies() {
      return List.of(body);
    }

    @Override
    public Statement withBodies(List<List<Statement>> others) {
      return new AsyncCall(to, launch, others.getFirst());
    }
  }

  /**
   * How work is started.
   *
   * @param span how many statements lie between the start and the done, if the list has so many
   */
  record Launch(Form form, Stream stream, int span) {
    enum Form {
      PLAIN,
      /** With an opcode of its own, such as {@code all-reduce-start}, where there is one. */
      START,
      WRAPPED,
      MARKED_SYNC
    }

    enum Stream {
      USUAL,
      ANNOTATED_1,
      ANNOTATED_2,
      DOMAIN
    }
  }
}
