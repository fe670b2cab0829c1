package dev.dovetail.analysis;

import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.hlo.attribute.FusionKind;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.hlo.view.Effects;
import dev.dovetail.hlo.view.LibraryCall;
import java.util.HashMap;
import java.util.Map;

/** The strongest effect of an instruction and of all that it runs, however that is wrapped. */
public final class DeepEffects {
  /** Weakest first. */
  public enum Kind {
    NONE,
    SIDE_EFFECT,
    /**
     * A custom call or an unknown operation that may communicate, with devices that nothing names.
     */
    OPAQUE_TRANSFER
  }

  private final HloModule module;
  private final Map<String, Kind> byComputation = new HashMap<>();

  public DeepEffects(HloModule module) {
    this.module = module;
  }

  public Kind of(Instruction instruction) {
    if (LibraryCall.mayCommunicate(instruction) || instruction.opcode() == Opcode.UNKNOWN) {
      return Kind.OPAQUE_TRANSFER;
    }
    Kind kind = Effects.hasSideEffect(instruction) ? Kind.SIDE_EFFECT : Kind.NONE;
    if (!isGeneratedKernel(instruction)) {
      for (String callee : instruction.calledComputations()) {
        kind = stronger(kind, within(callee));
      }
    }
    return kind;
  }

  /** Most of a module lies in these, and XLA fuses no effect into them. */
  private static boolean isGeneratedKernel(Instruction instruction) {
    return instruction.opcode() == Opcode.FUSION
        && Keys.FUSION_KIND.of(instruction) != FusionKind.CUSTOM;
  }

  private Kind within(String computation) {
    Kind kind = byComputation.get(computation);
    if (kind == null) {
      kind = Kind.NONE;
      for (Instruction instruction : module.computation(computation).instructions()) {
        kind = stronger(kind, of(instruction));
      }
      byComputation.put(computation, kind);
    }
    return kind;
  }

  private static Kind stronger(Kind one, Kind other) {
    return one.compareTo(other) >= 0 ? one : other;
  }
}
