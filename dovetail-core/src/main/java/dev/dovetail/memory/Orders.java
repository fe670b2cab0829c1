package dev.dovetail.memory;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.util.Permutations;
import java.util.Arrays;
import java.util.Map;

/** An order of instruction ids for each computation. One that is not named keeps its own. */
public final class Orders {
  public static final Orders AS_WRITTEN = new Orders(Map.of());

  private final Map<String, int[]> byName;

  public Orders(Map<String, int[]> byName) {
    this.byName = Map.copyOf(byName);
  }

  /** Not to be changed. */
  public int[] of(Computation computation) {
    int[] order = byName.get(computation.name());
    return order == null ? Permutations.identity(computation.size()) : order;
  }

  boolean changes(Computation computation) {
    return !Arrays.equals(of(computation), Permutations.identity(computation.size()));
  }

  public HloModule applyTo(HloModule module) {
    return module.withComputations(
        module.computations().stream()
            .map(c -> byName.containsKey(c.name()) ? c.reordered(of(c)) : c)
            .toList());
  }
}
