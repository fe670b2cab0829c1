package dev.dovetail.gate;

import static java.util.Objects.requireNonNull;

import dev.dovetail.plan.Block;
import dev.dovetail.plan.StreamResource;
import dev.dovetail.plan.Streams;
import dev.dovetail.plan.Synchronization;
import dev.dovetail.plan.Thunk;
import dev.dovetail.util.Permutations;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** The rules for work in flight: its limits, overlapping ranks, and no overtaking. */
public final class Flights {
  private Flights() {}

  /** What a thunk must not do while other work is in flight. */
  public enum Rule {
    OVERTAKING("would overtake by communicating on the compute stream"),
    LIMIT("passes its stream's in-flight limit"),
    OVERLAPPING_RANKS("starts on overlapping ranks");

    private final String text;

    Rule(String text) {
      this.text = text;
    }
  }

  /** One thunk that begins while another, with this done, is in flight. */
  public record Breach(int id, int doneId, Rule rule) {
    public String describe(Block block) {
      return block.thunk(id).instruction()
          + " "
          + rule.text
          + " before "
          + block.thunk(doneId).instruction();
    }
  }

  /** The first breach in an order of a block that a test accepts. It sees none after that one. */
  public static Optional<Breach> find(
      Block block, int[] order, Streams streams, int maxInFlight, Predicate<Breach> counts) {
    BitSet synchronous = Synchronization.turning(block, order);
    var inFlight = new LinkedHashMap<Integer, Thunk.Start>();
    var totals = new EnumMap<StreamResource, Integer>(StreamResource.class);
    var found = new ArrayList<Breach>();
    for (int id : order) {
      Thunk thunk = block.thunk(id);
      if (thunk.bypassesQueue() || synchronous.get(id)) {
        inFlight.forEach((other, start) -> {
          if (start.resource().communicates() && !start.isSync() && !synchronous.get(other)) {
            found.add(new Breach(id, start.doneId(), Rule.OVERTAKING));
          }
        });
      }
      if (thunk instanceof Thunk.Start start && start.doneId() >= 0) {
        if (totals.merge(start.resource(), 1, Integer::sum)
            > start.resource().inFlightLimit(maxInFlight)) {
          inFlight.values().stream()
              .filter(other -> other.resource() == start.resource())
              .forEach(other -> found.add(new Breach(id, other.doneId(), Rule.LIMIT)));
        }
        if (!streams.isOneQueue()) {
          inFlight.values().stream()
              .filter(other -> streams.mayDeadlock(start, other))
              .forEach(other -> found.add(new Breach(id, other.doneId(), Rule.OVERLAPPING_RANKS)));
        }
        inFlight.put(id, start);
      } else if (thunk instanceof Thunk.Done done && done.startId() >= 0) {
        totals.merge(requireNonNull(inFlight.remove(done.startId())).resource(), -1, Integer::sum);
      }
      for (Breach breach : found) {
        if (counts.test(breach)) {
          return Optional.of(breach);
        }
      }
      found.clear();
    }
    return Optional.empty();
  }

  /** Every breach in a block as it is written. */
  public static List<Breach> all(Block block, Streams streams, int maxInFlight) {
    var all = new ArrayList<Breach>();
    var _ =
        find(
            block,
            Permutations.identity(block.size()),
            streams,
            maxInFlight,
            breach -> !all.add(breach));
    return all;
  }
}
