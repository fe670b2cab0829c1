package dev.dovetail.hlo.spelling;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.Shape;
import dev.dovetail.hlo.TupleShape;
import dev.dovetail.hlo.view.AsyncOps;
import dev.dovetail.hlo.view.NameSupply;
import dev.dovetail.hlo.view.Users;
import dev.dovetail.util.Adjacency;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Gives every start in a {@link ShortForm} a computation of its own, and takes it away again.
 *
 * <pre>
 * s = f32[8] all-reduce-start(x)         s.work(p) { all-reduce(p) }
 * d = f32[8] all-reduce-done(s)    =>    s = ((f32[8]), f32[8]) async-start(x), calls=s.work,
 *                                              output_to_operand_aliasing={{1}: (0, {})}
 *                                        d = f32[8] async-done(s)
 * </pre>
 *
 * A start that is malformed, or that lacks its done, is left as written for the verifier to refuse.
 */
public final class ShortForms {
  private ShortForms() {}

  public static List<Computation> expand(List<Computation> computations) {
    if (computations.stream().noneMatch(ShortForms::hasAny)) {
      return computations;
    }
    var names = new NameSupply();
    computations.forEach(computation -> names.fresh(computation.name()));
    var result = new ArrayList<Computation>();
    for (Computation computation : computations) {
      Computation expanded = hasAny(computation) ? expand(computation, names, result) : computation;
      result.add(expanded);
    }
    return result;
  }

  /** A module's computations with the starts that a writer can spell as they were written. */
  static List<Computation> fold(HloModule module, Predicate<ShortForm> isWritable) {
    var absorbed = new HashSet<String>();
    var result = new ArrayList<Computation>();
    for (Computation computation : module.computations()) {
      result.add(
          computation.instructions().stream().anyMatch(each -> ShortForm.keptBy(each).isPresent())
              ? fold(module, computation, isWritable, absorbed)
              : computation);
    }
    if (!absorbed.isEmpty()) {
      result.forEach(computation ->
          computation
              .instructions()
              .forEach(each -> each.calledComputations().forEach(absorbed::remove)));
      result.removeIf(computation -> absorbed.contains(computation.name()));
    }
    return result;
  }

  private static boolean hasAny(Computation computation) {
    for (int id = 0; id < computation.size(); id++) {
      if (ShortForm.isUsedBy(computation.instruction(id))) {
        return true;
      }
    }
    return false;
  }

  private static Computation expand(
      Computation computation, NameSupply names, List<Computation> wrappers) {
    Adjacency users = Users.of(computation);
    var instructions = new ArrayList<>(computation.instructions());
    for (int id = 0; id < computation.size(); id++) {
      Instruction start = computation.instruction(id);
      boolean isShort = ShortForm.isUsedBy(start);
      List<Integer> rest =
          start.opcode() == Opcode.ASYNC_START || (isShort && start.opcode().isStart())
              ? rest(computation, users, id)
              : List.of();
      if (rest.isEmpty()) {
        continue;
      }
      if (isShort) {
        List<Shape> operands = computation.operandShapes(id);
        var form = ShortForm.ofStart(start, operands);
        Optional<TupleShape> shape = form.shape(operands);
        boolean shapeIsSeen =
            users.count(id) > 1
                || id == computation.rootId()
                || isBarrier(computation.instruction(rest.getFirst()));
        if (shape.isEmpty() || (shapeIsSeen && !shape.get().equals(start.shape()))) {
          continue;
        }
        // An update may bind operands that the start lacks.
        var parameters = new ArrayList<>(operands);
        rest.forEach(
            later -> computation.operandShapes(later).stream().skip(1).forEach(parameters::add));
        wrappers.add(
            form.wrapper(
                names.fresh(start.name() + ".work"), parameters, shape.get().elements().get(1)));
        instructions.set(id, form.start(shape.get(), wrappers.getLast()));
      }
      for (int later : rest) {
        Instruction step = computation.instruction(later);
        Opcode general = step.opcode().isDone() ? Opcode.ASYNC_DONE : Opcode.ASYNC_UPDATE;
        instructions.set(
            later, isBarrier(step) ? step : step.withOperation(general.text(), step.shape()));
      }
    }
    return computation.withInstructions(instructions);
  }

  /**
   * A start's updates, any barriers between them, and its done; empty if it has no done of its
   * kind.
   */
  private static List<Integer> rest(Computation computation, Adjacency users, int startId) {
    var rest = new ArrayList<Integer>();
    Instruction start = computation.instruction(startId);
    for (int id = startId; !computation.instruction(id).opcode().isDone(); id = rest.getLast()) {
      OptionalInt next =
          IntStream.concat(
                  Arrays.stream(users.of(id))
                      .filter(user -> continues(start, computation.instruction(user))),
                  Arrays.stream(users.of(id))
                      .filter(user -> isBarrier(computation.instruction(user))))
              .findFirst();
      if (next.isEmpty()) {
        return List.of();
      }
      rest.add(next.getAsInt());
    }
    return rest;
  }

  private static boolean isBarrier(Instruction instruction) {
    return instruction.opcode() == Opcode.OPT_BARRIER && instruction.operands().size() == 1;
  }

  private static boolean continues(Instruction start, Instruction user) {
    return ShortForm.isUsedBy(user)
        ? !user.opcode().isStart()
            && (!ShortForm.isUsedBy(start) || ShortForm.stem(user).equals(ShortForm.stem(start)))
        : user.opcode() == Opcode.ASYNC_UPDATE || user.opcode() == Opcode.ASYNC_DONE;
  }

  private static Computation fold(
      HloModule module,
      Computation computation,
      Predicate<ShortForm> isWritable,
      Set<String> absorbed) {
    var instructions = new ArrayList<>(computation.instructions());
    for (int id = 0; id < computation.size(); id++) {
      Instruction instruction = computation.instruction(id);
      Optional<ShortForm> form = ShortForm.keptBy(instruction).filter(isWritable);
      if (instruction.opcode() == Opcode.ASYNC_START && form.isPresent()) {
        Computation wrapper = AsyncOps.wrappedComputation(module, instruction);
        Optional<Instruction> folded =
            form.get().fold(instruction, computation.operandShapes(id), wrapper);
        if (folded.isPresent()) {
          instructions.set(id, folded.get());
          absorbed.add(wrapper.name());
        }
      } else if ((instruction.opcode() == Opcode.ASYNC_DONE
              || instruction.opcode() == Opcode.ASYNC_UPDATE)
          && !instruction.operands().isEmpty()) {
        int before = computation.operandId(id, 0);
        while (isBarrier(computation.instruction(before))) {
          before = computation.operandId(before, 0);
        }
        Instruction previous = instructions.get(before);
        if (ShortForm.isUsedBy(previous) && !ShortForm.isUsedBy(instruction)) {
          String ending = instruction.opcode() == Opcode.ASYNC_DONE ? "-done" : "-update";
          instructions.set(
              id,
              instruction.withOperation(ShortForm.stem(previous) + ending, instruction.shape()));
        }
      }
    }
    return computation.withInstructions(instructions);
  }
}
