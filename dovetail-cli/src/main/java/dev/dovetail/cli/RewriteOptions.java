package dev.dovetail.cli;

import dev.dovetail.Options;
import picocli.CommandLine.Option;

/** The options that say which rewrites are made. */
final class RewriteOptions {
  @Option(
      names = "--exact",
      description = "Leave out the rewrites that add the terms of a sum in another order.")
  private boolean exact;

  @Option(
      names = "--force-rewrites",
      description = "Make each rewrite wherever it is legal, gain or not. This is for testing.")
  private boolean forced;

  boolean forced() {
    return forced;
  }

  Options applyTo(Options options) {
    return options.withExact(exact).withForcedRewrites(forced);
  }
}
