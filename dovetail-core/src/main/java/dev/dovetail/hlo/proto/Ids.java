package dev.dovetail.hlo.proto;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Origin;
import dev.dovetail.hlo.spelling.Unshared;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Numbers a module's computations and instructions. XLA sorts both by id when it loads a proto, and
 * its post-order and its tie-breaks follow from that. So whatever stands where it was read keeps
 * its id, and the rest come after it.
 */
final class Ids {
  private static final int LOCAL_BITS = 32;

  private final Map<String, Long> computations = new HashMap<>();

  Ids(List<Unshared.Instance> all) {
    var taken = new HashSet<Long>();
    for (Unshared.Instance computation : all) {
      Kept.by(computation.source())
          .map(kept -> kept.message().getId())
          .filter(id -> id >= 0 && id < Integer.MAX_VALUE / 2 && taken.add(id))
          .ifPresent(id -> computations.put(computation.name(), id));
    }
    long next = taken.isEmpty() ? 0 : Collections.max(taken) + 1;
    for (Unshared.Instance computation : all) {
      if (!computations.containsKey(computation.name())) {
        computations.put(computation.name(), next++);
      }
    }
  }

  /** Whether an instruction's id lacks its computation's, as in the protos of older XLA. */
  static boolean isFlat(long computation, long instruction) {
    return instruction >>> LOCAL_BITS != computation;
  }

  long of(String computation) {
    return requireNonNull(computations.get(computation), computation);
  }

  static long ofInstruction(long computation, int local) {
    return computation << LOCAL_BITS | local;
  }

  /** The part of each instruction's id that is not its computation's. */
  static int[] within(Computation computation) {
    int[] local = new int[computation.size()];
    var taken = HashSet.<Integer>newHashSet(local.length);
    int next = 0;
    for (int i = 0; i < local.length; i++) {
      local[i] = atHome(computation, i).map(kept -> (int) kept.message().getId()).orElse(-1);
      if (local[i] < 0 || local[i] > Integer.MAX_VALUE - local.length || !taken.add(local[i])) {
        local[i] = -1;
      }
      next = Math.max(next, local[i] + 1);
    }
    for (int i = 0; i < local.length; i++) {
      local[i] = local[i] < 0 ? next++ : local[i];
    }
    return local;
  }

  /**
   * What was kept of an instruction, if it is in the computation that it was read in, or a copy.
   */
  @SuppressWarnings("ReferenceEquality") // Two modules may hold equal computations.
  static Optional<Kept.OfInstruction> atHome(Computation computation, int index) {
    Origin home = computation.origin().orElse(null);
    return Kept.by(computation.instruction(index)).filter(kept -> kept.home() == home);
  }
}
