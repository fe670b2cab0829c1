package dev.dovetail.schedule.checker;

import static java.util.Objects.requireNonNull;

import dev.dovetail.plan.Block;
import dev.dovetail.plan.FixedOrder;
import dev.dovetail.plan.Step;
import dev.dovetail.plan.StreamResource;
import dev.dovetail.plan.Streams;
import dev.dovetail.plan.Synchronization;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * The rules for work in flight: its limits, overlapping ranks, and no overtaking. Where control
 * edges or side effects hold a done in place, a breach that the module already has may stay.
 */
final class StreamCheck {
  private final Block block;
  private final FixedOrder.Role[] roles;
  private final Streams streams;
  private final int maxInFlight;
  private final Set<Breach> inherited;

  /** One step that begins while another, with this done, is in flight. */
  private record Breach(int id, int doneId, String rule) {}

  StreamCheck(Block block, FixedOrder.Role[] roles, Streams streams, int maxInFlight) {
    this.block = block;
    this.roles = roles;
    this.streams = streams;
    this.maxInFlight = maxInFlight;
    boolean anyHeld = IntStream.range(0, block.size()).anyMatch(this::isHeldDone);
    inherited =
        anyHeld
            ? breaches(
                IntStream.range(0, block.size()).toArray(),
                breach -> isHeldDone(breach.doneId),
                Integer.MAX_VALUE)
            : Set.of();
  }

  Optional<String> fault(int[] order) {
    return breaches(order, breach -> !inherited.contains(breach), 1).stream()
        .findFirst()
        .map(breach ->
            block.step(breach.id).instruction()
                + " "
                + breach.rule
                + " before "
                + block.step(breach.doneId).instruction());
  }

  private boolean isHeldDone(int id) {
    return block.step(id) instanceof Step.Done
        && (roles[id] != FixedOrder.Role.UNTIED
            || block.computation().predecessorIds(id).length > 1);
  }

  private Set<Breach> breaches(int[] order, Predicate<Breach> wanted, int enough) {
    BitSet synchronous = Synchronization.turning(block, order);
    var breaches = new LinkedHashSet<Breach>();
    Consumer<Breach> report = breach -> Optional.of(breach).filter(wanted).ifPresent(breaches::add);
    var inFlight = new LinkedHashMap<Integer, Step.Start>();
    var counts = new EnumMap<StreamResource, Integer>(StreamResource.class);
    for (int place = 0; place < order.length && breaches.size() < enough; place++) {
      int id = order[place];
      Step step = block.step(id);
      if (step.bypassesQueue() || synchronous.get(id)) {
        inFlight.forEach((other, start) -> {
          if (start.resource().communicates() && !start.isSync() && !synchronous.get(other)) {
            report.accept(
                new Breach(
                    id, start.doneId(), "would overtake by communicating on the compute stream"));
          }
        });
      }
      if (step instanceof Step.Start start && start.doneId() >= 0) {
        if (counts.merge(start.resource(), 1, Integer::sum)
            > start.resource().inFlightLimit(maxInFlight)) {
          inFlight.values().stream()
              .filter(other -> other.resource() == start.resource())
              .forEach(other ->
                  report.accept(
                      new Breach(id, other.doneId(), "passes its stream's in-flight limit")));
        }
        if (!streams.isOneQueue()) {
          inFlight.values().stream()
              .filter(other -> streams.mayDeadlock(start, other))
              .forEach(other ->
                  report.accept(new Breach(id, other.doneId(), "starts on overlapping ranks")));
        }
        inFlight.put(id, start);
      } else if (step instanceof Step.Done done && done.startId() >= 0) {
        counts.merge(requireNonNull(inFlight.remove(done.startId())).resource(), -1, Integer::sum);
      }
    }
    return breaches;
  }
}
