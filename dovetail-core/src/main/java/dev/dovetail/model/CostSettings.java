package dev.dovetail.model;

import dev.dovetail.cost.Cluster;
import dev.dovetail.cost.CollectiveTable;
import dev.dovetail.cost.CostModel;
import dev.dovetail.cost.Estimator;
import dev.dovetail.cost.Profile;
import dev.dovetail.hlo.HloModule;
import java.util.Optional;

/**
 * Where the costs of a plan come from. The first that knows an operation prices it: the cost model,
 * the profile, the table, the estimator.
 *
 * @param contention whether kernels, collectives and copies slow each other, and launches leave
 *     gaps
 */
public record CostSettings(
    Cluster cluster,
    Optional<CostModel> costModel,
    Optional<Profile> profile,
    Optional<CollectiveTable> table,
    Estimator estimator,
    boolean contention) {
  /** The same, for the modules that rewrites make of one. */
  public CostSettings forRewritesOf(HloModule module) {
    return new CostSettings(
        cluster,
        costModel,
        profile.map(measured -> measured.forRewritesOf(module)),
        table,
        estimator,
        contention);
  }
}
