package dev.dovetail.model;

import dev.dovetail.cost.Cluster;
import dev.dovetail.cost.Cost;
import dev.dovetail.cost.CostSource;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Plan;
import dev.dovetail.util.Units;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Optional;

/**
 * Notices a profile whose times the hardware could not reach. Names recur from one size of a model
 * to the next, so the profile of a small trial covers the real module, and only the times tell.
 */
public final class ProfileDoubt {
  /** How many times the cluster's rates a time must imply to be doubted. */
  private static final double TOO_FAST = 2;

  /** Shorter work can live in a cache, and then beats the memory's rate. */
  private static final double LEAST_MICROS = 20;

  private static final double SHARE_WORTH_A_NOTE = 0.05;

  private record Doubted(String name, double givenMicros, double neededMicros) {}

  private ProfileDoubt() {}

  /** A warning, if such times would change a step in which each block runs so often. */
  public static Optional<String> note(
      Plan plan, Prices prices, Cluster cluster, double[] executions, double stepMicros) {
    var model = new ModelPricer(plan, cluster);
    var doubted = new ArrayList<Doubted>();
    double missingMicros = 0;
    for (Block block : plan.blocks()) {
      for (int id = 0; id < block.size(); id++) {
        Cost cost = prices.of(block, id);
        if (cost.source() == CostSource.PROFILE
            && block.thunk(id).communications().stream().noneMatch(ProfileDoubt::mayMoveLess)) {
          double needed = Collections.max(model.busyMicros(block, id).values());
          if (needed > Math.max(LEAST_MICROS, TOO_FAST * cost.micros())) {
            doubted.add(new Doubted(block.thunk(id).instruction().name(), cost.micros(), needed));
            missingMicros += executions[block.index()] * (needed - cost.micros());
          }
        }
      }
    }
    if (missingMicros <= SHARE_WORTH_A_NOTE * stepMicros) {
      return Optional.empty();
    }
    Doubted worst =
        Collections.max(
            doubted, Comparator.comparingDouble(one -> one.neededMicros - one.givenMicros));
    return Optional.of(
        "The profile gives "
            + Units.count(doubted.size(), "operation")
            + " less time than "
            + cluster.name()
            + " needs for the arithmetic or the bytes: "
            + worst.name
            + " has "
            + Units.time(worst.givenMicros)
            + ", but needs "
            + Units.time(worst.neededMicros)
            + ". It may come from a smaller module with the same names. If it comes from faster"
            + " hardware, give --cluster.");
  }

  /** Windows skip executions, and a ragged exchange's size is an upper limit. */
  private static boolean mayMoveLess(Communication one) {
    return one.isRagged() || one.isSendOrReceive();
  }
}
