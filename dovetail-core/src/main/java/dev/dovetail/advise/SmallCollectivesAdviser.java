package dev.dovetail.advise;

import dev.dovetail.explain.ArrayFlow;
import dev.dovetail.explain.CollectiveGroups;
import dev.dovetail.explain.Kernel;
import dev.dovetail.explain.Ledger;
import dev.dovetail.explain.Phase;
import dev.dovetail.hlo.ArrayShape;
import dev.dovetail.hlo.ElementType;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.OpNames;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Thunk;
import dev.dovetail.result.Advice;
import dev.dovetail.result.Bound;
import dev.dovetail.simulate.ThunkRef;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds many collectives whose time is mostly latency, and the way to have fewer. */
final class SmallCollectivesAdviser implements Adviser {
  /** Fewer in a step are not worth a change to the program. */
  private static final int MANY = 8;

  /**
   * Arrays are worth replicating only while their copies take less than this share of the free
   * pool.
   */
  private static final double SHARE_OF_FREE_POOL = 0.25;

  /** To replicate a larger weight costs too much in summing its gradient, and in its optimizer. */
  private static final long LARGEST_TRAINED_BYTES = 1 << 20;

  @Override
  public Stream<Advice> advise(Ledger ledger) {
    List<ThunkRef> small = ledger.collectives().filter(site -> isSmall(ledger, site)).toList();
    if (!Sites.matters(ledger, Sites.micros(ledger, small))) {
      return Stream.empty();
    }
    var search = new Search(ledger, small);
    // Each collective is told once, with the least change that is rid of it.
    return Stream.of(
            search.beforeLoops(), search.afterLoops(), search.sideBySide(), search.chained())
        .flatMap(Optional::stream);
  }

  private static boolean isSmall(Ledger ledger, ThunkRef site) {
    return site.thunk().communications().size() == 1
        && site.thunk().callees().isEmpty()
        && !communication(site).isSendOrReceive()
        && CollectiveGroups.bound(ledger, communication(site)) == Bound.LATENCY;
  }

  private static Communication communication(ThunkRef site) {
    return site.thunk().communications().getFirst();
  }

  /** Collectives at one depth of a block do not wait for each other. */
  private record Batch(Block block, int depth, Opcode opcode, Peers peers, ElementType type) {}

  private static final class Search {
    private final Ledger ledger;
    private final ArrayFlow flow;
    private final Lineage lineage;
    private final Set<ThunkRef> untold;
    private final long freeBytes;

    Search(Ledger ledger, List<ThunkRef> small) {
      this.ledger = ledger;
      flow = ledger.flow();
      lineage = new Lineage(ledger);
      untold = new LinkedHashSet<>(small);
      freeBytes =
          (long) (SHARE_OF_FREE_POOL * (double) (ledger.poolBytes() - ledger.memory().peakBytes()));
    }

    /** A loop gathers small arguments, or a layer's part of them, that it does not change. */
    Optional<Advice> beforeLoops() {
      var gathers = new ArrayList<ThunkRef>();
      var copies = new LinkedHashMap<Integer, Long>();
      for (ThunkRef site : untold) {
        if (communication(site).opcode() == Opcode.ALL_GATHER
            && lineage.trips(site.block()) > 1
            && !isWrittenByHand(site)) {
          int[] arguments = Arrays.stream(flow.operands(site)).map(this::argumentBehind).toArray();
          boolean isCheap =
              !ledger.places().takesGradient()
                  || Arrays.stream(flow.results(site))
                      .allMatch(array -> lineage.bytes(array) <= LARGEST_TRAINED_BYTES);
          if (isCheap && Arrays.stream(arguments).allMatch(lineage::isArgument)) {
            gathers.add(site);
            Arrays.stream(arguments)
                .forEach(array ->
                    copies.put(
                        array, lineage.bytes(array) * (communication(site).groupSize() - 1)));
          }
        }
      }
      long bytes = copies.values().stream().mapToLong(Long::longValue).sum();
      String names =
          Units.some(lineage.argumentNames(copies.keySet().stream().mapToInt(Integer::intValue)));
      return bytes > freeBytes
          ? Optional.empty()
          : advice(
              gathers,
              "A loop gathers small arrays of " + names + " in every iteration.",
              "Leave arrays as small as "
                  + gathers.stream()
                      .map(site -> flow.shape(flow.results(site)[0]))
                      .max(Comparator.comparingLong(ArrayShape::byteSize))
                      .map(shape -> shape.withoutLayout().toString())
                      .orElse("")
                  + " unsharded: give them PartitionSpec().",
              Sites.without(ledger, gathers),
              -bytes);
    }

    /** Goes back through slices and conversions, and out of the loops that leave an array alone. */
    private int argumentBehind(int array) {
      int at = array;
      while (true) {
        int[] inputs =
            Arrays.stream(flow.inputs(at)).filter(input -> lineage.elements(input) > 1).toArray();
        if (!lineage.isInvariant(at)
            && (inputs.length != 1 || !Sites.isLocalWork(ledger, flow.maker(at)))) {
          return at;
        }
        at = lineage.isInvariant(at) ? flow.inputs(at)[0] : inputs[0];
      }
    }

    /**
     * A loop only collects a collective's results. In a backward pass, that is not the user's loop.
     */
    Optional<Advice> afterLoops() {
      var change = new WhatIf(ledger);
      var collected = new ArrayList<ThunkRef>();
      var needed = new HashMap<Block, BitSet>();
      for (ThunkRef site : untold) {
        long trips = lineage.trips(site.block());
        if (trips > 1
            && !communication(site).isPairwise()
            && ledger.places().phase(site) != Phase.BACKWARD
            && Arrays.stream(flow.results(site))
                .noneMatch(needed.computeIfAbsent(site.block(), this::neededWithin)::get)) {
          collected.add(site);
          change.takes(
              site,
              ledger.links().micros(communication(site), communication(site).bytes() * trips)
                  / (double) trips);
        }
      }
      return advice(
          collected,
          "A loop communicates in every iteration, for results that only the code after it needs.",
          "Return each device's own values from the loop, as the scan's outputs, and reduce or"
              + " gather them once after it.",
          change,
          0);
    }

    /**
     * The arrays of a loop's body that its products, its collectives or its condition depend on.
     */
    private BitSet neededWithin(Block body) {
      IntStream read =
          IntStream.range(0, body.size())
              .mapToObj(id -> new ThunkRef(body, id))
              .filter(site ->
                  !site.thunk().communications().isEmpty()
                      || !site.thunk().callees().isEmpty()
                      || Sites.kind(ledger, site).isProduct())
              .flatMapToInt(site -> Arrays.stream(flow.operands(site)));
      Block condition = ((Thunk.Loop) lineage.loopOf(body).orElseThrow().thunk()).condition();
      return flow.before(
          IntStream.concat(read, Arrays.stream(flow.root(condition))),
          array ->
              flow.maker(array).block().equals(body)
                  || flow.maker(array).block().equals(condition));
    }

    /** The user's own collectives, one for each array. Those that XLA added, it also combines. */
    Optional<Advice> sideBySide() {
      var depths = new HashMap<Block, int[]>();
      var batches = new LinkedHashMap<Batch, List<ThunkRef>>();
      for (ThunkRef site : untold) {
        if (isWrittenByHand(site)) {
          Communication one = communication(site);
          batches
              .computeIfAbsent(
                  new Batch(
                      site.block(),
                      depths.computeIfAbsent(site.block(), Search::depths)[site.id()],
                      one.opcode(),
                      one.peers(),
                      flow.shape(flow.operands(site)[0]).type()),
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
      return advice(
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
                  && along.getValue().stream().anyMatch(untold::contains)
                  && along.getValue().stream().noneMatch(Search::isWrittenByHand))
          .max(
              Comparator.comparingDouble(along ->
                  Sites.micros(
                      ledger, along.getValue().stream().filter(untold::contains).toList())))
          .flatMap(along -> unsplit(along.getKey(), along.getValue()));
    }

    private Optional<Advice> unsplit(long axes, List<ThunkRef> collectives) {
      int devices = ledger.axes().size(axes);
      long bytes = ledger.memory().peakBytes() * (devices - 1);
      List<ThunkRef> small = collectives.stream().filter(untold::contains).toList();
      double moreMicros =
          (devices - 1) * ledger.kernels().stream().mapToDouble(Kernel::floorMicros).sum();
      if (bytes > freeBytes || moreMicros > Sites.micros(ledger, small)) {
        return Optional.empty();
      }
      WhatIf change = Sites.without(ledger, collectives);
      ledger
          .kernels()
          .forEach(kernel ->
              change.takes(
                  kernel.site(),
                  kernel.aloneMicros() + (devices - 1) * kernel.demand().floorMicros()));
      return advice(
          small,
          "The work is split over "
              + devices
              + " devices, which wait for each other longer than they compute.",
          "Do not shard along this mesh axis ("
              + ledger.axes().describe(axes)
              + "): leave it out of the arrays' PartitionSpecs, or run on fewer devices.",
          change,
          0);
    }

    private static boolean isWrittenByHand(ThunkRef site) {
      return Stream.of(site.thunk().instruction(), communication(site).operation())
          .map(OpNames::of)
          .anyMatch(name -> name.contains("shard_map") || name.contains("pmap"));
    }

    private Optional<Advice> advice(
        List<ThunkRef> sites, String cause, String action, WhatIf change, long savedBytes) {
      long executions = Sites.executions(ledger, sites);
      double micros = Sites.micros(ledger, sites);
      if (executions < MANY || !Sites.matters(ledger, micros)) {
        return Optional.empty();
      }
      sites.forEach(untold::remove);
      return Optional.of(
          new Advice(
              Advice.Kind.SMALL_COLLECTIVES,
              "%s That is %s of up to %s, which take %s, most of it latency."
                  .formatted(
                      cause,
                      Units.count(executions, "collective"),
                      Units.bytes(
                          sites.stream()
                              .mapToLong(site -> communication(site).bytes())
                              .max()
                              .orElseThrow()),
                      Units.time(micros)),
              action,
              Sites.costliestLine(ledger, sites),
              change.savedMicros(),
              savedBytes));
    }
  }
}
