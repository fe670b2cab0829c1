package dev.dovetail.rewrite;

import dev.dovetail.analysis.Forwarding;
import dev.dovetail.analysis.Forwarding.Leaf;
import dev.dovetail.analysis.Loop;
import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.view.LeafRange;
import dev.dovetail.plan.LoopLengths;
import dev.dovetail.rewrite.TileAccesses.Access;
import dev.dovetail.rewrite.Uses.Use;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SequencedSet;
import java.util.Set;

/** Follows one array, also through counted loops, until every tile of it has been overwritten. */
final class Coverage {
  private static final Set<Forwarding> NAMES =
      EnumSet.of(Forwarding.TUPLE, Forwarding.ELEMENT, Forwarding.SAME_BUFFER);

  private final HloModule module;
  private final LoopLengths lengths;
  private final Uses uses;
  private final TileAccesses accesses;
  private final SequencedSet<Tile> written = new LinkedHashSet<>();

  private Coverage(HloModule module, Uses uses, TileAccesses accesses) {
    this.module = module;
    lengths = new LoopLengths(module);
    this.uses = uses;
    this.accesses = accesses;
  }

  /** Whether one operand of an instruction could hold anything, as none of it is ever read. */
  static boolean isComplete(
      HloModule module,
      Computation computation,
      Use first,
      KnownIntegers integers,
      Uses uses,
      TileAccesses accesses) {
    Instruction user = computation.instruction(first.userId());
    var coverage = new Coverage(module, uses, accesses);
    List<Use> next =
        user.opcode() == Opcode.TUPLE
            ? uses.of(
                computation,
                new Leaf(first.userId(), LeafRange.ofElement(user, first.operand()).first()),
                NAMES)
            : List.of(first);
    var _ = coverage.follow(computation, next, integers);
    return coverage.isComplete();
  }

  private boolean isComplete() {
    return !written.isEmpty() && written.size() == written.getFirst().count();
  }

  /** Returns the leaf of the result as which the array leaves; -1 if the search ends sooner. */
  private int follow(Computation computation, List<Use> first, KnownIntegers integers) {
    for (List<Use> next = first; !isComplete(); ) {
      var onward = new ArrayList<Use>();
      for (Use use : next) {
        Optional<Access> access = accesses.of(computation, use, integers);
        if (access.isPresent() && !written.containsAll(access.get().read())) {
          return -1;
        }
        if (access.isEmpty() || access.get().written().isPresent()) {
          onward.add(use);
        }
      }
      if (onward.size() != 1) {
        return -1;
      }
      Use use = onward.getFirst();
      if (use.isReturned()) {
        return use.leaf();
      }
      Optional<Leaf> result =
          computation.instruction(use.userId()).opcode() == Opcode.WHILE
              ? iterate(computation, use, integers)
              : accesses.of(computation, use, integers).flatMap(this::write);
      if (result.isEmpty()) {
        return -1;
      }
      next = uses.of(computation, result.get(), NAMES);
    }
    return -1;
  }

  private Optional<Leaf> write(Access access) {
    Tile tile = access.written().orElseThrow();
    if (!written.isEmpty() && !tile.isLike(written.getFirst())) {
      return Optional.empty();
    }
    written.add(tile);
    return Optional.of(access.result());
  }

  private Optional<Leaf> iterate(Computation computation, Use state, KnownIntegers integers) {
    var loop = Loop.of(module, computation, state.userId());
    OptionalLong trips = loop.countedTrips();
    Optional<Loop.Counter> counter = loop.counter();
    if (trips.isEmpty()
        || counter.isEmpty()
        || !trips.equals(loop.tripCount())
        || !lengths.isSurelyShort(loop)
        || !usesOfState(loop.condition(), state).isEmpty()) {
      return Optional.empty();
    }
    List<Use> first = usesOfState(loop.body(), state);
    for (long trip = 0; trip < trips.getAsLong(); trip++) {
      int before = written.size();
      // A loop that has stopped covering tiles is not worth following, least of all in a nest.
      if (follow(loop.body(), first, integers.inIteration(loop, counter.get(), trip))
              != state.leaf()
          || written.size() == before) {
        return Optional.empty();
      }
    }
    return Optional.of(new Leaf(state.userId(), state.leaf()));
  }

  private List<Use> usesOfState(Computation callee, Use state) {
    return uses.of(callee, new Leaf(callee.parameterId(0), state.leaf()), NAMES);
  }
}
