package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.IntList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds, for an instruction that XLA made without some metadata, the nearest one that has it. */
public final class Lenders {
  private final HloModule module;
  private final Predicate<Instruction> hasIt;
  private final IdentityHashMap<Computation, @Nullable Instruction[]> byComputation =
      new IdentityHashMap<>();

  public Lenders(HloModule module, Predicate<Instruction> hasIt) {
    this.module = module;
    this.hasIt = hasIt;
  }

  /** The instruction itself, or one that it wraps or fuses, or else the nearest along operands. */
  public Optional<Instruction> nearest(Computation computation, int id) {
    return Optional.ofNullable(byComputation.computeIfAbsent(computation, this::find)[id]);
  }

  private @Nullable Instruction[] find(Computation computation) {
    @Nullable Instruction[] lender = new Instruction[computation.size()];
    var queue = new IntList();
    for (int id = 0; id < lender.length; id++) {
      lender[id] = within(computation.instruction(id));
      if (lender[id] != null) {
        queue.add(id);
      }
    }
    Adjacency users = Users.of(computation);
    for (int i = 0; i < queue.size(); i++) {
      int id = queue.get(i);
      for (int[] neighbours : List.of(users.of(id), computation.operandIds(id))) {
        for (int neighbour : neighbours) {
          if (lender[neighbour] == null) {
            lender[neighbour] = lender[id];
            queue.add(neighbour);
          }
        }
      }
    }
    return lender;
  }

  private @Nullable Instruction within(Instruction instruction) {
    if (hasIt.test(instruction)) {
      return instruction;
    }
    Instruction work = AsyncOps.work(module, instruction);
    if (hasIt.test(work)) {
      return work;
    }
    return work.opcode() == Opcode.FUSION
        ? module.callees(work).getFirst().instructions().reversed().stream()
            .filter(hasIt)
            .findFirst()
            .orElse(null)
        : null;
  }
}
