package dev.dovetail.hlo.view;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.LoopAnnotations;
import dev.dovetail.io.Json;
import java.util.OptionalLong;

/** Replaced by {@code hlo.attribute.BackendConfig} and {@code LoopAnnotations}. */
public final class BackendConfig {
  private BackendConfig() {}

  public static Json of(Instruction instruction) {
    return dev.dovetail.hlo.attribute.BackendConfig.of(instruction);
  }

  public static boolean isSync(Instruction instruction) {
    return dev.dovetail.hlo.attribute.BackendConfig.isSync(instruction);
  }

  public static String communicationDomain(Instruction instruction) {
    return dev.dovetail.hlo.attribute.BackendConfig.communicationDomain(instruction);
  }

  public static boolean isCollectiveKernel(Instruction instruction) {
    return dev.dovetail.hlo.attribute.BackendConfig.isCollectiveKernel(instruction);
  }

  public static boolean forcesEarliest(Instruction instruction) {
    return dev.dovetail.hlo.attribute.BackendConfig.forcesEarliest(instruction);
  }

  public static Instruction withoutSync(Instruction instruction) {
    return dev.dovetail.hlo.attribute.BackendConfig.withoutSync(instruction);
  }

  public static OptionalLong knownTripCount(Instruction loop) {
    return LoopAnnotations.of(loop).tripCount();
  }
}
