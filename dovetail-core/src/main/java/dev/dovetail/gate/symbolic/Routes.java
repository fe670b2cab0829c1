package dev.dovetail.gate.symbolic;

import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.collective.SourceTargetPair;
import dev.dovetail.collective.TransferConfig;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.plan.PeerResolver;
import dev.dovetail.plan.Peers;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * Arrays that have moved between devices, in one form for a permute, a send with its receive, and a
 * choice by device between two of those.
 */
final class Routes {
  private final Terms terms;
  private final Folding folding;
  private final PeerResolver resolver;
  private final Route stay;
  private final Map<List<Object>, Route> known = new HashMap<>();
  private final Map<List<Object>, Optional<Route>> choices = new HashMap<>();
  private final Map<List<Feed>, Route> distinct = new HashMap<>();

  /**
   * Where one device's array comes from; zeros if the source is -1.
   *
   * @param window the executions on which it comes, and of which computation; empty for all
   */
  private record Feed(int source, List<Object> window) {}

  /** A feed for each device. Equal routes are one object, so that none is compared twice. */
  static final class Route {
    private final List<Feed> feeds;
    private final boolean hasWindows;

    private Route(List<Feed> feeds) {
      this.feeds = feeds;
      hasWindows = feeds.stream().anyMatch(feed -> !feed.window.isEmpty());
    }

    boolean hasWindows() {
      return hasWindows;
    }
  }

  Routes(Terms terms, Folding folding, DeviceGrid grid) {
    this.terms = terms;
    this.folding = folding;
    resolver = new PeerResolver(grid);
    stay =
        route(
            IntStream.range(0, grid.deviceCount())
                .mapToObj(device -> new Feed(device, List.of()))
                .toList());
  }

  /**
   * The route of a permute, a send or a receive that runs as often as a computation. A permute's
   * windows are its author's word that nothing uses the other executions.
   */
  Route of(Instruction transfer, Computation host) {
    Peers peers = resolver.resolve(transfer);
    return known.computeIfAbsent(
        List.of(peers, host.name()),
        _ -> {
          TransferConfig config = TransferConfig.of(transfer);
          var feeds =
              new ArrayList<>(Collections.nCopies(peers.deviceCount(), new Feed(-1, List.of())));
          for (int index = 0; index < peers.pairs().size(); index++) {
            SourceTargetPair pair = peers.pairs().get(index);
            boolean always =
                config.validation() == TransferConfig.Validation.ALWAYS
                    || (pair.source() == pair.target()
                        && transfer.opcode() == Opcode.COLLECTIVE_PERMUTE);
            Object executions =
                config.bounds().isEmpty()
                    ? config.validation()
                    : config.bounds().get(index % config.bounds().size());
            feeds.set(
                pair.target(),
                new Feed(pair.source(), always ? List.of() : List.of(executions, host.name())));
          }
          return route(feeds);
        });
  }

  int move(Route route, int array) {
    return route.equals(stay) ? array : terms.of(route, array);
  }

  /** A select between two moves of one array as a single move, if the device's id decides it. */
  OptionalInt select(int predicate, int onTrue, int onFalse) {
    for (int array : new int[] {unmoved(onTrue), unmoved(onFalse)}) {
      if (onTrue != onFalse && isMoveOf(onTrue, array) && isMoveOf(onFalse, array)) {
        Route first = routeOf(onTrue, array);
        Route second = routeOf(onFalse, array);
        return choices
            .computeIfAbsent(
                List.of(predicate, first, second), _ -> choose(predicate, first, second))
            .map(route -> OptionalInt.of(move(route, array)))
            .orElse(OptionalInt.empty());
      }
    }
    return OptionalInt.empty();
  }

  private Optional<Route> choose(int predicate, Route onTrue, Route onFalse) {
    var feeds = new ArrayList<Feed>();
    for (int device = 0; device < stay.feeds.size(); device++) {
      Optional<Boolean> truth = folding.truthOn(device, predicate);
      if (truth.isEmpty()) {
        return Optional.empty();
      }
      feeds.add((truth.get() ? onTrue : onFalse).feeds.get(device));
    }
    return Optional.of(route(feeds));
  }

  private int unmoved(int term) {
    return terms.meaningOf(term) instanceof Route ? terms.operand(term, 0) : term;
  }

  private boolean isMoveOf(int term, int array) {
    return term == array || unmoved(term) == array;
  }

  private Route routeOf(int term, int array) {
    return term == array ? stay : (Route) terms.meaningOf(term);
  }

  private Route route(List<Feed> feeds) {
    return distinct.computeIfAbsent(feeds, Route::new);
  }
}
