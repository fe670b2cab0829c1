package dev.dovetail.advise;

import dev.dovetail.explain.Ledger;
import dev.dovetail.optimize.Estimate;
import dev.dovetail.result.Advice;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Gathers the advice on a step, and ranks it. */
public final class Advisers {
  /** A smaller share of the step is lost in the error of the prediction, and not worth a change. */
  static final double LEAST_SHARE_OF_STEP = 0.01;

  /** The same for a share of the peak of memory. */
  static final double LEAST_SHARE_OF_PEAK = 0.05;

  private static final List<Adviser> ALL =
      List.of(
          new ShardingAdviser(),
          new AttentionAdviser(),
          new CopiesAdviser(),
          new RecomputationAdviser(),
          new DonationAdviser(),
          new SmallCollectivesAdviser(),
          new MemoryAdviser());

  private Advisers() {}

  /** What can be told from the ledger alone, in no order. */
  public static List<Advice> find(Ledger ledger) {
    return ALL.stream().flatMap(adviser -> adviser.advise(ledger)).toList();
  }

  /**
   * That and the advice to optimize, the largest saving first. If the step does not fit, what makes
   * it fit comes before all else.
   */
  public static List<Advice> ranked(
      Ledger ledger, List<Advice> others, Optional<Estimate> optimized) {
    long excessBytes = ledger.memory().peakBytes() - ledger.poolBytes();
    List<Advice> found =
        Stream.concat(
                others.stream(),
                optimized.stream().flatMap(gain -> new OptimizeAdviser(gain).advise(ledger)))
            .filter(advice -> isWorthTelling(advice, ledger))
            .toList();
    // Nothing has to be shed if a change that also saves time makes the step fit.
    boolean fitsAnyway =
        found.stream()
            .anyMatch(advice -> advice.savedMicros() > 0 && advice.savedBytes() >= excessBytes);
    return found.stream()
        .filter(advice -> !fitsAnyway || advice.kind() != Advice.Kind.MEMORY)
        .sorted(
            Comparator.comparing(
                    (Advice advice) -> excessBytes > 0 && makesFit(advice, excessBytes))
                .thenComparingDouble(Advice::savedMicros)
                .thenComparing(advice -> advice.kind() != Advice.Kind.MEMORY)
                .thenComparingLong(Advice::savedBytes)
                .reversed())
        .toList();
  }

  private static boolean isWorthTelling(Advice advice, Ledger ledger) {
    return advice.kind() == Advice.Kind.MEMORY
        || advice.savedMicros() > LEAST_SHARE_OF_STEP * ledger.stepMicros()
        || (double) advice.savedBytes()
            > LEAST_SHARE_OF_PEAK * (double) ledger.memory().peakBytes();
  }

  /** Advice on memory that sheds nothing gives the step more room instead. */
  private static boolean makesFit(Advice advice, long excessBytes) {
    return advice.savedBytes() >= excessBytes
        || (advice.kind() == Advice.Kind.MEMORY && advice.savedBytes() == 0);
  }
}
