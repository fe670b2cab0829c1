package dev.dovetail.fuzz.oracle;

import dev.dovetail.eval.ArrayValue;
import dev.dovetail.eval.Surroundings;
import dev.dovetail.eval.Value;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.AsyncOps;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One device's host thread, which walks the module and fills the queues of its streams. */
@SuppressWarnings({"ReferenceEquality", "IdentityHashMapUsage"}) // Equal work is not the same work.
final class Device {
  private static final Pattern TRIP_COUNT =
      Pattern.compile("\"known_trip_count\":\\{\"n\":\"(\\d+)");

  private static final int MAX_MOVES = 200_000;

  /** One execution of a computation, on a stream. */
  private record Frame(
      Computation computation,
      List<Later> arguments,
      List<Entry> queue,
      Surroundings surroundings,
      List<Later> values,
      Consumer<Later> onReturn) {}

  private final Oracle.Job job;
  private final int id;
  private final Exchanges exchanges;
  private final Map<String, List<Entry>> queues = new LinkedHashMap<>();
  private final List<Entry> entries = new ArrayList<>();
  private final List<Entry> computeQueue = queue("main");
  private final Deque<Frame> frames = new ArrayDeque<>();

  /** The last work of each start, by the start's value, which a loop's state may carry. */
  private final Map<Later, Entry> flights = new IdentityHashMap<>();

  private Later result;
  private int moves;

  Device(Oracle.Job job, int id, List<Value> arguments) {
    this.job = job;
    this.id = id;
    exchanges = new Exchanges(job, id);
    enter(
        job.module().entry(),
        arguments.stream().map(value -> Later.of(() -> value)).toList(),
        computeQueue,
        new Surroundings(0, id),
        root -> result = root);
  }

  /** Goes on to the end, or to a decision that cannot be made yet. False if it did not move. */
  boolean issueWhatItCan() {
    boolean hasMoved = false;
    try {
      while (!frames.isEmpty()) {
        if (++moves > MAX_MOVES) {
          throw new IllegalStateException("device " + id + " does not end");
        }
        Frame frame = frames.peek();
        if (frame.values.size() < frame.computation.size()) {
          issue(frame);
        } else {
          leave(frame);
        }
        hasMoved = true;
      }
    } catch (Later.NotYet _) {
      // A peer must move first. Each decision reads its value before it changes anything.
    }
    return hasMoved;
  }

  boolean hasIssuedAll() {
    return frames.isEmpty();
  }

  List<Entry> entries() {
    return entries;
  }

  List<ArrayValue> results() {
    return result.get().leaves();
  }

  private void enter(
      Computation computation,
      List<Later> arguments,
      List<Entry> queue,
      Surroundings surroundings,
      Consumer<Later> onReturn) {
    frames.push(
        new Frame(computation, arguments, queue, surroundings, new ArrayList<>(), onReturn));
  }

  private void leave(Frame frame) {
    frames.pop();
    try {
      frame.onReturn.accept(frame.values.get(frame.computation.rootId()));
    } catch (Later.NotYet notYet) {
      frames.push(frame);
      throw notYet;
    }
  }

  private void issue(Frame frame) {
    int at = frame.values.size();
    Instruction instruction = frame.computation.instruction(at);
    List<Later> operands =
        Arrays.stream(frame.computation.operandIds(at)).mapToObj(frame.values::get).toList();
    List<Computation> callees = job.module().callees(instruction);
    Consumer<Later> give = frame.values::add;
    switch (instruction.opcode()) {
      case PARAMETER -> give.accept(frame.arguments.get(instruction.parameterNumber()));
      case TUPLE -> give.accept(Later.tuple(operands));
      case GET_TUPLE_ELEMENT ->
          give.accept(operands.getFirst().element(Keys.INDEX.of(instruction)));
      case OPT_BARRIER, ADD_DEPENDENCY, COPY -> give.accept(operands.getFirst());
      case CALL -> enter(callees.getFirst(), operands, frame.queue, frame.surroundings, give);
      case CONDITIONAL -> {
        long selector = decide(operands.getFirst(), frame);
        boolean isIndexed =
            frame.computation.operandShapes(at).getFirst().leaves().getFirst().type()
                != ElementType.PRED;
        int taken =
            isIndexed
                ? (selector < 0 || selector >= callees.size() ? callees.size() - 1 : (int) selector)
                : 1 - (int) selector;
        enter(
            callees.get(taken),
            List.of(operands.get(taken + 1)),
            frame.queue,
            frame.surroundings,
            give);
      }
      case WHILE -> iterate(frame, instruction, operands.getFirst(), 0);
      default -> {
        if (instruction.opcode().isStart()) {
          start(frame, instruction, operands);
        } else if (instruction.opcode().isDone()) {
          give.accept(done(frame, instruction, operands.getFirst()));
        } else if (Exchanges.opcode(instruction).isPresent()) {
          give.accept(
              exchanges.issue(
                  instruction,
                  instruction.shape(),
                  operands,
                  append(frame.queue, Optional.empty())));
        } else {
          give.accept(
              Later.of(() ->
                  job.evaluator()
                      .evaluate(frame.computation, at, Later.all(operands), frame.surroundings)));
        }
      }
    }
  }

  private void iterate(Frame frame, Instruction loop, Later state, long iteration) {
    List<Computation> callees = job.module().callees(loop);
    Surroundings within = frame.surroundings.within(iteration);
    Consumer<Boolean> goOn =
        holds -> {
          if (holds) {
            enter(
                callees.getLast(),
                List.of(state),
                frame.queue,
                within,
                next -> iterate(frame, loop, next, iteration + 1));
          } else {
            frame.values.add(state);
          }
        };
    Matcher known = TRIP_COUNT.matcher(StreamRules.backendConfig(loop));
    if (known.find()) {
      goOn.accept(iteration < Long.parseLong(known.group(1)));
    } else {
      enter(
          callees.getFirst(),
          List.of(state),
          frame.queue,
          within,
          holds -> goOn.accept(decide(holds, frame) != 0));
    }
  }

  /** The host reads the value from the frame's stream, and until then issues nothing on any. */
  private long decide(Later decision, Frame frame) {
    long value = decision.get().leaves().getFirst().longAt(0);
    if (frame.queue != computeQueue) {
      append(computeQueue, last(frame.queue));
    }
    return value;
  }

  /** A start's value here is only its result. */
  private void start(Frame frame, Instruction start, List<Later> operands) {
    List<Entry> queue =
        StreamRules.isMarkedSync(start) ? frame.queue : queue(job.streams().of(start));
    if (frame.queue != computeQueue) {
      append(queue, last(computeQueue));
    }
    Entry entry = append(queue, last(frame.queue));
    Consumer<Later> give =
        value -> {
          Later started = Later.tuple(List.of(value));
          flights.put(started, queue.getLast());
          frame.values.add(started);
        };
    Instruction work = AsyncOps.work(job.module(), start);
    if (Exchanges.opcode(work).isPresent()) {
      give.accept(exchanges.issue(work, AsyncOps.resultShape(start), operands, entry));
    } else if (start.opcode() == Opcode.COPY_START) {
      give.accept(operands.getFirst());
    } else {
      enter(
          AsyncOps.wrappedComputation(job.module(), start),
          operands,
          queue,
          frame.surroundings,
          give);
    }
  }

  private Later done(Frame frame, Instruction done, Later started) {
    append(frame.queue, Optional.of(flights.get(started)));
    Later token = Later.of(() -> ArrayValue.allocate(ArrayShape.of(ElementType.TOKEN)));
    return switch (done.opcode()) {
      case SEND_DONE -> token;
      case RECV_DONE -> Later.tuple(List.of(started.element(0), token));
      default -> started.element(0);
    };
  }

  private Entry append(List<Entry> queue, Optional<Entry> after) {
    entries.add(new Entry(id, entries.size(), queue, after));
    return entries.getLast();
  }

  private List<Entry> queue(String stream) {
    return queues.computeIfAbsent(stream, _ -> new ArrayList<>());
  }

  private static Optional<Entry> last(List<Entry> queue) {
    return queue.isEmpty() ? Optional.empty() : Optional.of(queue.getLast());
  }
}
