package dev.dovetail.runtime.transport;

import dev.dovetail.eval.ArrayValue;
import dev.dovetail.plan.follow.Task;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** The devices' connections during one run. */
public interface Fabric {
  /** Gives an operation its place in the order. A device calls this as it issues the operation. */
  Appointment post(Task task);

  /** Lines a device up with the others, and gives the time from which its run counts. */
  default long begin(long spawnedNanos) {
    return spawnedNanos;
  }

  /** Looks at the meetings while no device changes them. */
  default <T> T whileStill(Supplier<T> look) {
    return look.get();
  }

  /** Hands in a device's results, and returns those that this process is to keep, by device. */
  Map<Integer, List<ArrayValue>> finish(int device, List<ArrayValue> results);

  /** Says that the run was stopped with devices still waiting: by a failure, or else by a hang. */
  default void abandon(boolean failed) {}
}
