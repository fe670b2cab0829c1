package dev.dovetail.gate.symbolic;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs one module on symbols, in its order and through its buffers. */
final class SymbolicRun {
  final Terms terms;
  final Store store;
  final Accesses accesses;
  final Expressions expressions;
  final Outside outside;

  private final Sums sums;
  private final Buffers buffers;
  private final Activation entry;
  private final AsyncWork async;
  private final Decisions decisions;
  private final int firstNewTerm;
  private Optional<Instruction> firstNew = Optional.empty();

  /**
   * What a module leaves behind.
   *
   * @param arguments what is in the arguments that were not donated
   * @param firstNew the first instruction whose result no earlier run has had
   */
  record Outcome(
      List<Integer> results,
      List<Integer> arguments,
      Map<History, Integer> histories,
      SequencedMap<Object, String> overwrittenReads,
      SequencedMap<Object, String> unsafeWrites,
      SequencedMap<Object, String> uncountedLoops,
      Sums sums,
      Optional<Instruction> firstNew) {}

  private SymbolicRun(HloModule module, Reading reading, int firstNewTerm) {

    this.firstNewTerm = firstNewTerm;
    terms = reading.terms();
    sums = new Sums(terms);
    expressions =
        new Expressions(module, reading, Optional.of(sums).filter(_ -> reading.reassociates()));
    buffers = new Buffers(module, expressions::leaves);
    entry = buffers.entry();
    store = new Store(buffers.count(), terms.of(Symbol.Mark.NOTHING));
    accesses = new Accesses(terms, store);
    outside = new Outside(module, reading, store, expressions, buffers::isShared);
    async = new AsyncWork(module, reading, this);
    decisions = new Decisions(reading, this);
  }

  static Outcome of(HloModule module, Reading reading, int firstNewTerm) {
    return new SymbolicRun(module, reading, firstNewTerm).outcome();
  }

  private Outcome outcome() {
    Computation main = entry.computation;
    for (int number = 0; number < main.parameterCount(); number++) {
      int id = main.parameterId(number);
      int[] symbols = entry.leaves.of(id);
      for (int leaf = 0; leaf < symbols.length; leaf++) {
        symbols[leaf] = terms.of(new Symbol.Argument(number, leaf));
      }
      accesses.write(entry, entry.leaves.of(id), symbols);
    }
    run(entry);
    accesses.unsafeWrites().putAll(buffers.missingCopies());
    return new Outcome(
        IntStream.of(results(entry)).boxed().toList(),
        IntStream.of(accesses.read(entry, buffers.keptArguments(), "the caller")).boxed().toList(),
        Stream.of(History.values()).collect(Collectors.toMap(history -> history, store::get)),
        accesses.overwrittenReads(),
        accesses.unsafeWrites(),
        decisions.uncountedLoops(),
        sums,
        firstNew);
  }

  /** What an activation that has run returns. */
  int[] results(Activation callee) {
    return accesses.read(callee, callee.leaves.ofRoot(), callee.computation);
  }

  /** Runs an activation whose parameters have been set. */
  void run(Activation here) {
    Computation computation = here.computation;
    expressions.spendOn(computation);
    // A constant is there from the outset, wherever it is listed.
    for (int id = 0; id < computation.size(); id++) {
      if (computation.instruction(id).opcode() == Opcode.CONSTANT) {
        accesses.write(here, here.leaves.of(id), expressions.of(computation, id, new int[0]));
      }
    }
    for (int id = 0; id < computation.size(); id++) {
      execute(here, id);
      for (int leaf = here.leaves.first(id);
          firstNew.isEmpty() && leaf < here.leaves.end(id);
          leaf++) {
        if (here.values[leaf] >= firstNewTerm && !computation.instruction(id).opcode().isStart()) {
          firstNew = Optional.of(computation.instruction(id));
        }
      }
    }
  }

  /** Runs a callee on some of its caller's arrays. */
  void call(Activation caller, int[] arguments, Activation callee) {
    Accesses.pass(caller, arguments, callee, callee.leaves.ofParameters());
    run(callee);
  }

  private void execute(Activation here, int id) {
    Opcode opcode = here.computation.instruction(id).opcode();
    for (int leaf = here.leaves.first(id); leaf < here.leaves.end(id); leaf++) {
      int source = here.leaves.source(leaf);
      if (source >= 0) {
        here.values[leaf] = here.values[source];
        here.stored[leaf] = here.stored[source];
      }
    }
    switch (opcode) {
      case PARAMETER, CONSTANT -> {}
      case BITCAST -> {
        int[] viewed = Expressions.select(here.values, here.leaves.of(id));
        int[] views = expressions.of(here.computation, id, viewed);
        System.arraycopy(views, 0, here.values, here.leaves.first(id), views.length);
      }
      case CALL -> {
        Activation callee = here.calleesOf(id).getFirst();
        call(here, here.leaves.ofOperands(id), callee);
        Accesses.pass(callee, callee.leaves.ofRoot(), here, here.leaves.of(id));
      }
      case CONDITIONAL -> decisions.branch(here, id);
      case WHILE -> decisions.loop(here, id);
      default -> {
        if (opcode.isStart()) {
          async.start(here, id);
        } else if (opcode.isDone()) {
          async.finish(here, id);
        } else if (!Leaves.onlyNames(opcode)) {
          Instruction instruction = here.computation.instruction(id);
          int[] results = here.leaves.of(id);
          int[] values = launch(here, here.computation, id, here.leaves.ofOperands(id), results);
          accesses.write(here, results, outside.await(outside.ticket(instruction), values));
        }
      }
    }
  }

  /** What a plain instruction, perhaps a wrapped one, gives for some arrays of an activation. */
  int[] launch(Activation here, Computation computation, int id, int[] operands, int[] results) {
    Instruction kernel = computation.instruction(id);
    accesses.noteOverlaps(
        here,
        results,
        operands,
        operand -> expressions.keepsIndices(computation, id, operand),
        () -> expressions.operator(computation, id),
        kernel);
    return outside.perform(
        computation, id, accesses.read(here, operands, kernel), here.computation);
  }
}
