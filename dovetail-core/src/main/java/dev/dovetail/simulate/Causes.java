package dev.dovetail.simulate;

import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Thunk;
import dev.dovetail.result.Cause;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Says why the compute stream waits for each collective. Queues and late peers are read from the
 * timeline. The order is to blame only where a search has found a better one.
 */
public final class Causes {
  /** A time this close to the best has no better order worth having. */
  public static final double AT_BOUND = 1.005;

  /** A collective that would lose less than this share of its wait is not helped. */
  private static final double LEAST_RELIEF = 0.1;

  /** A block whose collectives expose less than this share of the step is not searched. */
  private static final double NEGLIGIBLE = 1e-4;

  /** Past so many exposed collectives in a block, the rest get the plainest cause. */
  private static final int MAX_RELATED = 2048;

  private final Plan plan;
  private final Timeline timeline;
  private final Relief withinMemory;
  private final Set<ThunkRef> helpedWithMoreMemory;
  private final boolean blamesOrder;
  private final BitSet repeated = new BitSet();

  /** The collectives that other orders hide better, and what the step gains by those. */
  private record Relief(Set<ThunkRef> helped, double savedMicros) {}

  private Causes(Plan plan, Timeline timeline, double boundMicros, Prospects prospects) {
    this.plan = plan;
    this.timeline = timeline;
    blamesOrder = prospects.blamesOrder();
    List<Block> open =
        plan.blocks().stream()
            .filter(block ->
                exposed(block).stream().mapToDouble(site -> timeline.wait(site).micros()).sum()
                    > NEGLIGIBLE * timeline.stepMicros())
            .toList();
    Map<Block, Prospects.Found> found =
        open.isEmpty() || timeline.stepMicros() <= AT_BOUND * boundMicros
            ? Map.of()
            : prospects.find(open);
    withinMemory = relief(found, Prospects.Found::withinMemory);
    helpedWithMoreMemory = relief(found, Prospects.Found::withMoreMemory).helped;
    ThunkRef.all(plan)
        .forEach(site -> {
          if (site.thunk() instanceof Thunk.Loop loop && loop.tripCount().orElse(2) > 1) {
            repeated.set(loop.body().index());
          }
        });
  }

  /** The cause of each exposed collective. */
  static Map<ThunkRef, Cause> of(
      Plan plan, Timeline timeline, double boundMicros, Prospects prospects) {
    var judge = new Causes(plan, timeline, boundMicros, prospects);
    var causes = new HashMap<ThunkRef, Cause>();
    plan.blocks().forEach(block -> judge.explain(block, causes));
    return causes;
  }

  static double savedByOrderMicros(Plan plan, Timeline timeline, Prospects prospects) {
    return new Causes(plan, timeline, 0, prospects).withinMemory.savedMicros;
  }

  /** No collective counts as helped unless the step gains noticeably. */
  private Relief relief(
      Map<Block, Prospects.Found> byBlock, Function<Prospects.Found, Optional<int[]>> which) {
    BlockTimes blocks = timeline.blocks();
    var helped = new HashSet<ThunkRef>();
    double savedMicros = 0;
    for (var entry : byBlock.entrySet()) {
      Block block = entry.getKey();
      List<ThunkRef> exposed = exposed(block);
      Optional<DeviceTime> found =
          which.apply(entry.getValue()).map(order -> blocks.simulateProspect(block, order));
      if (found.isPresent() && found.get().micros() < blocks.micros(block)) {
        savedMicros +=
            timeline.executions(exposed.getFirst()) * (blocks.micros(block) - found.get().micros());
        exposed.stream()
            .filter(site ->
                found.get().waits().getOrDefault(site, Wait.NONE).micros()
                    < (1 - LEAST_RELIEF) * blocks.wait(site).micros())
            .forEach(helped::add);
      }
    }
    return new Relief(
        timeline.stepMicros() > AT_BOUND * (timeline.stepMicros() - savedMicros)
            ? helped
            : Set.of(),
        savedMicros);
  }

  private void explain(Block block, Map<ThunkRef, Cause> causes) {
    var unexplained = new ArrayList<ThunkRef>();
    for (ThunkRef site : exposed(block)) {
      Optional<Cause> evident = evident(site);
      causes.put(site, evident.orElse(Cause.NOTHING_INDEPENDENT));
      if (evident.isEmpty()
          && unexplained.size() < MAX_RELATED
          && (repeated.get(block.index()) || staysPlain(site.thunk()))) {
        unexplained.add(site);
      }
    }
    List<Relatives> relatives =
        Relatives.of(
            block,
            timeline.blocks().thunkMicros(block),
            unexplained.stream().mapToInt(ThunkRef::id).toArray());
    for (int i = 0; i < relatives.size(); i++) {
      ThunkRef site = unexplained.get(i);
      if (staysPlain(site.thunk())
          && relatives.get(i).independentMicros()
              >= LEAST_RELIEF * timeline.blocks().micros(site)) {
        causes.put(site, Cause.SYNCHRONOUS);
      } else if (repeated.get(block.index()) && relatives.get(i).isAtAnEnd()) {
        causes.put(site, Cause.LOOP_BOUNDARY);
      }
    }
  }

  private Optional<Cause> evident(ThunkRef site) {
    Wait wait = timeline.wait(site);
    if (wait.peerMicros() > wait.micros() / 2) {
      return Optional.of(Cause.PEER);
    }
    if (wait.queuedMicros() > wait.micros() / 2) {
      return Optional.of(Cause.QUEUED);
    }
    if (withinMemory.helped.contains(site) && !staysPlain(site.thunk())) {
      return !blamesOrder
          ? Optional.empty()
          : Optional.of(
              site.thunk() instanceof Thunk.Start start && start.isSync()
                  ? Cause.SYNCHRONOUS
                  : Cause.ORDER);
    }
    return helpedWithMoreMemory.contains(site) ? Optional.of(Cause.MEMORY) : Optional.empty();
  }

  /** The block's collectives that the compute stream waits for, the longest wait first. */
  private List<ThunkRef> exposed(Block block) {
    return IntStream.range(0, block.size())
        .filter(id -> !block.thunk(id).communications().isEmpty())
        .mapToObj(id -> new ThunkRef(block, id))
        .filter(site -> timeline.wait(site).micros() > 0)
        .sorted(Comparator.comparingDouble(site -> -timeline.wait(site).micros()))
        .toList();
  }

  private boolean staysPlain(Thunk thunk) {
    return thunk instanceof Thunk.Collective && !plan.maySplit(thunk);
  }
}
