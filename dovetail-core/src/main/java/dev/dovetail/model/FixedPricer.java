package dev.dovetail.model;

import dev.dovetail.cost.Cost;
import dev.dovetail.cost.CostSource;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.FusionKind;
import dev.dovetail.hlo.attribute.Keys;
import dev.dovetail.plan.Block;
import java.util.Optional;

/** XLA's last resort: one of a few fixed sizes. Useful only as a baseline. */
public final class FixedPricer implements Pricer {
  private static final double LOW = 1;
  private static final double MEDIUM = 1_000;
  private static final double HIGH = 5_000;

  @Override
  public Optional<Cost> price(Block block, int id) {
    Instruction instruction = block.thunk(id).instruction();
    double size =
        switch (instruction.opcode()) {
          case CONVOLUTION -> HIGH;
          case CUSTOM_CALL -> MEDIUM;
          case FUSION ->
              switch (Keys.FUSION_KIND.find(instruction).orElse(FusionKind.OTHER)) {
                case LOOP -> MEDIUM;
                case OUTPUT -> HIGH;
                default -> LOW;
              };
          default -> instruction.opcode().isStart() ? HIGH : LOW;
        };
    return Optional.of(new Cost(size, CostSource.FIXED));
  }
}
