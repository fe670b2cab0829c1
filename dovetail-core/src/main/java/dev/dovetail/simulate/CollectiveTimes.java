package dev.dovetail.simulate;

import dev.dovetail.result.Analysis;
import dev.dovetail.result.CollectiveTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds what an analysis says of a thunk of its plan. */
public final class CollectiveTimes {
  private final Map<List<String>, CollectiveTime> byPlace = new HashMap<>();

  public CollectiveTimes(Analysis analysis) {
    analysis.collectives().forEach(one -> byPlace.put(List.of(one.computation(), one.name()), one));
  }

  /** Empty if the thunk does not communicate. */
  public Optional<CollectiveTime> of(ThunkRef site) {
    return Optional.ofNullable(
        byPlace.get(List.of(site.block().computation().name(), site.thunk().instruction().name())));
  }
}
