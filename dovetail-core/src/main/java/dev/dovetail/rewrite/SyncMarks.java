package dev.dovetail.rewrite;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.attribute.BackendConfig;
import java.util.ArrayList;

/** XLA's {@code is_sync} marks, which only describe its old order. */
public final class SyncMarks {
  private SyncMarks() {}

  public static HloModule clear(HloModule module) {
    var computations = new ArrayList<>(module.computations());
    computations.replaceAll(computation ->
        computation.instructions().stream()
                .anyMatch(each -> each.opcode().isStart() && BackendConfig.isSync(each))
            ? computation.withInstructions(
                computation.instructions().stream().map(BackendConfig::withoutSync).toList())
            : computation);
    return module.withComputations(computations);
  }
}
