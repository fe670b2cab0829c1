package dev.dovetail.rewrite;

import static java.util.Objects.requireNonNull;

import dev.dovetail.hlo.Instruction;
import dev.dovetail.hlo.attribute.BackendConfig;
import dev.dovetail.hlo.edit.ComputationEditor;
import dev.dovetail.hlo.edit.ModuleEditor;
import dev.dovetail.model.Links;
import dev.dovetail.plan.Peers;
import dev.dovetail.plan.Plan;
import dev.dovetail.util.Units;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Gives the collectives that stay within an NVLink domain a stream of their own, so that they do
 * not queue behind those that cross the network.
 *
 * <pre>
 * stream 0:  [ gather over hosts ][ gather in host ]   =&gt;   stream 0:  [ gather over hosts ]
 *                                                           stream 3:  [ gather in host ]
 * </pre>
 *
 * XLA would move one that overlaps no kernel to the compute stream, where it must not overtake the
 * others. An empty tuple ahead of its done prevents that, and costs nothing. The order has to be
 * found anew, as two collectives whose ranks overlap may now not be in flight together.
 */
public final class StreamsByLink implements Pass {
  private final Links links;

  public StreamsByLink(Links links) {
    this.links = links;
  }

  @Override
  public Stream<Candidate> propose(Plan plan) {
    Map<Boolean, List<CollectiveSite>> byCrossing =
        plan.blocks().stream()
            .flatMap(block -> CollectiveSite.in(plan.module(), block).stream())
            .filter(CollectiveSite::isAsync)
            .collect(Collectors.partitioningBy(site -> links.crossesDomains(site.communication())));
    List<CollectiveSite> local = requireNonNull(byCrossing.get(false));
    List<Peers> crossing = peers(requireNonNull(byCrossing.get(true)));
    if (plan.streams().collectiveStreams() > 1
        || peers(local).stream()
            .noneMatch(near -> crossing.stream().anyMatch(near::isSafeBeside))) {
      return Stream.empty();
    }
    var editor = new ModuleEditor(plan.module());
    int moved = 0;
    for (CollectiveSite site : local) {
      ComputationEditor body = editor.edit(site.computation().name());
      Optional<Instruction> start = BackendConfig.onScaleUpFabric(body.get(site.issuer().name()));
      if (start.isPresent()) {
        body.update(start.get());
        body.replace(
            site.result().name(), ControlEdges.spaced(body.get(site.result().name()), editor));
        moved++;
      }
    }
    return moved == 0
        ? Stream.empty()
        : Stream.of(
            new Candidate(
                editor.result(),
                "Moved "
                    + Units.count(moved, "collective")
                    + " within a host to a stream of their own."));
  }

  private static List<Peers> peers(List<CollectiveSite> sites) {
    return sites.stream().map(site -> site.communication().peers()).distinct().toList();
  }
}
