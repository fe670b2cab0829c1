package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Hands out names that no instruction or computation of a module has. */
public final class NameSupply {
  private final Set<String> taken;
  private final Map<String, Integer> lastSuffix = new HashMap<>();

  public NameSupply() {
    this(0);
  }

  private NameSupply(int expectedNames) {
    taken = HashSet.newHashSet(expectedNames);
  }

  public static NameSupply of(HloModule module) {
    var names =
        new NameSupply(
            module.computations().stream().mapToInt(computation -> 1 + computation.size()).sum());
    for (Computation computation : module.computations()) {
      names.taken.add(computation.name());
      computation.instructions().forEach(instruction -> names.taken.add(instruction.name()));
    }
    return names;
  }

  /** The stem itself if it is free, else the stem with a number. */
  public String fresh(String stem) {
    String name = stem;
    while (!taken.add(name)) {
      name = stem + "." + lastSuffix.merge(stem, 1, Integer::sum);
    }
    return name;
  }
}
