package dev.dovetail.runtime.transport;

import dev.dovetail.collective.DeviceAssignment;
import dev.dovetail.plan.Plan;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.ExecutorService;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Where devices run, and how they reach each other. Devices are named by flattened id. */
public interface Transport extends AutoCloseable {
  /** The number of devices that it has; empty if it can play any number. */
  OptionalInt deviceCount();

  /** Whether this process is the one that reports and writes results. */
  boolean isFirst();

  /** The devices that this process plays. */
  List<Integer> localDevices(DeviceAssignment assignment);

  /** Threads for devices and their streams. */
  ExecutorService newThreads();

  /**
   * The meeting places of one run, which no other run shares.
   *
   * @param provedSafe whether operations are known to match, so that they need not be compared
   */
  Fabric open(
      Plan plan, DeviceAssignment assignment, Liveness liveness, BooleanSupplier provedSafe);

  /** Does a step in every process, and ends them all if it fails in one. */
  default <T> T together(Supplier<T> step) {
    return step.get();
  }

  @Override
  default void close() {}
}
