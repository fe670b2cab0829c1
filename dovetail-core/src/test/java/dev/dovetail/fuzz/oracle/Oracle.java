package dev.dovetail.fuzz.oracle;

import dev.dovetail.eval.ArrayValue;
import dev.dovetail.eval.Evaluator;
import dev.dovetail.eval.Value;
import dev.dovetail.hlo.HloModule;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * What can become of a module on given inputs, in any timing. It follows the rules in
 * docs/hangs.md, and uses nothing of {@code plan}, {@code check} or {@code runtime}. Values are
 * never updated in place, so its numbers are those that the module means.
 *
 * <p>Operations match by the order of their issue, so values and decisions do not depend on timing.
 * They are found first. Then {@link Interleavings} tries each order in which kernels can start.
 *
 * <p>It knows what the generator writes: partitions, listed groups, and exchanges of 32-bit rows.
 *
 * @param canFinish whether all devices reach the end in some interleaving
 * @param canHang whether they fail to in some
 * @param results each device's arrays, if it can finish
 */
public record Oracle(boolean canFinish, boolean canHang, List<List<ArrayValue>> results) {
  /** Runs a module on each device's arguments. */
  public static Oracle of(HloModule module, int collectiveStreams, List<List<Value>> arguments) {
    var job =
        new Job(
            module,
            new Evaluator(module),
            new StreamRules(module, collectiveStreams),
            new Meetings());
    List<Device> devices =
        IntStream.range(0, arguments.size())
            .mapToObj(id -> new Device(job, id, arguments.get(id)))
            .toList();
    boolean hasMoved = true;
    while (hasMoved) {
      hasMoved = false;
      for (Device device : devices) {
        hasMoved |= device.issueWhatItCan();
      }
    }
    if (!devices.stream().allMatch(Device::hasIssuedAll)) {
      return new Oracle(false, true, List.of());
    }
    Set<Boolean> endings =
        new Interleavings(devices.stream().map(Device::entries).toList()).endings();
    boolean canFinish = endings.contains(true);
    return new Oracle(
        canFinish,
        endings.contains(false),
        canFinish ? devices.stream().map(Device::results).toList() : List.of());
  }

  /** What all devices share. */
  record Job(HloModule module, Evaluator evaluator, StreamRules streams, Meetings meetings) {}
}
