package dev.dovetail.simulate;

import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Step;
import dev.dovetail.plan.Streams;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** One execution of a block, in some order, on one device. */
public final class BlockRun {
  private final Block block;
  private final double[] micros;
  private final Prices prices;
  private final Streams streams;
  private final RunObserver observer;
  private final double[] freeAt;
  private final int[] lastOnStream;
  private final double[] beginsAt;
  private final double[] waitedMicros;
  private final double[] queuedMicros;
  private final List<Integer> carried = new ArrayList<>();
  private double now;
  private double elapsedMicros;
  private double slowedMicros;

  /** Runs a block whose steps take these times, loops and branches as wholes. */
  public BlockRun(Block block, int[] order, double[] micros, Prices prices, Streams streams) {
    this(block, order, micros, prices, streams, RunObserver.NONE);
  }

  BlockRun(
      Block block,
      int[] order,
      double[] micros,
      Prices prices,
      Streams streams,
      RunObserver observer) {
    this.observer = observer;
    this.block = block;
    this.prices = prices;
    this.micros = micros;
    this.streams = streams;
    freeAt = new double[streams.count()];
    lastOnStream = new int[streams.count()];
    beginsAt = new double[block.size()];
    waitedMicros = new double[block.size()];
    queuedMicros = new double[block.size()];
    run(order);
    // A transfer that spans iterations delays the next one, so the steady state is what counts.
    for (int iteration = 0; iteration < 3 && !carried.isEmpty() && hasCarriedDone(); iteration++) {
      Arrays.fill(waitedMicros, 0);
      Arrays.fill(queuedMicros, 0);
      run(order);
    }
  }

  public double elapsedMicros() {
    return elapsedMicros;
  }

  /** How much longer the kernels take for running beside collectives. */
  double slowedMicros() {
    return slowedMicros;
  }

  /** How long the compute stream waits for a start or a plain collective. */
  double waitedMicros(int id) {
    return waitedMicros[id];
  }

  /** How much of that wait passes before the work reaches the head of its stream. */
  double queuedMicros(int id) {
    return queuedMicros[id];
  }

  private void run(int[] order) {
    double began = now;
    observer.began(now);
    slowedMicros = 0;

    for (int id : order) {
      Step step = block.step(id);
      if (step.bypassesQueue()) {
        drain();
      }
      switch (step) {
        case Step.Start start -> {
          int stream = start.stream();
          beginsAt[id] = Math.max(now, freeAt[stream]);
          freeAt[stream] = beginsAt[id] + micros[id];
          lastOnStream[stream] = id;
          observer.queued(id, stream, beginsAt[id]);
          if (start.isSync()) {
            await(id);
          } else if (start.doneId() < 0) {
            carried.add(id);
          }
        }
        case Step.Done done when done.startId() >= 0 -> await(done.startId());
        case Step.Done done ->
            carried.stream()
                .filter(start -> Step.carries(block.step(start), done))
                .findFirst()
                .ifPresent(start -> {
                  carried.remove(/* element */ start);
                  await(start);
                });
        case Step.Collective _ -> {
          beginsAt[id] = now;
          await(id);
        }
        case Step.Compute _ -> compute(id);
        case Step.Loop _, Step.Branch _ -> now += micros[id];
      }
      observer.passed(id, now);
    }
    elapsedMicros = now - began;
  }

  private void compute(int id) {
    double busyUntil = now;
    for (int stream = 0; stream < streams.communicationCount(); stream++) {
      busyUntil = Math.max(busyUntil, freeAt[stream]);
    }
    double slowdown = busyUntil > now ? prices.slowdown(block, id) : 0;
    double extra = slowdown * Math.min(micros[id], (busyUntil - now) / (1 + slowdown));
    slowedMicros += extra;
    now += micros[id] + extra;
  }

  /** Communication from the compute stream shares its links with whatever is still in flight. */
  private void drain() {
    for (int stream = 0; stream < streams.communicationCount(); stream++) {
      if (freeAt[stream] > now) {
        await(lastOnStream[stream]);
      }
    }
  }

  private void await(int id) {
    double end = beginsAt[id] + micros[id];
    if (end > now) {
      waitedMicros[id] += end - now;
      queuedMicros[id] += Math.max(0, beginsAt[id] - now);
      observer.stalled(id, now, end);
      now = end;
    }
  }

  private boolean hasCarriedDone() {
    return block.steps().stream()
        .anyMatch(step -> step instanceof Step.Done done && done.startId() < 0);
  }
}
