package dev.dovetail.fuzz;

import java.util.List;
import java.util.function.Predicate;

/**
 * A random program, before it is spelled as HLO. It works on a few registers, which are arrays of
 * 32-bit integers, and on a stack of such rows. Sums wrap, so they are exact in any order. Every
 * statement may be removed or moved, and the program stays valid.
 *
 * @param seed also decides the inputs and the costs
 * @param donations a bit for each register, and the stack, whose argument is donated
 * @param replications a bit for each whose argument is the same on all devices
 * @param decidesByData whether its flow may depend on its arguments
 */
record Program(
    long seed,
    int devices,
    boolean isScheduled,
    int collectiveStreams,
    int donations,
    int replications,
    boolean decidesByData,
    List<Statement> main) {
  static final int REGISTERS = 3;

  /** The stack is numbered after the registers. */
  static final int STACK = REGISTERS;

  static final int STACK_ROWS = 4;

  /** The elements of a register, which every size of group divides. */
  static final int WIDTH = 24;

  Program withMain(List<Statement> other) {
    return new Program(
        seed,
        devices,
        isScheduled,
        collectiveStreams,
        donations,
        replications,
        decidesByData,
        other);
  }

  /** Whether some statement, at any depth, passes a test. */
  boolean has(Predicate<Statement> test) {
    return has(main, test);
  }

  private static boolean has(List<Statement> statements, Predicate<Statement> test) {
    return statements.stream()
        .anyMatch(one -> test.test(one) || one.bodies().stream().anyMatch(body -> has(body, test)));
  }

  /**
   * Whether a hang has only one story. Data may lead a run into another branch than the one that
   * {@code check} tells of, and a run stops issuing at a branch in an async call.
   */
  boolean hangsInOneWay() {
    return !decidesByData && !has(statement -> statement instanceof Statement.AsyncCall);
  }

  boolean donates(int register) {
    return (donations >> register & 1) == 1;
  }

  boolean replicates(int register) {
    return (replications >> register & 1) == 1;
  }
}
