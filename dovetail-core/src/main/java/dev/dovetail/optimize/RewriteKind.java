package dev.dovetail.optimize;

import dev.dovetail.rewrite.CombineCollectives;
import dev.dovetail.rewrite.Headroom;
import dev.dovetail.rewrite.HoistInvariants;
import dev.dovetail.rewrite.KeepGathers;
import dev.dovetail.rewrite.NarrowGathers;
import dev.dovetail.rewrite.Pass;
import dev.dovetail.rewrite.SinkSums;
import dev.dovetail.rewrite.SkipCopies;
import dev.dovetail.rewrite.SkipFills;
import dev.dovetail.rewrite.SliceAfterScatters;
import dev.dovetail.rewrite.SplitCollectives;
import dev.dovetail.rewrite.SplitStacks;
import dev.dovetail.rewrite.StreamsByLink;
import dev.dovetail.rewrite.Unroll;
import java.util.stream.Stream;

/** The rewrites, in the order in which they are tried. */
enum RewriteKind {
  NARROW("narrow", "gathering weights in a narrower type"),
  UNSLICE("unslice", "scattering arrays whole"),
  SINK("sink", "summing gradients once after a loop"),
  UNROLL("unroll", "unrolling loops"),
  UNSTACK("unstack", "dropping a scan's copies"),
  SKIP_FILL("skip-fill", "skipping needless fills"),
  SKIP_COPY("skip-copy", "skipping needless copies"),
  KEEP("keep", "keeping what is made twice"),
  HOIST("hoist", "moving collectives out of loops"),
  STREAMS("streams", "a stream for collectives within a host"),
  COMBINE("combine", "combining collectives"),
  SPLIT("split", "splitting collectives");

  /** XLA's back end takes about a second for every 16,000, on one core. */
  static final long BUDGET_INSTRUCTIONS = 250_000;

  /** So many of the largest combined collectives would fill the memory. */
  private static final long BUCKETS_IN_MEMORY = 24;

  final String word;

  /** What it does, in a few words. */
  final String phrase;

  RewriteKind(String word, String phrase) {
    this.word = word;
    this.phrase = phrase;
  }

  static RewriteKind named(String word) {
    return Stream.of(values()).filter(kind -> kind.word.equals(word)).findFirst().orElseThrow();
  }

  boolean reassociates() {
    return this == SINK;
  }

  /** Whether it seldom saves more than a few thousandths of a step. */
  boolean isMinor() {
    return this == UNSLICE || this == SKIP_FILL || this == SKIP_COPY;
  }

  boolean spendsMemory() {
    return this == KEEP || this == HOIST || this == COMBINE;
  }

  /** The pass for a draft. It may let so many bytes be live. */
  Pass pass(Draft of, long spendableBytes, boolean forced) {
    return switch (this) {
      case NARROW -> new NarrowGathers();
      case UNSLICE -> new SliceAfterScatters();
      case SINK -> new SinkSums();
      case UNSTACK -> new SplitStacks();
      case SKIP_FILL -> new SkipFills();
      case SKIP_COPY -> new SkipCopies();
      case UNROLL -> new Unroll(BUDGET_INSTRUCTIONS);
      case KEEP -> new KeepGathers(of.prices(), new Headroom(of::memory, spendableBytes));
      case HOIST -> new HoistInvariants(of.prices(), new Headroom(of::memory, spendableBytes));
      case STREAMS -> new StreamsByLink(of.links());
      case SPLIT -> new SplitCollectives(of.links(), of.prices(), forced);
      case COMBINE ->
          new CombineCollectives(
              of.links(), of.prices(), of.rules(), spendableBytes / BUCKETS_IN_MEMORY, forced);
    };
  }
}
