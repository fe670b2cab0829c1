package dev.dovetail.gate.symbolic;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.AsyncOps;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.stream.IntStream;

/**
 * Starts and dones on symbols. Work reads and writes at no fixed moment between the two. So it runs
 * at its start, what it writes stays unreadable until its done, and the done sees that nothing else
 * has touched its buffers.
 */
final class AsyncWork {
  private final HloModule module;
  private final Reading reading;
  private final SymbolicRun run;
  private final Map<List<Object>, Flight> flights = new HashMap<>();

  /** Work that has begun, and how often its buffers had changed by then. */
  private record Flight(Outside.Ticket ticket, long changes) {}

  AsyncWork(HloModule module, Reading reading, SymbolicRun run) {
    this.module = module;
    this.reading = reading;
    this.run = run;
  }

  void start(Activation here, int id) {
    Instruction start = here.computation.instruction(id);
    int[] all = here.leaves.of(id);
    int[] produced = here.leaves.producedBy(id);
    int nothing = run.terms.of(Symbol.Mark.NOTHING);
    for (int leaf : all) {
      here.values[leaf] = here.leaves.source(leaf) < 0 ? nothing : here.values[leaf];
    }
    SortedMap<Integer, Integer> written = run.store.trial(() -> perform(here, id, produced));
    written.forEach(run.store::set);
    for (int leaf : all) {
      Integer result = written.get(here.buffers[leaf]);
      if (result != null) {
        run.store.set(here.buffers[leaf], run.terms.of(Symbol.Mark.PENDING, result));
      }
      if (result != null || here.leaves.source(leaf) < 0) {
        here.values[leaf] = run.terms.of(Symbol.Mark.PENDING, here.values[leaf]);
      }
    }
    run.accesses.accept(here, all, Expressions.select(here.values, all));
    flights.put(List.of(here, id), new Flight(run.outside.ticket(start), changes(here, all)));
  }

  private void perform(Activation here, int id, int[] produced) {
    Instruction start = here.computation.instruction(id);
    int[] operands = here.leaves.ofOperands(id);
    if (!here.calleesOf(id).isEmpty()) {
      Activation program = here.calleesOf(id).getFirst();
      run.call(here, operands, program);
      run.accesses.accept(here, produced, run.results(program));
      return;
    }
    int[] values =
        switch (start.opcode()) {
          case SEND, RECV -> {
            int[] found = run.accesses.read(here, operands, start);
            int[] held = here.leaves.ofElement(id, 0);
            if (start.opcode() == Opcode.SEND) {
              // Its receive may have taken the operand as it should be.
              requireIntact(here, held, start);
            }
            yield run.outside.transfer(here.computation, id, found);
          }
          case COPY_START -> {
            int[] found = run.accesses.read(here, operands, start);
            yield AsyncOps.resultShape(start).equals(here.computation.operandShapes(id).getFirst())
                ? found
                : run.expressions.parts(
                    run.expressions.whole(here.computation, id, found), produced.length);
          }
          default -> {
            Computation wrapped = AsyncOps.wrappedComputation(module, start);
            int[] taken =
                IntStream.of(wrapped.operandIds(wrapped.rootId()))
                    .map(parameter -> wrapped.instruction(parameter).parameterNumber())
                    .flatMap(number -> IntStream.of(here.leaves.ofOperand(id, number)))
                    .toArray();
            yield run.launch(here, wrapped, wrapped.rootId(), taken, produced);
          }
        };
    run.accesses.write(here, produced, values);
  }

  void finish(Activation here, int id) {
    Instruction done = here.computation.instruction(id);
    int[] held = here.leaves.ofOperand(id, 0);
    requireIntact(here, held, done);
    int startId = AsyncOps.startOf(here.computation, id);
    Flight flight = flights.get(List.of(here, startId));
    if (flight != null && flight.changes != changes(here, here.leaves.of(startId))) {
      run.accesses
          .unsafeWrites()
          .putIfAbsent(
              List.of(done.name()),
              done + " would read a buffer that was written while its work ran");
    }
    for (int leaf : held) {
      int content = run.store.get(here.buffers[leaf]);
      if (content == here.stored[leaf] && run.terms.meaningOf(content) == Symbol.Mark.PENDING) {
        run.store.set(here.buffers[leaf], run.terms.operand(content, 0));
      }
    }
    int[] results =
        IntStream.of(here.leaves.of(id)).filter(leaf -> here.leaves.source(leaf) >= 0).toArray();
    int sendId =
        done.opcode() == Opcode.RECV_DONE ? run.outside.sendOf(here.computation, startId) : -1;
    Outside.Ticket ticket =
        flight == null ? run.outside.carried(here.computation, id) : flight.ticket;
    // A token stands for the effects that have ended with the work.
    int token = ticket.effects() < 0 ? run.terms.of(Symbol.Mark.NOTHING) : ticket.effects();
    IntStream.of(here.leaves.of(id))
        .filter(leaf -> here.leaves.source(leaf) < 0)
        .forEach(leaf -> here.values[leaf] = token);
    int[] values =
        run.outside.await(
            ticket,
            sendId < 0
                ? IntStream.of(results).map(leaf -> landed(here.values[leaf])).toArray()
                : sent(here, sendId, id));
    if (done.opcode() == Opcode.RECV_DONE) {
      run.accesses.write(here, results, values);
    } else {
      run.accesses.accept(here, results, values);
    }
  }

  private long changes(Activation here, int[] leaves) {
    return IntStream.of(leaves).mapToLong(leaf -> run.store.changes(here.buffers[leaf])).sum();
  }

  /** Only a done makes a result of what a start holds. */
  private int landed(int held) {
    return run.terms.meaningOf(held) == Symbol.Mark.PENDING
        ? run.terms.operand(held, 0)
        : run.terms.of(Symbol.Mark.LANDED, held);
  }

  /** What a send, which may be yet to come, brings to its receive. */
  private int[] sent(Activation here, int sendId, int doneId) {
    Instruction send = here.computation.instruction(sendId);
    if (here.computation.operandId(sendId, 0) > doneId) {
      throw new Unprovable("what " + send + " sends is made after its receive has ended");
    }
    Routes.Route route = run.outside.route(send, here.computation);
    return IntStream.of(here.leaves.ofOperand(sendId, 0))
        .map(leaf -> reading.routes().move(route, here.values[leaf]))
        .toArray();
  }

  /** A race has no one result to spoil, so it counts as an effect. */
  private void requireIntact(Activation here, int[] leaves, Instruction reader) {
    int[] spoiled =
        IntStream.of(leaves).filter(leaf -> !run.accesses.isIntact(here, leaf)).toArray();
    for (int found : run.accesses.read(here, spoiled, reader)) {
      run.outside.append(History.EFFECTS, found);
    }
  }
}
