package dev.dovetail.plan;

import dev.dovetail.collective.Collectives;
import dev.dovetail.diagnostic.InvalidInputException;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.Frontend;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.LibraryCall;
import java.util.List;

/** Refuses a module that still describes the whole job, before XLA has added its collectives. */
public final class Partitioning {
  private Partitioning() {}

  public static void require(HloModule module) {
    if (module.isScheduled() || module.entry().name().contains("_spmd")) {
      return;
    }
    List<Instruction> all =
        module.computations().stream()
            .flatMap(computation -> computation.instructions().stream())
            .toList();
    boolean communicates =
        all.stream().anyMatch(instruction -> !Collectives.within(module, instruction).isEmpty());
    for (Instruction instruction : all) {
      if (LibraryCall.of(instruction).isForPartitioner()
          || (!communicates && isSharded(instruction))) {
        throw new InvalidInputException(
            instruction.position(),
            "this module is not yet partitioned, so its collectives are missing; use the dump's"
                + " *gpu_after_optimizations.txt, or give the dump folder");
      }
    }
  }

  private static boolean isSharded(Instruction instruction) {
    return Keys.SHARDING
            .written(instruction)
            .filter(sharding ->
                sharding.value().contains("devices=") || sharding.value().contains("mesh["))
            .isPresent()
        || Frontend.SHARDY_SHARDING.isIn(instruction);
  }
}
