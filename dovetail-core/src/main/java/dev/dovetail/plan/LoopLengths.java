package dev.dovetail.plan;

import dev.dovetail.analysis.Loop;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Opcode;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Which loops are short enough for a proof to follow trip by trip. It takes the others as one
 * iteration on symbols, and still follows the short loops within that.
 */
public final class LoopLengths {
  public static final long MAX_TRIPS = 1 << 12;

  /** Over all trips, with those of fusions and inner loops. A million take a second or two. */
  private static final long MAX_INSTRUCTIONS = 4_000_000;

  private final HloModule module;
  private final Map<Computation, Double> instructions = new HashMap<>();

  public LoopLengths(HloModule module) {
    this.module = module;
  }

  /** The names of the loops that are too long to follow. */
  public Set<String> longLoops() {
    var names = new HashSet<String>();
    for (Computation computation : module.computations()) {
      for (int id = 0; id < computation.size(); id++) {
        if (computation.instruction(id).opcode() == Opcode.WHILE
            && !isWithin(Loop.of(module, computation, id), MAX_INSTRUCTIONS)) {
          names.add(computation.instruction(id).name());
        }
      }
    }
    return Set.copyOf(names);
  }

  /** Whether a loop is short, and was so too before earlier rewrites took a little out of it. */
  public boolean isSurelyShort(Loop loop) {
    return isWithin(loop, MAX_INSTRUCTIONS * 3 / 4);
  }

  private boolean isWithin(Loop loop, long most) {
    long trips = trips(loop);
    return trips <= 1 || (trips <= MAX_TRIPS && (double) trips * perTrip(loop) <= (double) most);
  }

  private static long trips(Loop loop) {
    return loop.tripCount().orElse(1);
  }

  private double perTrip(Loop loop) {
    return instructions(loop.condition()) + instructions(loop.body());
  }

  private double instructions(Computation computation) {
    Double known = instructions.get(computation);
    if (known == null) {
      double count = computation.size();
      for (int id = 0; id < computation.size(); id++) {
        if (computation.instruction(id).opcode() == Opcode.WHILE) {
          var loop = Loop.of(module, computation, id);
          count += perTrip(loop) * (double) (isWithin(loop, MAX_INSTRUCTIONS) ? trips(loop) : 1);
        } else {
          for (Computation callee : module.callees(computation.instruction(id))) {
            count += instructions(callee);
          }
        }
      }
      known = count;
      instructions.put(computation, known);
    }
    return known;
  }
}
