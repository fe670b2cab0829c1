package dev.dovetail.optimize;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.view.Literals;
import dev.dovetail.util.Units;
import java.util.List;
import java.util.Optional;

/** The constants that a dump has left out. */
final class Elisions {
  private Elisions() {}

  static Optional<String> warning(HloModule module) {
    List<String> elided =
        module.computations().stream()
            .flatMap(computation -> computation.instructions().stream())
            .filter(Literals::isElided)
            .map(Instruction::name)
            .toList();
    return elided.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "The output cannot be executed: the dump left out the value of "
                + Units.some(elided)
                + ". Dump with --xla_dump_large_constants=true.");
  }
}
