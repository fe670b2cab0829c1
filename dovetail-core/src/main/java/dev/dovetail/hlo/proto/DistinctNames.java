package dev.dovetail.hlo.proto;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.spelling.Unshared;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;

/**
 * Makes each instruction's name distinct within its module, as XLA wants. One that is repeated
 * gains a suffix such as {@code .copy12}, with the id of its computation.
 */
final class DistinctNames {
  private final Map<Computation, BitSet> repeated = new HashMap<>();
  private String mark = ".copy";

  /** Profiles and reports name what is in the outer computations, so those keep their names. */
  DistinctNames(List<Computation> calleesFirst) {
    var seen = new HashSet<String>();
    for (Computation computation : calleesFirst.reversed()) {
      for (int i = 0; i < computation.size(); i++) {
        String name = computation.instruction(i).name();
        if (!seen.add(name)) {
          repeated.computeIfAbsent(computation, _ -> new BitSet()).set(i);
        }
        while (name.contains(mark)) {
          mark += "_";
        }
      }
    }
  }

  String suffix(long computationId) {
    return mark + computationId;
  }

  boolean needsSuffix(Unshared.Instance instance, int index) {
    if (instance.isCopy()) {
      return true;
    }
    BitSet indices = repeated.get(instance.source());
    return indices != null && indices.get(index);
  }
}
