package dev.dovetail.report;

import dev.dovetail.hlo.Opcode;
import dev.dovetail.model.Prices;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Thunk;
import dev.dovetail.simulate.Span;
import dev.dovetail.simulate.Stretch;
import dev.dovetail.simulate.ThunkRef;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Says why an instruction has no span, and which span stands for it. */
final class Absences {
  private final Prices prices;
  private final Set<ThunkRef> drawn = new HashSet<>();
  private final Map<Block, ThunkRef> callers = new HashMap<>();
  private final Map<Block, Optional<ThunkRef>> firstSpans = new HashMap<>();

  /** An {@code Absence} in {@code page/types.d.ts}. */
  enum Reason {
    /** It waits for a start. */
    DONE,
    /** It runs within a call that is drawn as one span. */
    WITHIN,
    /** It is a call, a conditional or a loop, whose spans are drawn in its place. */
    IN_PLACE,
    PARAMETER,
    FREE,
    NOT_RUN;

    String text() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * @param host the instruction whose span stands for it
   */
  record Absence(Reason reason, Optional<ThunkRef> host) {}

  Absences(Subject subject) {
    prices = subject.prices();
    addSpans(subject.lanes().thunk());
    ThunkRef.all(subject.plan())
        .forEach(
            site -> site.thunk().callees().forEach(callee -> callers.putIfAbsent(callee, site)));
  }

  private void addSpans(Stretch stretch) {
    for (Span span : stretch.spans()) {
      if (!(span instanceof Span.Stall)) {
        drawn.add(span.site());
      }
      if (span instanceof Span.Loop loop) {
        addSpans(loop.iteration());
      }
    }
  }

  /** Empty if it has a span. */
  Optional<Absence> of(ThunkRef site) {
    return drawn.contains(site) ? Optional.empty() : Optional.of(explain(site));
  }

  private Absence explain(ThunkRef site) {
    Thunk thunk = site.thunk();
    if (thunk instanceof Thunk.Done done) {
      return startOf(site.block(), done)
          .map(start -> of(start).orElse(new Absence(Reason.DONE, Optional.of(start))))
          .orElse(new Absence(Reason.FREE, Optional.empty()));
    }
    if (thunk.instruction().opcode() == Opcode.PARAMETER) {
      return new Absence(Reason.PARAMETER, Optional.empty());
    }
    Optional<ThunkRef> inside = firstSpanCalledBy(thunk);
    if (inside.isPresent()) {
      return new Absence(Reason.IN_PLACE, inside);
    }
    if (thunk.callees().isEmpty() ? !costsTime(site) : isReached(site.block())) {
      return new Absence(Reason.FREE, Optional.empty());
    }
    Optional<ThunkRef> whole = drawnAsOne(site.block());
    return new Absence(whole.isEmpty() ? Reason.NOT_RUN : Reason.WITHIN, whole);
  }

  private boolean isReached(Block block) {
    return !callers.containsKey(block) || firstSpanIn(block).isPresent();
  }

  private boolean costsTime(ThunkRef site) {
    return Prices.takesTime(site.thunk()) && prices.of(site.block(), site.id()).micros() > 0;
  }

  private static Optional<ThunkRef> startOf(Block block, Thunk.Done done) {
    IntStream starts =
        done.startId() >= 0
            ? IntStream.of(done.startId())
            : IntStream.range(0, block.size()).filter(id -> Thunk.carries(block.thunk(id), done));
    return starts.mapToObj(id -> new ThunkRef(block, id)).findFirst();
  }

  private Optional<ThunkRef> firstSpanCalledBy(Thunk thunk) {
    return thunk.callees().stream().flatMap(callee -> firstSpanIn(callee).stream()).findFirst();
  }

  private Optional<ThunkRef> firstSpanIn(Block block) {
    Optional<ThunkRef> first = firstSpans.get(block);
    if (first == null) {
      first = Optional.empty();
      for (int id = 0; id < block.size() && first.isEmpty(); id++) {
        var site = new ThunkRef(block, id);
        first = drawn.contains(site) ? Optional.of(site) : firstSpanCalledBy(site.thunk());
      }
      firstSpans.put(block, first);
    }
    return first;
  }

  /** The nearest caller that is one bar in a lane, as an async call may be. */
  private Optional<ThunkRef> drawnAsOne(Block block) {
    return Optional.ofNullable(callers.get(block))
        .filter(caller -> firstSpanCalledBy(caller.thunk()).isEmpty())
        .flatMap(
            caller -> drawn.contains(caller) ? Optional.of(caller) : drawnAsOne(caller.block()));
  }
}
