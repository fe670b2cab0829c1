package dev.dovetail.fuzz;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The instruction that holds each register, while one computation is written. It adds the copies
 * that make the written order safe in place, and few more, so that other orders are not safe.
 *
 * <p>A register's last value may have to lie in the buffer of its first: in a loop, a branch or a
 * donation. So it must be made when the first is no longer read.
 */
final class Registers {
  static final String ROW = Lines.array(Program.WIDTH);
  static final String STACK = "s32[" + Program.STACK_ROWS + "," + Program.WIDTH + "]";
  static final List<String> SHAPES =
      Stream.concat(Collections.nCopies(Program.REGISTERS, ROW).stream(), Stream.of(STACK))
          .toList();

  /**
   * Storage, which updates in place pass on. It is named for the instruction that first fills it.
   *
   * @param mayBeResult whether it is first written after the last read of the register's argument
   */
  record Buffer(String name, boolean mayBeResult, boolean isReadOnly) {}

  private final Lines lines;
  private final List<String> values;
  private final List<Buffer> arguments;
  private final List<Buffer> buffers;
  private final List<Buffer> readInFlight = new ArrayList<>();

  Registers(Lines lines, List<String> arguments, IntPredicate isWritable) {
    this.lines = lines;
    values = new ArrayList<>(arguments);
    this.arguments =
        IntStream.range(0, arguments.size())
            .mapToObj(number ->
                new Buffer(
                    arguments.get(number), isWritable.test(number), !isWritable.test(number)))
            .toList();
    buffers = new ArrayList<>(this.arguments);
  }

  String get(int register) {
    return values.get(register);
  }

  /** The register's value, in a buffer that may be overwritten. */
  String writable(int register) {
    if (buffers.get(register).isReadOnly || readInFlight.contains(buffers.get(register))) {
      copy(register);
    }
    return get(register);
  }

  /** The register's value, in a buffer that may be the computation's result. */
  String result(int register) {
    if (!buffers.get(register).mayBeResult) {
      copy(register);
    }
    return get(register);
  }

  void copy(int register) {
    setElementwise(register, lines.add(SHAPES.get(register), "copy", get(register)));
  }

  void setInPlace(int register, String value) {
    values.set(register, value);
  }

  /** Sets a value that could be computed over the register's old one. */
  void setElementwise(int register, String value) {
    set(register, value, !readInFlight.contains(arguments.get(register)));
  }

  void set(int register, String value, boolean mayBeResult) {
    values.set(register, value);
    buffers.set(register, new Buffer(value, mayBeResult, false));
  }

  boolean isArgumentDead(int register) {
    Buffer argument = arguments.get(register);
    return !buffers.get(register).equals(argument) && !readInFlight.contains(argument);
  }

  /** Notes that async work reads a register, until the result of this is run. */
  Runnable readUntilDone(int register) {
    Buffer buffer = buffers.get(register);
    readInFlight.add(buffer);
    return () -> readInFlight.remove(buffer);
  }
}
