package dev.dovetail.optimize;

import dev.dovetail.memory.MemoryModel;
import dev.dovetail.plan.Block;
import dev.dovetail.schedule.Budget;
import dev.dovetail.schedule.Pace;
import dev.dovetail.schedule.Scheduler;
import dev.dovetail.schedule.Thrift;
import dev.dovetail.util.Background;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Finds the best order of a draft that XLA can pack within the limit. */
final class FinalOrder {
  /** The search that {@code schedule} makes is too slow to be worth its gain on more thunks. */
  private static final int MAX_SEARCHED_THUNKS = 2_000;

  private static final int MAX_PACKINGS = 4;

  private final Draft draft;
  private final Budget budget;
  private final long limitBytes;

  FinalOrder(Draft draft, Budget budget) {
    this.draft = draft;
    this.budget = budget;
    limitBytes = draft.setting().limit().newOrderBytes();
  }

  /** The order, with its packed size. That is over the limit if none fits. */
  Forecast find() {
    Supplier<MemoryModel> memory = Background.start(draft::memory);
    Pace pace = Pace.USUAL;
    Forecast best = draft.forecast();
    var tried = new HashSet<>(Set.of(pace));
    for (int round = 0; round < rounds(); round++) {
      List<Pace> others = pace.neighbours().stream().filter(tried::add).toList();
      List<Forecast> forecasts =
          others.parallelStream()
              .map(other -> draft.forecast(other, draft.setting().capBytes()))
              .toList();
      Forecast before = best;
      for (int i = 0; i < others.size(); i++) {
        if (Boolean.getBoolean("trace"))
          System.err.printf(
              "         %s %.2f %.2f live %.1f%n",
              others.get(i),
              100 * (forecasts.get(i).micros() / before.micros() - 1),
              100 * (forecasts.get(i).lightMicros() / before.lightMicros() - 1),
              forecasts.get(i).peakBytes() / 1e9);
        if (isBetter(forecasts.get(i), best)) {
          best = forecasts.get(i);
          pace = others.get(i);
        }
      }
      if (Thrift.isAsFast(before.meanMicros(), best.meanMicros())) {
        break;
      }
    }
    Forecast paced = packed(pace, best, memory.get());
    return searched()
        .filter(other -> paced.peakBytes() > limitBytes || isBetter(other, paced))
        .orElse(paced);
  }

  private int rounds() {
    return budget.workPerRound() == 0 ? 0 : budget.patience();
  }

  private static boolean isBetter(Forecast one, Forecast other) {
    return one.meanMicros() < other.meanMicros()
        ? Thrift.isWorthIt(one.meanMicros(), one.peakBytes(), other.meanMicros(), other.peakBytes())
        : !Thrift.isWorthIt(
            other.meanMicros(), other.peakBytes(), one.meanMicros(), one.peakBytes());
  }

  /** Lowers the cap on live bytes until the order fits once it is packed. */
  private Forecast packed(Pace pace, Forecast first, MemoryModel memory) {
    Forecast forecast = first;
    long packedBytes = memory.peakBytes(forecast.orders());
    long capBytes = draft.setting().capBytes();
    for (int packings = 1; packings < MAX_PACKINGS && packedBytes > limitBytes; packings++) {
      capBytes =
          Math.min(capBytes, forecast.peakBytes())
              - (packedBytes - limitBytes)
              - limitBytes / 100 * packings;
      forecast = draft.forecast(pace, capBytes);
      packedBytes = memory.peakBytes(forecast.orders());
    }
    return new Forecast(
        forecast.orders(),
        packedBytes,
        forecast.micros(),
        forecast.lightMicros(),
        forecast.heavyMicros());
  }

  private Optional<Forecast> searched() {
    if (draft.plan().blocks().stream().mapToInt(Block::size).sum() > MAX_SEARCHED_THUNKS) {
      return Optional.empty();
    }
    return new Scheduler(draft.rules(), draft.prices(), draft.memory(), draft.setting().limit())
        .run(budget, draft.memory().peakBytes())
        .filter(outcome -> outcome.peakBytes() <= limitBytes)
        .map(outcome -> draft.forecast(outcome.orders(), outcome.peakBytes()));
  }
}
