package dev.dovetail.optimize;

import dev.dovetail.result.Rewrite;
import dev.dovetail.rewrite.Candidate;
import dev.dovetail.util.Background;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A draft, and the passes that have made it of the first one. */
record Chain(Draft first, List<Link> links) {
  /** One pass, with what it said and made. */
  record Link(RewriteKind kind, String summary, Draft draft) {}

  Chain {
    links = List.copyOf(links);
  }

  /**
   * Tries some passes in turn, and goes on with each that pays. Unrolling is taken on trust, as its
   * gain may lie in what it lets the others do.
   */
  static Chain of(Draft first, Set<RewriteKind> kinds, long spendableBytes, boolean forced) {
    var chain = new Chain(first, List.of());
    for (RewriteKind kind : kinds.stream().sorted().toList()) {
      Draft from = chain.last();
      long t0 = System.nanoTime();
      Optional<Candidate> candidate =
          kind.pass(from, spendableBytes, forced).propose(from.plan()).findFirst();
      long t1 = System.nanoTime();
      if (candidate.isPresent()) {
        Draft next = from.with(candidate.get().module());
        if (forced || kind == RewriteKind.UNROLL || pays(next, from)) {
          chain = chain.with(new Link(kind, candidate.get().summary(), next));
        }
        if (Boolean.getBoolean("trace"))
          System.err.printf(
              "      %s %.1f light %.1f live %.1f pays %b; pass %.2f forecast %.2f%n",
              kind,
              next.forecast().micros() / 1e3,
              next.forecast().lightMicros() / 1e3,
              next.forecast().peakBytes() / 1e9,
              pays(next, from),
              (t1 - t0) / 1e9,
              (System.nanoTime() - t1) / 1e9);
      }
    }
    return chain;
  }

  private static boolean pays(Draft next, Draft from) {
    Supplier<Forecast> earlier = Background.start(from::forecast);
    Forecast later = next.forecast();
    return later.paysAgainst(earlier.get())
        && later.peakBytes()
            <= Math.max(earlier.get().peakBytes(), next.setting().limit().newOrderBytes());
  }

  private Chain with(Link link) {
    return new Chain(first, Stream.concat(links.stream(), Stream.of(link)).toList());
  }

  Draft last() {
    return links.isEmpty() ? first : links.getLast().draft;
  }

  /** The chain of the first so many passes. */
  Chain upTo(int count) {
    return new Chain(first, links.subList(0, count));
  }

  boolean has(Predicate<RewriteKind> test) {
    return links.stream().map(Link::kind).anyMatch(test);
  }

  /** Whether it unrolls, and that alone does not pay. */
  boolean unrollsOnTrust() {
    return IntStream.range(0, links.size())
        .anyMatch(i ->
            links.get(i).kind == RewriteKind.UNROLL && !pays(links.get(i).draft, upTo(i).last()));
  }

  /** What each pass has saved, against the draft before it. */
  List<Rewrite> rewrites() {
    return IntStream.range(0, links.size())
        .mapToObj(i -> {
          Link link = links.get(i);
          double savedMicros = upTo(i).last().forecast().micros() - link.draft.forecast().micros();
          return new Rewrite(link.kind.word, link.summary, savedMicros, link.kind.reassociates());
        })
        .toList();
  }
}
