package dev.dovetail.rewrite;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.analysis.Forwarding.Leaf;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.LeafRange;
import dev.dovetail.hlo.view.Users;
import dev.dovetail.util.Adjacency;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Finds what takes an array within its computation, under whatever names it goes by there. */
final class Uses {
  private final Map<Computation, Adjacency> users = new HashMap<>();

  /**
   * An operand that holds an array.
   *
   * @param userId the instruction that takes it; -1 for the computation's caller
   * @param leaf the array's position within that operand, or within the computation's result
   */
  record Use(int userId, int operand, int leaf) {
    static Use returned(int leaf) {
      return new Use(-1, 0, leaf);
    }

    boolean isReturned() {
      return userId < 0;
    }
  }

  /** The uses beyond these kinds of forwarding. None is passed that changes type or order. */
  List<Use> of(Computation computation, Leaf array, Set<Forwarding> passed) {
    Adjacency takers = users.computeIfAbsent(computation, Users::of);
    var uses = new ArrayList<Use>();
    var open = new ArrayDeque<>(List.of(array));
    while (!open.isEmpty()) {
      Leaf at = open.remove();
      if (at.id() == computation.rootId()) {
        uses.add(Use.returned(at.leaf()));
      }
      for (int userId : takers.of(at.id())) {
        Instruction user = computation.instruction(userId);
        Forwarding how = Forwarding.of(user);
        boolean passes =
            passed.contains(how) && keepsBytes(how, computation.instruction(at.id()), user);
        for (int operand = 0; operand < user.operands().size(); operand++) {
          if (computation.operandId(userId, operand) != at.id()) {
            continue;
          }
          int leaf =
              switch (how) {
                case TUPLE -> at.leaf() + LeafRange.ofElement(user, operand).first();
                case ELEMENT -> at.leaf() - Forwarding.element(computation, userId).first();
                default -> at.leaf();
              };
          if (!passes) {
            uses.add(new Use(userId, operand, at.leaf()));
          } else if (leaf >= 0 && leaf < user.shape().leafCount()) {
            open.add(new Leaf(userId, leaf));
          }
        }
      }
    }
    return uses;
  }

  /** Whether nothing takes a tuple as a whole. */
  boolean onlyTakeElements(Computation computation, int tupleId) {
    return tupleId != computation.rootId()
        && IntStream.of(users.computeIfAbsent(computation, Users::of).of(tupleId))
            .allMatch(id -> computation.instruction(id).opcode() == Opcode.GET_TUPLE_ELEMENT);
  }

  /** Whether just one instruction of a module calls a computation. */
  static boolean hasOneCaller(HloModule module, Computation callee) {
    return module.computations().stream()
            .flatMap(computation -> computation.instructions().stream())
            .filter(each -> each.calledComputations().contains(callee.name()))
            .count()
        == 1;
  }

  private static boolean keepsBytes(Forwarding how, Instruction operand, Instruction user) {
    return switch (how) {
      case TUPLE, ELEMENT -> true;
      case SAME_BUFFER ->
          operand.shape() instanceof ArrayShape from
              && user.shape() instanceof ArrayShape to
              && from.type() == to.type()
              && from.elementCount() == to.elementCount();
      case SAME_VALUE -> user.shape().equals(operand.shape());
      case NONE, IDENTITY, SAME_ELEMENTS -> false;
    };
  }
}
