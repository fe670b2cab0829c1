package dev.dovetail.gate;

import dev.dovetail.collective.DeviceAssignment;
import dev.dovetail.eval.ArrayValue;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.plan.Plan;
import dev.dovetail.runtime.Arguments;
import dev.dovetail.runtime.Executable;
import dev.dovetail.runtime.Outcome;
import dev.dovetail.runtime.Session;
import dev.dovetail.runtime.transport.VirtualTransport;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Runs modules for four devices on random arguments, to hold the gate's proofs to. */
public final class Numbers {
  private Numbers() {}

  /** The results of each device. */
  public static List<ArrayValue> of(HloModule module) {
    Plan plan = Judging.plan(module);
    var session =
        new Session(
            new Executable(plan, plan.grid().deviceCount()),
            new VirtualTransport(),
            DeviceAssignment.identity(plan.grid()));
    var finished = (Outcome.Finished) session.run(Arguments.random(plan, 1), Optional.empty());
    return finished.results().stream().flatMap(List::stream).toList();
  }

  public static boolean haveSameBits(List<ArrayValue> some, List<ArrayValue> others) {
    return IntStream.range(0, some.size())
        .allMatch(i -> some.get(i).data().mismatch(others.get(i).data()) < 0);
  }

  /** The greatest difference between two elements at the same place. */
  static double distance(List<ArrayValue> some, List<ArrayValue> others) {
    double distance = 0;
    for (int i = 0; i < some.size(); i++) {
      for (long at = 0; at < some.get(i).shape().elementCount(); at++) {
        distance =
            Math.max(distance, Math.abs(some.get(i).doubleAt(at) - others.get(i).doubleAt(at)));
      }
    }
    return distance;
  }
}
