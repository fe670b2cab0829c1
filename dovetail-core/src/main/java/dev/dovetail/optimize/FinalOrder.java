package dev.dovetail.optimize;

import dev.dovetail.memory.MemoryModel;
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

  private record Trial(Pace pace, Forecast forecast) {}

  FinalOrder(Draft draft, Budget budget) {
    this.draft = draft;
    this.budget = budget;
    limitBytes = draft.setting().limit().newOrderBytes();
  }

  /** The order, with its packed size. That is over the limit if none fits. */
  Forecast find() {
    Supplier<MemoryModel> memory = Background.start(draft::memory);
    var best = new Trial(Pace.USUAL, draft.forecast());
    var tried = new HashSet<>(Set.of(Pace.USUAL));
    List<Pace> next = Pace.USUAL.neighbours();
    for (int round = 0; round < rounds() && !next.isEmpty(); round++) {
      Trial before = best;
      List<Trial> gains =
          next.stream().filter(tried::add).toList().parallelStream()
              .map(pace -> new Trial(pace, draft.forecast(pace, draft.setting().capBytes())))
              .filter(trial -> isBetter(trial.forecast, before.forecast))
              .toList();
      Pace joint = before.pace;
      for (Trial trial : gains) {
        best = isBetter(trial.forecast, best.forecast) ? trial : best;
        joint = joint.moved(before.pace, trial.pace);
      }
      // All the changes that helped at once, and more of the one that helped most.
      next =
          Thrift.isAsFast(before.forecast.meanMicros(), best.forecast.meanMicros())
              ? List.of()
              : List.of(joint, best.pace.moved(before.pace, best.pace));
    }
    Forecast paced = packed(best.pace, best.forecast, memory.get());
    return searched()
        .filter(other -> paced.peakBytes() > limitBytes || isBetter(other, paced))
        .orElse(paced);
  }

  /** The order at the usual pace, packed in the same way. */
  Forecast paced() {
    return packed(Pace.USUAL, draft.forecast(), draft.memory());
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
    if (draft.size() > MAX_SEARCHED_THUNKS) {
      return Optional.empty();
    }
    return new Scheduler(draft.rules(), draft.prices(), draft.memory(), draft.setting().limit())
        .run(budget, draft.memory().peakBytes())
        .filter(outcome -> outcome.peakBytes() <= limitBytes)
        .map(outcome -> draft.forecast(outcome.orders(), outcome.peakBytes()));
  }
}
