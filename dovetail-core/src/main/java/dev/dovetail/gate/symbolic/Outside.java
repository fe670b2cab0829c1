package dev.dovetail.gate.symbolic;

import dev.dovetail.collective.Collectives;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.FusionKind;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.Effects;
import dev.dovetail.hlo.view.LibraryCall;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** What one module's instructions do beyond the device: side effects and communication. */
final class Outside {
  private final HloModule module;
  private final Reading reading;
  private final Terms terms;
  private final Store store;
  private final Expressions expressions;
  private final Predicate<Computation> isShared;
  private final boolean hasOpaqueCalls;
  private final Map<Computation, Set<History>> within = new HashMap<>();
  private final Map<Computation, Map<Integer, Integer>> sendsByReceive = new HashMap<>();

  /** What async work has added to, and so what its wait must be ordered among. */
  record Ticket(boolean communicates, int opaqueCalls, int effects, int issue) {
    static final Ticket NONE = new Ticket(false, -1, -1, -1);
  }

  Outside(
      HloModule module,
      Reading reading,
      Store store,
      Expressions expressions,
      Predicate<Computation> isShared) {
    this.module = module;
    this.reading = reading;
    this.terms = reading.terms();
    this.store = store;
    this.expressions = expressions;
    this.isShared = isShared;
    hasOpaqueCalls = touched(module.entry()).contains(History.OPAQUE_CALLS);
  }

  /** The histories that an instruction and all that it runs can add to. */
  Set<History> touched(Instruction instruction) {
    Set<History> own =
        switch (instruction.opcode()) {
          case SEND, RECV, SEND_DONE, RECV_DONE ->
              Set.of(Keys.IS_HOST_TRANSFER.of(instruction) ? History.EFFECTS : History.SENT);
          case COLLECTIVE_PERMUTE -> Set.of(History.SENT);
          default ->
              Collectives.isPlain(instruction)
                  ? Set.of(History.GROUPS_MET)
                  : LibraryCall.mayCommunicate(instruction)
                          || instruction.opcode() == Opcode.UNKNOWN
                      ? Set.of(History.EFFECTS, History.OPAQUE_CALLS)
                      : Effects.hasSideEffect(instruction) ? Set.of(History.EFFECTS) : Set.of();
        };
    // XLA fuses no effect into the kernels that it generates; any others are read in detail.
    boolean isXlasKernel =
        !reading.inDetail()
            && instruction.opcode() == Opcode.FUSION
            && Keys.FUSION_KIND.of(instruction) != FusionKind.CUSTOM;
    if (isXlasKernel || instruction.calledComputations().isEmpty()) {
      return own;
    }
    Set<History> all = own;
    for (Computation callee : module.callees(instruction)) {
      Set<History> more = touched(callee);
      all = more.isEmpty() ? all : all.isEmpty() ? more : union(all, more);
    }
    return all;
  }

  private static Set<History> union(Set<History> some, Set<History> more) {
    Set<History> all = EnumSet.copyOf(more);
    all.addAll(some);
    return all;
  }

  private Set<History> touched(Computation computation) {
    Set<History> all = within.get(computation);
    if (all == null) {
      all = EnumSet.noneOf(History.class);
      for (Instruction instruction : computation.instructions()) {
        all.addAll(touched(instruction));
      }
      within.put(computation, all);
    }
    return all;
  }

  /**
   * The results of a plain instruction, which is added to the histories that it belongs to.
   *
   * @param host the computation that holds it or its start
   */
  int[] perform(Computation computation, int id, int[] operands, Computation host) {
    Instruction instruction = computation.instruction(id);
    Set<History> touched = touched(instruction);
    if (touched.isEmpty()) {
      return expressions.of(computation, id, operands);
    }
    if (instruction.opcode() == Opcode.COLLECTIVE_PERMUTE && !Keys.SLICE_SIZES.isIn(instruction)) {
      issue(touched, terms.of(instruction.opcode(), terms.of(route(instruction, host))));
      List<ArrayShape> shapes = instruction.shape().leaves();
      int[] results = new int[operands.length];
      for (int leaf = 0; leaf < results.length; leaf++) {
        send(instruction, host, operands[leaf]);
        results[leaf] =
            reading.premise() == Premise.ALL_IN_LOCKSTEP
                ? reading.routes().move(route(instruction, host), operands[leaf])
                : receive(instruction, host, shapes.get(leaf));
      }
      return results;
    }
    if (!isPositional(History.GROUPS_MET) && isArrayByArray(instruction, operands)) {
      return expressions.ofEachArray(computation, id, operands);
    }
    int whole = expressions.whole(computation, id, operands);
    issue(touched, terms.apply(expressions.operator(computation, id)));
    for (History history : History.values()) {
      if (isPositional(history)
          && touched.contains(history == History.RECEIVED ? History.SENT : history)) {
        whole = append(history, whole);
      }
    }
    return expressions.parts(whole, instruction.shape().leafCount());
  }

  /** Starts a send or a receive. Returns what a receive will give, where that is known by now. */
  int[] transfer(Computation host, int id, int[] operands) {
    Instruction start = host.instruction(id);
    List<ArrayShape> shapes = AsyncOps.resultShape(start).leaves();
    if (Keys.IS_HOST_TRANSFER.of(start)) {
      return expressions.parts(
          append(History.EFFECTS, expressions.whole(host, id, operands)), shapes.size());
    }
    issue(touched(start), terms.of(start.opcode(), terms.of(route(start, host))));
    if (reading.premise() == Premise.ALL_IN_LOCKSTEP) {
      var _ = sendsByReceive(host);
    }
    int[] results = new int[shapes.size()];
    for (int leaf = 0; leaf < results.length; leaf++) {
      if (start.opcode() == Opcode.SEND) {
        send(start, host, operands[leaf]);
      } else {
        results[leaf] = receive(start, host, shapes.get(leaf));
      }
    }
    return results;
  }

  /** The send whose operand a receive gets, where they are in lockstep; otherwise -1. */
  int sendOf(Computation host, int receiveId) {
    return reading.premise() == Premise.ALL_IN_LOCKSTEP
        ? sendsByReceive(host).getOrDefault(receiveId, -1)
        : -1;
  }

  Routes.Route route(Instruction transfer, Computation host) {
    Routes.Route route = reading.routes().of(transfer, host);
    if (route.hasWindows()
        && (reading.inDetail()
            || (reading.premise() == Premise.ALL_IN_LOCKSTEP && isShared.test(host)))) {
      throw new Unprovable(
          "the executions that the windows of " + transfer + " count may have changed");
    }
    return route;
  }

  /** Take it just after an instruction has been issued. */
  Ticket ticket(Instruction instruction) {
    Set<History> touched = touched(instruction);
    return touched.isEmpty()
        ? Ticket.NONE
        : new Ticket(
            communicates(touched),
            store.get(History.OPAQUE_CALLS),
            touched.contains(History.EFFECTS) ? store.get(History.EFFECTS) : -1,
            store.get(History.ISSUES_AND_WAITS));
  }

  /** Waits for work, and returns its results as they then stand. */
  int[] await(Ticket ticket, int[] results) {
    if (ticket.effects >= 0) {
      append(History.EFFECTS, terms.of(Symbol.Mark.WAIT, ticket.effects));
    }
    if (ticket.communicates && reading.premise() == Premise.UNKNOWN) {
      append(History.ISSUES_AND_WAITS, terms.of(Symbol.Mark.WAIT, ticket.issue));
    }
    return ticket.communicates && hasOpaqueCalls
        ? Arrays.stream(results)
            .map(result ->
                terms.of(
                    Symbol.Mark.BETWEEN,
                    ticket.opaqueCalls,
                    store.get(History.OPAQUE_CALLS),
                    result))
            .toArray()
        : results;
  }

  /** The ticket of a done whose start lies across a loop's boundary. */
  Ticket carried(Computation host, int doneId) {
    if (reading.premise() == Premise.ALL_IN_LOCKSTEP
        && !Keys.IS_HOST_TRANSFER.of(host.instruction(doneId))) {
      throw new Unprovable(host.instruction(doneId) + " ends a transfer from another computation");
    }
    int done = terms.apply(expressions.operator(host, doneId));
    return Keys.IS_HOST_TRANSFER.of(host.instruction(doneId))
        ? new Ticket(false, done, done, done)
        : new Ticket(true, done, -1, done);
  }

  int append(History history, int entry) {
    store.set(history, terms.of(history, store.get(history), entry));
    return store.get(history);
  }

  /** Whether a collective on several arrays gives what one on each would. */
  private boolean isArrayByArray(Instruction instruction, int[] operands) {
    return switch (instruction.opcode()) {
      case ALL_TO_ALL -> operands.length == 1 && instruction.shape() instanceof ArrayShape;
      case ALL_GATHER, ALL_REDUCE, REDUCE_SCATTER ->
          operands.length == instruction.shape().leafCount()
              && module.callees(instruction).stream()
                  .allMatch(reducer -> reducer.parameterCount() == 2 && touched(reducer).isEmpty());
      default -> false;
    };
  }

  private void issue(Set<History> touched, int what) {
    if (reading.premise() == Premise.UNKNOWN && communicates(touched)) {
      append(History.ISSUES_AND_WAITS, what);
    }
  }

  private static boolean communicates(Set<History> touched) {
    return touched.contains(History.SENT) || touched.contains(History.GROUPS_MET);
  }

  private boolean isPositional(History history) {
    return switch (history) {
      case EFFECTS, OPAQUE_CALLS -> true;
      case SENT, RECEIVED -> reading.premise() != Premise.ALL_IN_LOCKSTEP;
      case GROUPS_MET -> reading.premise().compareTo(Premise.BY_POSITION) >= 0;
      case ISSUES_AND_WAITS -> false;
    };
  }

  private void send(Instruction transfer, Computation host, int array) {
    if (isPositional(History.SENT)) {
      append(History.SENT, terms.of(route(transfer, host), array));
    }
  }

  private int receive(Instruction transfer, Computation host, ArrayShape shape) {
    int what = terms.of(List.of(route(transfer, host), shape));
    return isPositional(History.RECEIVED) ? append(History.RECEIVED, what) : what;
  }

  /**
   * A source counts its sends and a target its receives, and both count all else that has pairs.
   */
  private Map<Integer, Integer> sendsByReceive(Computation host) {
    return sendsByReceive.computeIfAbsent(
        host,
        _ -> {
          int[] sends = positions(host, Opcode.RECV);
          int[] receives = positions(host, Opcode.SEND);
          var partners = new HashMap<Integer, Integer>();
          for (int i = 0; i < Math.max(sends.length, receives.length); i++) {
            if (sends.length != receives.length
                || (sends[i] != receives[i] && !fit(host, sends[i], receives[i]))) {
              throw new Unprovable("the sends and receives of " + host + " do not pair up");
            }
            partners.put(receives[i], sends[i]);
          }
          return partners;
        });
  }

  private int[] positions(Computation host, Opcode leftOut) {
    return IntStream.range(0, host.size())
        .filter(id -> {
          Instruction instruction = host.instruction(id);
          return instruction.opcode() != leftOut
              && !instruction.opcode().isDone()
              && touched(instruction).contains(History.SENT);
        })
        .toArray();
  }

  private boolean fit(Computation host, int sendId, int receiveId) {
    Instruction send = host.instruction(sendId);
    Instruction receive = host.instruction(receiveId);
    return send.opcode() == Opcode.SEND
        && receive.opcode() == Opcode.RECV
        && route(send, host).equals(route(receive, host))
        && AsyncOps.resultShape(send).equals(AsyncOps.resultShape(receive));
  }
}
