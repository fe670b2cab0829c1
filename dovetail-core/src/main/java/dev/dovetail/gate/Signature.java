package dev.dovetail.gate;

import dev.dovetail.hlo.Computation;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.Alias;
import dev.dovetail.hlo.view.Stage;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What a module's caller relies on. */
final class Signature {
  private Signature() {}

  /** How a candidate differs in that; empty if it does not. */
  static Optional<String> change(HloModule given, HloModule candidate) {
    return Stream.of(
            differs("arguments", given, candidate, Signature::arguments),
            differs("results", given, candidate, module -> module.entry().root().shape()),
            differs("donations", given, candidate, module -> Set.copyOf(Alias.donations(module))),
            differs("partitions", given, candidate, Keys.NUM_PARTITIONS::find),
            differs("replicas", given, candidate, Keys.REPLICA_COUNT::find),
            differs("updates in place", given, candidate, Stage::updatesInPlace))
        .flatMap(Optional::stream)
        .findFirst();
  }

  private static Optional<String> differs(
      String what, HloModule given, HloModule candidate, Function<HloModule, Object> part) {
    return part.apply(given).equals(part.apply(candidate))
        ? Optional.empty()
        : Optional.of("its " + what + " are not the module's");
  }

  /** A sharding says which devices get the same data, which a proof of safety may rest on. */
  private static List<Object> arguments(HloModule module) {
    Computation entry = module.entry();
    return IntStream.range(0, entry.parameterCount())
        .mapToObj(number -> entry.instruction(entry.parameterId(number)))
        .<Object>map(parameter ->
            List.of(
                parameter.shape(),
                Keys.SHARDING.find(parameter),
                Keys.PARAMETER_REPLICATION.find(parameter)))
        .toList();
  }
}
