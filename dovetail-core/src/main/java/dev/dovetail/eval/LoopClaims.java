package dev.dovetail.eval;

import dev.dovetail.eval.scalar.Codec;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.LoopAnnotations;
import dev.dovetail.util.Units;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** What a loop's annotations claim, to be held against what its state and its condition do. */
public final class LoopClaims {
  private final Instruction loop;
  private final OptionalLong trips;
  private final int counterIndex;
  private final Optional<LoopAnnotations.Progression> progression;

  public LoopClaims(Instruction loop) {
    this.loop = loop;
    LoopAnnotations annotations = LoopAnnotations.of(loop);
    trips = annotations.tripCount();
    counterIndex = annotations.counterIndex().orElse(-1);
    progression = annotations.counter();
  }

  /** The {@code known_trip_count}. A GPU makes so many trips, and does not ask the condition. */
  public OptionalLong trips() {
    return trips;
  }

  /** Notes the claims that are not true as an iteration begins, or as the loop ends. */
  public void compare(Value state, boolean conditionHolds, Surroundings within) {
    long iteration = within.iteration();
    if (trips.isPresent() && conditionHolds != (iteration < trips.getAsLong())) {
      within
          .stale()
          .add(
              loop,
              "known_trip_count",
              iteration,
              "it is "
                  + trips.getAsLong()
                  + ", but the condition "
                  + (conditionHolds ? "still holds" : "fails")
                  + " after "
                  + Units.count(iteration, "trip")
                  + ". This run keeps to the count, as a GPU does.");
    }
    progression.ifPresent(values -> {
      long claimed = values.first() + values.stride() * iteration;
      if (state instanceof TupleValue(List<Value> elements)
          && counterIndex >= 0
          && counterIndex < elements.size()
          && elements.get(counterIndex) instanceof ArrayValue counter
          && counter.shape().elementCount() == 1
          && counter.longAt(0) != Codec.of(counter.shape().type()).fit(claimed)) {
        within
            .stale()
            .add(
                loop,
                "known_init_step",
                iteration,
                "it gives "
                    + claimed
                    + " after "
                    + Units.count(iteration, "trip")
                    + ", but the counter is "
                    + counter.longAt(0)
                    + ". This run goes by the counter; a GPU may not.");
      }
    });
  }
}
