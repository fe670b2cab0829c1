package dev.dovetail.cli;

import dev.dovetail.Effort;
import dev.dovetail.Options;
import picocli.CommandLine.Option;

/** The options of the search for an order. */
final class SearchOptions {
  @Option(
      names = "--effort",
      paramLabel = "LEVEL",
      converter = Converters.EffortName.class,
      completionCandidates = Converters.EffortName.class,
      description = "quick, normal (default) or high.")
  private Effort effort = Effort.NORMAL;

  @Option(
      names = "--max-in-flight",
      paramLabel = "N",
      converter = Converters.Count.class,
      description = "The most collectives between their start and done (default: no limit).")
  private int maxInFlight = Integer.MAX_VALUE;

  @Option(
      names = "--keep-sync",
      description = "Leave the collectives that XLA made synchronous as they are.")
  private boolean keepSync;

  Options applyTo(Options options) {
    return options.withEffort(effort).withMaxInFlight(maxInFlight).withKeepSync(keepSync);
  }
}
