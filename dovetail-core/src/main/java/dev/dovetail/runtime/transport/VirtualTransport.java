package dev.dovetail.runtime.transport;

import dev.dovetail.collective.DeviceAssignment;
import dev.dovetail.plan.Plan;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** All devices in this process, each stream a virtual thread. */
public final class VirtualTransport implements Transport {
  @Override
  public OptionalInt deviceCount() {
    return OptionalInt.empty();
  }

  @Override
  public boolean isFirst() {
    return true;
  }

  @Override
  public List<Integer> localDevices(DeviceAssignment assignment) {
    return IntStream.range(0, assignment.grid().deviceCount()).boxed().toList();
  }

  @Override
  public ExecutorService newThreads() {
    return Executors.newVirtualThreadPerTaskExecutor();
  }

  @Override
  public Fabric open(
      Plan plan, DeviceAssignment assignment, Liveness liveness, BooleanSupplier provedSafe) {
    return new Rendezvous(liveness);
  }
}
