package dev.dovetail.optimize;

import dev.dovetail.result.Rewrite;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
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
    List<RewriteKind> untried = kinds.stream().sorted().toList();
    // Most passes pay, so each goes ahead while another core times what the last has made.
    while (true) {
      int checked = chain.links.size();
      for (RewriteKind kind : untried) {
        chain = chain.then(kind, spendableBytes, forced);
      }
      chain.links.reversed().forEach(link -> PassFailure.blaming(link.kind, link.draft::forecast));
      while (checked < chain.links.size()
          && (forced
              || chain.links.get(checked).kind == RewriteKind.UNROLL
              || chain.pays(checked))) {
        checked++;
      }
      if (checked == chain.links.size()) {
        return chain;
      }
      untried = untried.subList(untried.indexOf(chain.links.get(checked).kind) + 1, untried.size());
      chain = chain.upTo(checked);
    }
  }

  private Chain then(RewriteKind kind, long spendableBytes, boolean forced) {
    Draft from = last();
    return PassFailure.blaming(
        kind,
        () ->
            kind.pass(from, spendableBytes, forced)
                .propose(from.plan())
                .findFirst()
                .map(candidate ->
                    with(
                        new Link(kind, candidate.summary(), from.with(candidate.module()).begun())))
                .orElse(this));
  }

  private boolean pays(int index) {
    Draft next = links.get(index).draft;
    Forecast earlier = upTo(index).last().forecast();
    Forecast later = next.forecast();
    if (Boolean.getBoolean("trace"))
      System.err.printf(
          "      %s %.1f light %.1f live %.1f pays %b%n",
          links.get(index).kind,
          later.micros() / 1e3,
          later.lightMicros() / 1e3,
          later.peakBytes() / 1e9,
          later.paysAgainst(earlier));
    return later.paysAgainst(earlier)
        && later.peakBytes()
            <= Math.max(earlier.peakBytes(), next.setting().limit().newOrderBytes());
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
        .anyMatch(i -> links.get(i).kind == RewriteKind.UNROLL && !pays(i));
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
