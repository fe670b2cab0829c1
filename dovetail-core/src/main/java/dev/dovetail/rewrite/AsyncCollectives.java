package dev.dovetail.rewrite;

import dev.dovetail.collective.Collectives;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.spelling.Renaming;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.BackendConfig;
import dev.dovetail.hlo.view.ControlFlow;
import dev.dovetail.hlo.view.Effects;
import dev.dovetail.hlo.view.NameSupply;
import dev.dovetail.hlo.view.Users;
import dev.dovetail.util.Adjacency;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Splits each plain collective of an unscheduled module into an {@link AsyncPair}. The start keeps
 * the collective's name, so that a profile still applies.
 */
public final class AsyncCollectives {
  /** Which collectives to split. The members of a scheduling group always are. */
  public enum Scope {
    ALL,
    WITHOUT_COPIES,
    ONLY_REQUESTED
  }

  private final Scope scope;
  private final NameSupply names;
  private final List<Computation> computations = new ArrayList<>();

  private AsyncCollectives(HloModule module, Scope scope) {
    this.scope = scope;
    names = NameSupply.of(module);
  }

  public static HloModule convert(HloModule module) {
    return convert(module, Scope.ALL);
  }

  public static HloModule convert(HloModule module, Scope scope) {
    var pass = new AsyncCollectives(module, scope);
    Set<Computation> running = Set.copyOf(ControlFlow.computations(module));
    for (Computation computation : module.computations()) {
      pass.computations.add(
          running.contains(computation) ? pass.convert(computation) : computation);
    }
    return module.withComputations(pass.computations);
  }

  /** The module without XLA's {@code is_sync} marks, which only describe its old order. */
  public static HloModule clearSyncMarks(HloModule module) {
    var computations = new ArrayList<>(module.computations());
    computations.replaceAll(computation ->
        computation.instructions().stream()
                .anyMatch(i -> i.opcode().isStart() && BackendConfig.isSync(i))
            ? computation.withInstructions(
                computation.instructions().stream().map(BackendConfig::withoutSync).toList())
            : computation);
    return module.withComputations(computations);
  }

  private Computation convert(Computation computation) {
    Adjacency users = Users.of(computation);
    var renamed = new HashMap<String, String>();
    var result = new ArrayList<Instruction>();
    for (int id = 0; id < computation.size(); id++) {
      Instruction original = computation.instruction(id);
      Instruction instruction = Renaming.uses(original, renamed);
      if (!Collectives.isPlain(original) || !isInScope(computation, id, users)) {
        result.add(instruction);
        continue;
      }
      boolean inPlace = original.opcode() == Opcode.ALL_REDUCE;
      if (inPlace) {
        instruction =
            instruction.withOperands(
                overwritableOperands(computation, id, users, instruction.operands(), result));
      }
      var pair =
          AsyncPair.of(
              instruction,
              computation.operandShapes(id),
              original.name(),
              names.fresh(original.opcodeText()),
              names);
      computations.add(pair.work());
      result.add(
          inPlace
              ? pair.start()
                  .withAttribute(
                      "output_to_operand_aliasing",
                      AsyncOps.aliasingOfEachOperand(original.shape()))
              : pair.start());
      result.add(pair.done());
      renamed.put(original.name(), pair.done().name());
    }
    return Renaming.root(computation, result, renamed);
  }

  private boolean isInScope(Computation computation, int id, Adjacency users) {
    Instruction collective = computation.instruction(id);
    return collective.frontendAttribute("_scheduling_group_id").isPresent()
        || switch (scope) {
          case ALL -> true;
          case WITHOUT_COPIES ->
              collective.opcode() != Opcode.ALL_REDUCE
                  || IntStream.range(0, collective.operands().size())
                      .noneMatch(i -> needsCopy(computation, id, i, users));
          case ONLY_REQUESTED -> false;
        };
  }

  /** An all-reduce's start overwrites its operands, so any that is needed elsewhere is copied. */
  private List<String> overwritableOperands(
      Computation computation,
      int id,
      Adjacency users,
      List<String> operands,
      List<Instruction> result) {
    var safe = new ArrayList<String>();
    for (int i = 0; i < operands.size(); i++) {
      if (needsCopy(computation, id, i, users)) {
        result.add(
            Instruction.of(
                names.fresh("copy"),
                computation.instruction(computation.operandId(id, i)).shape(),
                Opcode.COPY,
                operands.get(i)));
        safe.add(result.getLast().name());
      } else {
        safe.add(operands.get(i));
      }
    }
    return safe;
  }

  private static boolean needsCopy(Computation computation, int id, int index, Adjacency users) {
    int operandId = computation.operandId(id, index);
    Instruction operand = computation.instruction(operandId);
    boolean ownsItsBuffer =
        !Effects.isFree(operand) && !operand.opcode().isControlFlow() && !operand.opcode().isDone();
    return !ownsItsBuffer
        || users.count(operandId) != 1
        || operandId == computation.rootId()
        || computation.instruction(id).operands().indexOf(operand.name()) < index;
  }
}
