package dev.dovetail.fuzz;

import static dev.dovetail.fuzz.Lines.applied;
import static dev.dovetail.fuzz.Lines.tuple;
import static dev.dovetail.fuzz.Registers.ROW;
import static dev.dovetail.fuzz.Registers.SHAPES;

import dev.dovetail.fuzz.Operation.Kind;
import dev.dovetail.fuzz.Statement.Launch;
import dev.dovetail.fuzz.Statement.Loop;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Spells a list of statements as one computation. It takes the registers and then the counter of
 * the innermost loop, and gives the registers. A loop's state also holds what it carries.
 */
final class StatementWriter {
  private static final int HASH_FACTOR = 0x9E3779B1;
  private static final int COUNTER = SHAPES.size();
  private static final String RESULT = tuple(SHAPES.toArray(String[]::new));
  private static final String ARGUMENT = stateShape(0);

  /** Work whose done comes after the statement at some position. */
  private record Flight(int lastStatement, Runnable done) {}

  private final ModuleWriter module;
  private final Lines lines;
  private final Registers registers;
  private final String counter;
  private final KernelWriter kernels;
  private final OperationWriter operations;

  private StatementWriter(ModuleWriter module, Lines lines, Registers registers, String counter) {
    this.module = module;
    this.lines = lines;
    this.registers = registers;
    this.counter = counter;
    kernels = new KernelWriter(module, lines, registers);
    operations = new OperationWriter(module, lines);
  }

  static void entry(ModuleWriter module) {
    Program program = module.program;
    var lines = new Lines(module);
    var arguments = new ArrayList<String>();
    for (int number = 0; number < SHAPES.size(); number++) {
      String replication = program.replicates(number) ? ", sharding={replicated}" : "";
      arguments.add(lines.add(SHAPES.get(number), "parameter(" + number + ")" + replication));
    }
    var writer =
        new StatementWriter(
            module, lines, new Registers(lines, arguments, program::donates), zero(lines));
    writer.write(program.main(), false);
    lines.add(RESULT, "tuple", writer.results().toArray(String[]::new));
    lines.end(ModuleWriter.ENTRY);
  }

  static String callee(ModuleWriter module, String role, List<Statement> body) {
    return module.computation(
        role,
        List.of(ARGUMENT),
        (lines, state) -> {
          StatementWriter writer = unpacking(module, lines, state[0]);
          writer.write(body, false);
          lines.add(RESULT, "tuple", writer.results().toArray(String[]::new));
        });
  }

  private static StatementWriter unpacking(ModuleWriter module, Lines lines, String state) {
    List<String> arguments =
        IntStream.range(0, SHAPES.size())
            .mapToObj(index -> lines.element(SHAPES.get(index), state, index))
            .toList();
    return new StatementWriter(
        module,
        lines,
        new Registers(lines, arguments, _ -> true),
        lines.element("s32[]", state, COUNTER));
  }

  private void write(List<Statement> statements, boolean slicesHaveOffsets) {
    var flights = new ArrayList<Flight>();
    for (int at = 0; at < statements.size(); at++) {
      switch (statements.get(at)) {
        case Statement.Mix(int to, int from, int factor, boolean isFused) ->
            kernels.mix(to, registers.get(from), factor, isFused);
        case Statement.Fill(int to, Bit bit) ->
            registers.setElementwise(to, lines.filled(Program.WIDTH, bit(bit)));
        case Statement.Move(int to, int from) ->
            registers.setElementwise(to, lines.add(ROW, "copy", registers.get(from)));
        case Statement.Forward forward -> kernels.forward(forward);
        case Statement.Patch patch -> kernels.patch(patch);
        case Statement.Load(int to) -> kernels.load(to, counter, slicesHaveOffsets);
        case Statement.Store(int from) -> kernels.store(from, counter, slicesHaveOffsets);
        case Statement.Exchange exchange ->
            flights.add(new Flight(at + exchange.launch().span(), start(exchange)));
        case Statement.AsyncCall call ->
            flights.add(new Flight(at + call.launch().span(), start(call)));
        case Statement.Branch branch -> branch(branch);
        case Loop loop -> loop(loop);
        case Statement.Call(List<Statement> body) ->
            unpack(
                lines.add(
                    RESULT,
                    applied("call", pack(counter, List.of()))
                        + ", to_apply="
                        + module.callee(body)));
      }
      for (Flight flight : List.copyOf(flights)) {
        if (flight.lastStatement == at || at == statements.size() - 1) {
          flights.remove(flight);
          flight.done.run();
        }
      }
    }
  }

  private Runnable start(Statement.Exchange exchange) {
    int to = exchange.to();
    boolean mayBeResult = registers.isArgumentDead(to);
    Runnable endOfRead = registers.readUntilDone(exchange.from());
    OperationWriter.Started started =
        operations.start(exchange.operation(), registers.get(exchange.from()), exchange.launch());
    return () -> {
      Optional<String> row = started.done().get();
      endOfRead.run();
      if (row.isPresent() && exchange.accumulates()) {
        kernels.mix(to, row.get(), 5, true);
      } else if (row.isPresent()) {
        registers.set(to, row.get(), mayBeResult && !started.writesInPlace());
      }
    };
  }

  private Runnable start(Statement.AsyncCall call) {
    String callee = callee(module, "background", call.body());
    String wrapped =
        module.computation(
            "wrapped",
            List.of(ARGUMENT),
            (inner, state) -> inner.add(RESULT, applied("call", state) + ", to_apply=" + callee));
    var copies = new ArrayList<String>();
    for (int register = 0; register < SHAPES.size(); register++) {
      copies.add(lines.add(SHAPES.get(register), "copy", registers.get(register)));
    }
    copies.add(lines.add("s32[]", "copy", counter));
    String start =
        lines.add(
            tuple(tuple(ARGUMENT), RESULT),
            applied("async-start", lines.add(ARGUMENT, "tuple", copies.toArray(String[]::new)))
                + ", calls="
                + wrapped
                + OperationWriter.streamAttribute(call.launch().stream()));
    return () -> {
      String done = lines.add(RESULT, "async-done", start);
      for (int register = 0; register < Program.REGISTERS; register++) {
        kernels.mix(call.to(), lines.element(ROW, done, register), 7, true);
      }
    };
  }

  private void branch(Statement.Branch branch) {
    String bit = bit(branch.bit());
    String first = callee(module, "then", branch.first());
    String second = callee(module, "else", branch.second());
    String selector = branch.isIndexed() ? bit : compare(bit, "NE", lines.scalar(0));
    String argument = pack(counter, List.of());
    unpack(
        lines.add(
            RESULT,
            applied("conditional", selector, argument, argument)
                + (branch.isIndexed()
                    ? ", branch_computations={" + second + ", " + first + "}"
                    : ", true_computation=" + first + ", false_computation=" + second)));
  }

  private void loop(Loop loop) {
    int channel = module.number();
    List<String> carried = startCarried(loop, channel);
    String shape = stateShape(carried.size());
    boolean isAnnotated = loop.counting() == Loop.Counting.ANNOTATED && loop.extraTrip().isEmpty();
    String condition =
        module.computation(
            "condition",
            List.of(shape),
            (inner, state) -> unpacking(module, inner, state[0]).test(loop));
    String body =
        module.computation(
            "body",
            List.of(shape),
            (inner, state) -> {
              StatementWriter writer = unpacking(module, inner, state[0]);
              writer.endCarried(loop, state[0], channel);
              writer.write(loop.body(), isAnnotated && loop.trips() <= Program.STACK_ROWS);
              List<String> next = writer.results();
              next.add(writer.nextCounter(loop));
              next.addAll(writer.startCarried(loop, channel));
              inner.add(shape, "tuple", next.toArray(String[]::new));
            });
    String annotations =
        ", backend_config={\"known_trip_count\":{\"n\":\"%d\"},\"known_init_step\":{\"init\":\"0\",\"step\":\"1\"},\"known_induction_variable\":{\"tuple_index\":\"%d\"}}"
            .formatted(loop.trips(), COUNTER);
    String result =
        lines.add(
            shape,
            applied("while", pack(firstCounter(loop), carried))
                + ", condition="
                + condition
                + ", body="
                + body
                + (isAnnotated ? annotations : ""));
    unpack(result);
    endCarried(loop, result, channel);
  }

  private String firstCounter(Loop loop) {
    return loop.counting() == Loop.Counting.DOWNWARD
        ? lines.add("s32[]", "copy", trips(loop))
        : zero(lines);
  }

  private void test(Loop loop) {
    if (loop.counting() == Loop.Counting.DOWNWARD) {
      compare(counter, "NE", lines.scalar(0));
    } else {
      compare(counter, "LT", trips(loop));
    }
  }

  private String trips(Loop loop) {
    String trips = lines.scalar(loop.trips());
    return loop.extraTrip().map(bit -> lines.add("s32[]", "add", trips, bit(bit))).orElse(trips);
  }

  private String nextCounter(Loop loop) {
    return switch (loop.counting()) {
      case PLAIN, ANNOTATED -> lines.add("s32[]", "add", counter, lines.scalar(1));
      case BEHIND_BARRIER ->
          lines.add("s32[]", "add", lines.add("s32[]", "opt-barrier", counter), lines.scalar(1));
      case DOWNWARD -> lines.add("s32[]", "subtract", counter, lines.scalar(1));
    };
  }

  private List<String> startCarried(Loop loop, int channel) {
    if (loop.carried().isEmpty()) {
      return List.of();
    }
    Operation send = loop.carried().get();
    String row = lines.add(ROW, "copy", registers.get(1));
    return List.of(
        operations.startTransfer(send.as(Kind.RECEIVE), row, channel, Launch.Stream.USUAL),
        operations.startTransfer(send, row, channel, Launch.Stream.USUAL));
  }

  private void endCarried(Loop loop, String state, int channel) {
    if (loop.carried().isPresent()) {
      String receive = lines.element(OperationWriter.TRANSFER, state, COUNTER + 1);
      String row = operations.endTransfer(Kind.RECEIVE, receive, channel).orElseThrow();
      var _ =
          operations.endTransfer(
              Kind.SEND, lines.element(OperationWriter.TRANSFER, state, COUNTER + 2), channel);
      kernels.mix(1, row, 9, true);
    }
  }

  private String bit(Bit bit) {
    return switch (bit) {
      case Bit.OfDevice(int mask) when mask % 2 == 0 ->
          lines.ofDevice(device -> mask >> device & 1);
      case Bit.OfDevice(int mask) -> {
        String id = lines.add("s32[]", "convert", lines.add("u32[]", "partition-id()"));
        yield parity(lines.add("s32[]", "shift-right-logical", lines.scalar(mask), id));
      }
      case Bit.OfCounter(int period, int mask) -> {
        String phase = lines.add("s32[]", "remainder", turn(mask), lines.scalar(period));
        yield lines.add("s32[]", "convert", compare(phase, "EQ", lines.scalar(0)));
      }
      case Bit.Before(int limit, int mask) ->
          lines.add("s32[]", "convert", compare(turn(mask), "LT", lines.scalar(limit)));
      case Bit.OfData(int register) -> {
        String sum =
            lines.add(
                "s32[]",
                applied("reduce", registers.get(register), lines.scalar(0))
                    + ", dimensions={0}, to_apply="
                    + module.reducer("add"));
        String hash = lines.add("s32[]", "multiply", sum, lines.scalar(HASH_FACTOR));
        yield lines.add("s32[]", "shift-right-logical", hash, lines.scalar(Integer.SIZE - 1));
      }
      case Bit.Vote(Bit ballot, List<List<Integer>> groups) ->
          parity(
              lines.add(
                  "s32[]",
                  applied("all-reduce", bit(ballot)) + operations.reducing("add", groups)));
    };
  }

  private String turn(int mask) {
    return mask == 0 ? counter : lines.add("s32[]", "add", counter, bit(new Bit.OfDevice(mask)));
  }

  private String parity(String scalar) {
    return lines.add("s32[]", "and", scalar, lines.scalar(1));
  }

  private String compare(String left, String direction, String right) {
    return lines.add("pred[]", applied("compare", left, right) + ", direction=" + direction);
  }

  /** A callee may overwrite each register. */
  private String pack(String itsCounter, List<String> carried) {
    var elements =
        new ArrayList<>(IntStream.range(0, SHAPES.size()).mapToObj(registers::writable).toList());
    elements.add(itsCounter);
    elements.addAll(carried);
    return lines.add(stateShape(carried.size()), "tuple", elements.toArray(String[]::new));
  }

  private void unpack(String result) {
    for (int register = 0; register < SHAPES.size(); register++) {
      registers.setInPlace(register, lines.element(SHAPES.get(register), result, register));
    }
  }

  private List<String> results() {
    return new ArrayList<>(IntStream.range(0, SHAPES.size()).mapToObj(registers::result).toList());
  }

  private static String zero(Lines lines) {
    return lines.add("s32[]", "copy", lines.scalar(0));
  }

  private static String stateShape(int transfers) {
    var shapes = new ArrayList<>(SHAPES);
    shapes.add("s32[]");
    shapes.addAll(Collections.nCopies(transfers, OperationWriter.TRANSFER));
    return tuple(shapes.toArray(String[]::new));
  }
}
