package dev.dovetail.eval;

import dev.dovetail.eval.scalar.LaneOperation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SequencedMap;

/**
 * A straight line of operations on lanes. It runs a whole elementwise computation over one batch of
 * elements after another, so that no intermediate array is stored. Immutable; each use {@linkplain
 * #open opens} its own registers.
 */
final class LaneProgram {
  /** One operation, which reads and writes registers by number. */
  @FunctionalInterface
  interface Move {
    void run(long[][] registers, int count);
  }

  /** A program's registers during one use. */
  final class Frame {
    private final long[][] registers = new long[sharing.length][];

    private Frame(int lanes) {
      for (int r = 0; r < registers.length; r++) {
        registers[r] = sharing[r] == r ? new long[lanes] : registers[sharing[r]];
      }
      for (int i = 0; i < constantRegisters.length; i++) {
        Arrays.fill(registers[constantRegisters[i]], constantLanes[i]);
      }
    }

    /** The lanes of an input, which a run leaves as they are. */
    long[] input(int index) {
      return registers[inputs[index]];
    }

    long[] output(int index) {
      return registers[outputs[index]];
    }

    void run(int count) {
      for (Move move : moves) {
        move.run(registers, count);
      }
    }
  }

  /**
   * Collects moves. Each register is written once; those that are not live together share lanes.
   */
  static final class Builder {
    private static final int ALWAYS = Integer.MAX_VALUE;

    private final List<Move> moves = new ArrayList<>();
    private final List<Integer> inputs = new ArrayList<>();
    private final SequencedMap<Long, Integer> constants = new LinkedHashMap<>();
    private final List<Integer> firstStep = new ArrayList<>();
    private final List<Integer> lastStep = new ArrayList<>();

    int input() {
      inputs.add(register(-1, ALWAYS));
      return inputs.getLast();
    }

    int constant(long lane) {
      return constants.computeIfAbsent(lane, _ -> register(-1, ALWAYS));
    }

    /** The register that holds an operation's result on one to three others. */
    int apply(LaneOperation operation, int... operands) {
      int a = operands[0];
      int b = operands[Math.min(1, operands.length - 1)];
      int c = operands[operands.length - 1];
      int out = result();
      add((r, count) -> operation.apply(r[a], r[b], r[c], r[out], count), operands);
      return out;
    }

    /** A register for the next move to write. */
    int result() {
      return register(moves.size(), moves.size());
    }

    void add(Move move, int[] reads) {
      for (int register : reads) {
        lastStep.set(register, Math.max(lastStep.get(register), moves.size()));
      }
      moves.add(move);
    }

    private int register(int first, int last) {
      firstStep.add(first);
      lastStep.add(last);
      return firstStep.size() - 1;
    }

    LaneProgram build(int... outputs) {
      Arrays.stream(outputs).forEach(register -> lastStep.set(register, ALWAYS));
      int[] sharing = new int[firstStep.size()];
      var byEnd = new PriorityQueue<Integer>(Comparator.comparing(lastStep::get));
      for (int r = 0; r < sharing.length; r++) {
        boolean reuses = !byEnd.isEmpty() && lastStep.get(byEnd.element()) < firstStep.get(r);
        sharing[r] = reuses ? sharing[byEnd.remove()] : r;
        byEnd.add(r);
      }
      return new LaneProgram(this, sharing, outputs);
    }
  }

  private final Move[] moves;
  private final int[] inputs;
  private final int[] outputs;
  private final int[] constantRegisters;
  private final long[] constantLanes;

  /** For each register, the first one that uses the same lanes. */
  private final int[] sharing;

  private LaneProgram(Builder builder, int[] sharing, int[] outputs) {
    this.moves = builder.moves.toArray(Move[]::new);
    this.inputs = builder.inputs.stream().mapToInt(Integer::intValue).toArray();
    this.outputs = outputs.clone();
    this.constantRegisters =
        builder.constants.values().stream().mapToInt(Integer::intValue).toArray();
    this.constantLanes = builder.constants.keySet().stream().mapToLong(Long::longValue).toArray();
    this.sharing = sharing;
  }

  Frame open(int lanes) {
    return new Frame(lanes);
  }
}
