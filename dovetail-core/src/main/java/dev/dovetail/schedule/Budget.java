package dev.dovetail.schedule;

/**
 * How hard the search tries. It counts activity placements and never time, so results repeat.
 *
 * @param rounds how often the orders are searched and packed
 * @param patience after how many rounds without a gain the search stops
 * @param workPerRound the placements that each worker makes in a round
 */
public record Budget(int rounds, int patience, long workPerRound) {
  public static final Budget QUICK = new Budget(1, 1, 0);
  public static final Budget NORMAL = new Budget(10, 3, 1_200_000);
  public static final Budget HIGH = new Budget(40, 10, 8_000_000);
}
