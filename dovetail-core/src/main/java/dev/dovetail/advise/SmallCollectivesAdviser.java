package dev.dovetail.advise;

import static dev.dovetail.advise.SmallCollectives.communication;

import dev.dovetail.explain.Kernel;
import dev.dovetail.explain.Ledger;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Peers;
import dev.dovetail.result.Advice;
import dev.dovetail.simulate.ThunkRef;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds many collectives whose time is mostly latency, and the way to have fewer. */
final class SmallCollectivesAdviser implements Adviser {
  @Override
  public Stream<Advice> advise(Ledger ledger) {
    var small = new SmallCollectives(ledger);
    if (!Sites.matters(ledger, Sites.micros(ledger, small.untold()))) {
      return Stream.empty();
    }
    var looped = new LoopedCollectives(ledger, small);
    var search = new Search(ledger, small);
    // Each collective is told once, with the least change that is rid of it.
    return Stream.of(
            looped.beforeLoops(), looped.afterLoops(), search.sideBySide(), search.chained())
        .flatMap(Optional::stream);
  }

  /** Collectives at one depth of a block do not wait for each other. */
  private record Batch(Block block, int depth, Opcode opcode, Peers peers, ElementType type) {}

  private record Search(Ledger ledger, SmallCollectives small) {
    /** The user's own collectives, one for each array. Those that XLA added, it also combines. */
    Optional<Advice> sideBySide() {
      var depths = new HashMap<Block, int[]>();
      var batches = new LinkedHashMap<Batch, List<ThunkRef>>();
      for (ThunkRef site : small.untold()) {
        if (Sites.isByHand(ledger, site)) {
          Communication one = communication(site);
          batches
              .computeIfAbsent(
                  new Batch(
                      site.block(),
                      depths.computeIfAbsent(site.block(), Search::depths)[site.id()],
                      one.opcode(),
                      one.peers(),
                      ledger.flow().shape(ledger.flow().operands(site)[0]).type()),
                  _ -> new ArrayList<>())
              .add(site);
        }
      }
      batches.values().removeIf(batch -> batch.size() == 1);
      List<ThunkRef> all = batches.values().stream().flatMap(List::stream).toList();
      WhatIf change = Sites.without(ledger, all);
      double launchMicros = ledger.cluster().number("gpu.launch_us");
      // Taking the result apart again launches a kernel for each array.
      batches
          .values()
          .forEach(batch ->
              change.takes(
                  batch.getLast(),
                  batch.size() * launchMicros
                      + ledger
                          .links()
                          .micros(
                              communication(batch.getLast()),
                              batch.stream()
                                  .mapToLong(site -> communication(site).bytes())
                                  .sum())));
      return small.advice(
          all,
          "Arrays that are ready together each have a collective of their own.",
          "Join them with jnp.stack or jnp.concatenate, call the collective once, and split its"
              + " result.",
          change,
          0);
    }

    /** For each instruction, the most collectives on a path to it. */
    private static int[] depths(Block block) {
      int[] depths = new int[block.size()];
      for (int id = 0; id < depths.length; id++) {
        depths[id] =
            Arrays.stream(block.computation().operandIds(id))
                    .map(operand -> depths[operand])
                    .max()
                    .orElse(0)
                + (Block.reach(block.thunk(id)).isEmpty() ? 0 : 1);
      }
      return depths;
    }

    /** The work between collectives is so little that each device had better do it all. */
    Optional<Advice> chained() {
      Map<Long, List<ThunkRef>> byAxes =
          ledger
              .collectives()
              .collect(
                  Collectors.groupingBy(
                      site -> ledger.axes().of(communication(site).peers()),
                      LinkedHashMap::new,
                      Collectors.toList()));
      return byAxes.entrySet().stream()
          .filter(along ->
              along.getKey() != 0
                  && along.getValue().stream().anyMatch(small.untold()::contains)
                  && along.getValue().stream().noneMatch(site -> Sites.isByHand(ledger, site)))
          .max(
              Comparator.comparingDouble(along ->
                  Sites.micros(
                      ledger, along.getValue().stream().filter(small.untold()::contains).toList())))
          .flatMap(along -> unsplit(along.getKey(), along.getValue()));
    }

    private Optional<Advice> unsplit(long axes, List<ThunkRef> collectives) {
      int devices = ledger.axes().size(axes);
      long bytes = ledger.memory().peakBytes() * (devices - 1);
      List<ThunkRef> chain = collectives.stream().filter(small.untold()::contains).toList();
      double moreMicros =
          (devices - 1) * ledger.kernels().stream().mapToDouble(Kernel::floorMicros).sum();
      if (bytes > small.freeBytes() || moreMicros > Sites.micros(ledger, chain)) {
        return Optional.empty();
      }
      WhatIf change = Sites.without(ledger, collectives);
      ledger
          .kernels()
          .forEach(kernel ->
              change.takes(
                  kernel.site(),
                  kernel.aloneMicros() + (devices - 1) * kernel.demand().floorMicros()));
      return small.advice(
          chain,
          "The work is split over "
              + devices
              + " devices, which wait for each other longer than they compute.",
          "Do not shard along this mesh axis ("
              + ledger.axes().describe(axes)
              + "): leave it out of the arrays' PartitionSpecs, or run on fewer devices.",
          change,
          0);
    }
  }
}
