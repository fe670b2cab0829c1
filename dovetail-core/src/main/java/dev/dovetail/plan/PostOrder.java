package dev.dovetail.plan;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.spelling.ImplicitElements;
import dev.dovetail.hlo.view.Users;
import dev.dovetail.util.Adjacency;
import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * The order in which XLA walks a computation when it ignores the schedule: from each instruction
 * that nothing takes, through its control predecessors, last first, and then its operands.
 */
final class PostOrder {
  private final int[] ids;
  private final boolean isCertain;

  PostOrder(Computation computation) {
    Adjacency users = Users.of(computation);
    int[] unused =
        IntStream.range(0, computation.size()).filter(id -> users.count(id) == 0).toArray();
    ids = Permutations.postOrder(computation.size(), id -> needs(computation, id), unused);
    isCertain =
        Arrays.stream(unused).filter(id -> computation.predecessorIds(id).length > 0).count() <= 1
            && computation.instructions().stream().noneMatch(ImplicitElements::isImplicit);
  }

  int[] ids() {
    return ids;
  }

  /**
   * Whether the text fixes the walk. It does not show which of several ends XLA takes first, and a
   * dump with implicit elements may have lost control edges with their lines.
   */
  boolean isCertain() {
    return isCertain;
  }

  private static int[] needs(Computation computation, int id) {
    int[] operands = computation.operandIds(id);
    int[] all = computation.predecessorIds(id);
    int controlCount = all.length - operands.length;
    int[] needs = new int[all.length];
    Arrays.setAll(
        needs, i -> i < controlCount ? all[all.length - 1 - i] : operands[i - controlCount]);
    return needs;
  }
}
