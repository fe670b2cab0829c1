package dev.dovetail.simulate;

import dev.dovetail.memory.Dataflow;
import dev.dovetail.memory.Frame;
import dev.dovetail.memory.MemoryModel;
import dev.dovetail.memory.Orders;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Plan;
import dev.dovetail.plan.Step;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Runs each block again wherever it is called, and notes what happens when. */
final class LaneLayout {
  /** Calls can multiply a small module. Past this many steps, each further one is a single bar. */
  private static final int MAX_STEPS = 500_000;

  private final Plan plan;
  private final Prices prices;
  private final Timeline timeline;
  private final Dataflow flow;
  private final long[] liveBytes;
  private long stepsLaidOut;

  LaneLayout(Plan plan, Prices prices, MemoryModel memory) {
    this.plan = plan;
    this.prices = prices;
    timeline = new Timeline(plan, prices, Orders.AS_WRITTEN);
    flow = memory.flow();
    liveBytes = memory.liveBytesByNode(Orders.AS_WRITTEN);
  }

  Stretch step() {
    return stretch(List.of(plan.entry()), List.of(flow.frames().getFirst()));
  }

  /** Some blocks, one after another. */
  private Stretch stretch(List<Block> blocks, List<Frame> frames) {
    var draft = new Draft();
    double micros = 0;
    for (int i = 0; i < blocks.size(); i++) {
      layOut(blocks.get(i), frames.get(i), micros, draft);
      micros += timeline.micros(blocks.get(i));
    }
    return new Stretch(micros, draft.spans, draft.levels);
  }

  private void layOut(Block block, Frame frame, double offsetMicros, Draft draft) {
    stepsLaidOut += block.size();
    double[] micros = timeline.stepMicros(block);
    var run = new Recording(block, micros, offsetMicros);
    for (int id = 0; id < block.size(); id++) {
      var site = new Span.Site(block, id);
      Passage passage = run.passages.get(id);
      draft.level(passage.reachedMicros(), liveBytes[frame.node(id)]);
      draft.spans.addAll(passage.spans());
      double begin = passage.resumedMicros();
      double taken = passage.leftMicros() - begin;
      List<Frame> callees = flow.callees(frame.node(id));
      boolean opens = stepsLaidOut < MAX_STEPS;
      switch (block.step(id)) {
        case Step.Loop loop when opens && taken > 0 ->
            draft.spans.add(
                new Span.Loop(site, begin, loop.assumedTrips(), stretch(loop.blocks(), callees)));
        case Step.Branch(_, List<Block> blocks) when opens && !blocks.isEmpty() -> {
          Block slowest =
              blocks.stream().max(Comparator.comparingDouble(timeline::micros)).orElseThrow();
          layOut(slowest, callees.get(blocks.indexOf(slowest)), begin, draft);
        }
        // It is drawn like one that XLA marks synchronous: on the network, beside its stall.
        case Step.Collective _ ->
            draft.work(site, Lanes.ofStream(0), passage.leftMicros() - micros[id], micros[id]);
        default -> draft.work(site, Lanes.COMPUTE, begin, taken);
      }
    }
  }

  /** The compute stream reaches a step, resumes after any stalls, and leaves the step. */
  private record Passage(
      double reachedMicros, double resumedMicros, double leftMicros, List<Span> spans) {}

  private static final class Draft {
    final List<Span> spans = new ArrayList<>();
    final List<Stretch.Level> levels = new ArrayList<>();

    void work(Span.Site site, int lane, double beginMicros, double micros) {
      if (micros > 0) {
        spans.add(new Span.Work(site, lane, beginMicros, micros));
      }
    }

    /** A loop's iteration has levels of its own, so the one after a loop is never a repeat. */
    void level(double beginMicros, long bytes) {
      if (levels.isEmpty()
          || levels.getLast().liveBytes() != bytes
          || (!spans.isEmpty() && spans.getLast() instanceof Span.Loop)) {
        levels.add(new Stretch.Level(beginMicros, bytes));
      }
    }
  }

  /** One execution of a block, on the clock of the stretch that it is in. */
  private final class Recording implements RunObserver {
    final List<Passage> passages = new ArrayList<>();
    private final Block block;
    private final double[] micros;
    private final double offsetMicros;
    private final List<Span> pending = new ArrayList<>();
    private double beganMicros;
    private double reachedMicros;
    private double resumedMicros;

    Recording(Block block, double[] micros, double offsetMicros) {
      this.block = block;
      this.micros = micros;
      this.offsetMicros = offsetMicros;
      int[] order = Orders.AS_WRITTEN.of(block.computation());
      var _ = new BlockRun(block, order, micros, prices, plan.streams(), this);
    }

    @Override
    public void began(double nowMicros) {
      passages.clear();
      beganMicros = nowMicros;
      reachedMicros = offsetMicros;
      resumedMicros = offsetMicros;
    }

    @Override
    public void queued(int id, int stream, double beginMicros) {
      if (micros[id] > 0) {
        var site = new Span.Site(block, id);
        pending.add(new Span.Work(site, Lanes.ofStream(stream), local(beginMicros), micros[id]));
      }
    }

    @Override
    public void stalled(int id, double fromMicros, double untilMicros) {
      var site = new Span.Site(block, id);
      pending.add(new Span.Stall(site, local(fromMicros), untilMicros - fromMicros));
      resumedMicros = local(untilMicros);
    }

    @Override
    public void passed(int id, double nowMicros) {
      passages.add(
          new Passage(reachedMicros, resumedMicros, local(nowMicros), List.copyOf(pending)));
      pending.clear();
      reachedMicros = local(nowMicros);
      resumedMicros = reachedMicros;
    }

    private double local(double runMicros) {
      return offsetMicros + (runMicros - beganMicros);
    }
  }
}
