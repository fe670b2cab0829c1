package dev.dovetail.gate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dovetail.collective.DeviceGrid;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Instruction;
import dev.dovetail.plan.Plan;
import java.util.ArrayList;

/** Asks the gate about modules for four devices. */
public final class Judging {
  private Judging() {}

  public static Plan plan(HloModule module) {
    return Plan.of(module, new DeviceGrid(1, 4), 1);
  }

  /** "accepted", or the rule and the reason. */
  public static String verdict(HloModule given, HloModule candidate) {
    return verdict(given, candidate, Gate.Limits.NONE);
  }

  static String verdict(HloModule given, HloModule candidate, Gate.Limits limits) {
    return new Gate(plan(given)).judge(candidate, limits) instanceof Judgement.Refused refused
        ? refused.rule() + ": " + refused.reason()
        : "accepted";
  }

  /** The module with an instruction moved to just before another of its computation. */
  public static HloModule moved(HloModule module, String name, String before) {
    return module.withComputations(
        module.computations().stream()
            .map(computation -> {
              if (computation.idOf(name) < 0 || computation.idOf(before) < 0) {
                return computation;
              }
              var instructions = new ArrayList<>(computation.instructions());
              Instruction taken = instructions.remove(computation.idOf(name));
              instructions.add(
                  instructions.indexOf(computation.instruction(computation.idOf(before))), taken);
              return computation.withInstructions(instructions);
            })
            .toList());
  }

  /** The text with each odd string, which it must hold, replaced by the next. */
  static String changed(String text, String... pairs) {
    String result = text;
    for (int i = 0; i < pairs.length; i += 2) {
      assertThat(result).contains(pairs[i]);
      result = result.replace(pairs[i], pairs[i + 1]);
    }
    return result;
  }
}
