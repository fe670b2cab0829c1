package dev.dovetail.hlo.attribute;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.io.Json;
import dev.dovetail.io.JsonWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TreeMap;

/**
 * What XLA has noted of a loop in its backend config. Nothing in XLA checks that it is true.
 *
 * @param counterIndex the element of the state that counts the iterations
 * @param counter the values that it takes
 * @param variables other elements of the state that advance evenly, by their index
 */
public record LoopAnnotations(
    OptionalLong tripCount,
    OptionalInt counterIndex,
    Optional<Progression> counter,
    Map<Integer, Progression> variables) {
  /** The values {@code first + stride * iteration}. */
  public record Progression(long first, long stride) {
    private Map<String, Object> every(long step, long skipped) {
      return JsonWriter.object(
          "init", String.valueOf(first + stride * skipped), "step", String.valueOf(stride * step));
    }
  }

  public LoopAnnotations {
    variables = Collections.unmodifiableMap(new TreeMap<>(variables));
  }

  public static LoopAnnotations of(Instruction loop) {
    Json config = BackendConfig.of(loop);
    Json trips = BackendConfig.member(config, "known_trip_count");
    Json index = BackendConfig.member(config, "known_induction_variable");
    var variables = new HashMap<Integer, Progression>();
    for (Json variable : BackendConfig.member(config, "dynamic_variables").items()) {
      variables.put(tupleIndex(variable), progression(variable));
    }
    return new LoopAnnotations(
        trips.isPresent()
            ? OptionalLong.of(Math.max(0, BackendConfig.integer(trips, "n")))
            : OptionalLong.empty(),
        index.isPresent() ? OptionalInt.of(tupleIndex(index)) : OptionalInt.empty(),
        Optional.of(BackendConfig.member(config, "known_init_step"))
            .filter(Json::isPresent)
            .map(LoopAnnotations::progression),
        variables);
  }

  /**
   * A loop with its annotations true once it skips some iterations, and then takes several a trip.
   */
  public static Instruction inStrides(Instruction loop, long skipped, long step) {
    LoopAnnotations noted = of(loop);
    Map<String, Object> members = JsonWriter.object();
    noted.tripCount.ifPresent(trips ->
        members.put("known_trip_count", Map.of("n", String.valueOf((trips - skipped) / step))));
    noted.counter.ifPresent(values -> members.put("known_init_step", values.every(step, skipped)));
    var variables = new ArrayList<Map<String, Object>>();
    noted.variables.forEach((index, values) -> {
      variables.add(values.every(step, skipped));
      variables.getLast().put("tuple_index", String.valueOf(index));
      members.put("dynamic_variables", variables);
    });
    return members.isEmpty()
        ? loop
        : BackendConfig.replacing(loop, List.copyOf(members.keySet()), members);
  }

  private static int tupleIndex(Json variable) {
    return (int) BackendConfig.integer(variable, "tuple_index");
  }

  private static Progression progression(Json values) {
    return new Progression(
        BackendConfig.integer(values, "init"), BackendConfig.integer(values, "step"));
  }
}
