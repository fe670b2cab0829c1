package dev.dovetail.model;

import dev.dovetail.cost.Cost;
import dev.dovetail.cost.CostModel;
import dev.dovetail.cost.CostSource;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import java.util.List;
import java.util.Optional;

/** One source of costs. */
@FunctionalInterface
public interface Pricer {
  /** Knows no cost. */
  Pricer NONE = (_, _) -> Optional.empty();

  /** Knows that a send or a receive which never transfers takes no time. */
  Pricer SKIPPED_TRANSFERS =
      (block, id) -> {
        List<Communication> communications = block.thunk(id).communications();
        return !communications.isEmpty()
                && communications.stream().allMatch(Communication::isSkipped)
            ? Optional.of(new Cost(0, CostSource.MODEL))
            : Optional.empty();
      };

  /** The cost of a kernel, a collective or a start; empty if this source has none. */
  Optional<Cost> price(Block block, int id);

  default Pricer orElse(Pricer next) {
    return (block, id) -> price(block, id).or(() -> next.price(block, id));
  }

  static Pricer of(CostModel model) {
    return (block, id) ->
        model.micros(block.computation(), block.thunk(id).instruction()).stream()
            .mapToObj(micros -> new Cost(micros, CostSource.CUSTOM))
            .findFirst();
  }
}
