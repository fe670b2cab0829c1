package dev.dovetail.optimize;

import dev.dovetail.result.Rewrite;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A draft, and the passes that have made it of the first one.
 *
 * @param dropped the passes whose drafts did not pay
 */
record Chain(Draft first, List<Link> links, List<RewriteKind> dropped) {
  /** One pass, with what it said and made. */
  record Link(RewriteKind kind, String summary, Draft draft) {}

  Chain {
    links = List.copyOf(links);
    dropped = List.copyOf(dropped);
  }

  /**
   * Tries some passes in turn, and goes on with each that pays. Unrolling is taken on trust, as its
   * gain may lie in what it lets the others do.
   */
  static Chain of(Draft first, Set<RewriteKind> kinds, long spendableBytes, boolean forced) {
    var tried =
        new Chain(first, List.of(), List.of())
            .extended(kinds.stream().sorted().toList(), spendableBytes, forced);
    // A pass that did not pay may do so after a later one.
    List<RewriteKind> again =
        tried.dropped.stream()
            .filter(kind -> tried.has(other -> other.compareTo(kind) > 0))
            .toList();
    return tried.extended(again, spendableBytes, forced);
  }

  /** Makes each pass that has something to propose, and times none. */
  static Chain untimed(Draft first, Collection<RewriteKind> kinds, long spendableBytes) {
    var chain = new Chain(first, List.of(), List.of());
    for (RewriteKind kind : kinds) {
      chain = chain.then(kind, spendableBytes, false, draft -> draft);
    }
    return chain;
  }

  /** Most passes pay, so each goes ahead while another core times what the last has made. */
  private Chain extended(List<RewriteKind> kinds, long spendableBytes, boolean forced) {
    Chain chain = this;
    for (RewriteKind kind : kinds) {
      chain = chain.then(kind, spendableBytes, forced, Draft::begun);
    }
    chain.finishForecasts();
    for (int index = links.size(); index < chain.links.size(); index++) {
      RewriteKind kind = chain.links.get(index).kind;
      if (!forced && kind != RewriteKind.UNROLL && !chain.pays(index)) {
        return new Chain(
                first,
                chain.links.subList(0, index),
                Stream.concat(dropped.stream(), Stream.of(kind)).toList())
            .extended(kinds.subList(kinds.indexOf(kind) + 1, kinds.size()), spendableBytes, forced);
      }
    }
    return chain;
  }

  /**
   * Works from the end, to meet the other core. A failure is laid to the first pass that shows it.
   */
  private void finishForecasts() {
    try {
      links.reversed().forEach(link -> link.draft.forecast());
    } catch (RuntimeException failure) {
      links.forEach(link -> PassFailure.blaming(link.kind, link.draft::forecast));
      throw failure;
    }
  }

  private Chain then(
      RewriteKind kind, long spendableBytes, boolean forced, UnaryOperator<Draft> begin) {
    Draft from = last();
    return PassFailure.blaming(
        kind,
        () ->
            kind.pass(from, spendableBytes, forced)
                .propose(from.plan())
                .findFirst()
                .map(candidate ->
                    with(
                        new Link(
                            kind, candidate.summary(), begin.apply(from.with(candidate.module())))))
                .orElse(this));
  }

  private boolean pays(int index) {
    Draft next = links.get(index).draft;
    Forecast earlier = upTo(index).last().forecast();
    Forecast later = next.forecast();
    return later.paysAgainst(earlier)
        && later.peakBytes()
            <= Math.max(earlier.peakBytes(), next.setting().limit().newOrderBytes());
  }

  private Chain with(Link link) {
    return new Chain(first, Stream.concat(links.stream(), Stream.of(link)).toList(), dropped);
  }

  Draft last() {
    return links.isEmpty() ? first : links.getLast().draft;
  }

  /** The chain of the first so many passes. */
  Chain upTo(int count) {
    return new Chain(first, links.subList(0, count), dropped);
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
