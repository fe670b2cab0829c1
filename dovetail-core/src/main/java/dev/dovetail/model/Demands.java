package dev.dovetail.model;

import dev.dovetail.cost.Cluster;
import dev.dovetail.hlo.HloModule;
import dev.dovetail.hlo.Opcode;
import dev.dovetail.model.kernel.KernelModel;
import dev.dovetail.model.network.NetworkModel;
import dev.dovetail.plan.Block;
import dev.dovetail.plan.Communication;
import dev.dovetail.plan.Plan;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** How long each operation of a plan needs each {@link Resource}, going by its shapes alone. */
final class Demands {
  private final HloModule module;
  private final KernelModel kernels;
  private final NetworkModel network;
  private final Routes routes;

  Demands(Plan plan, Cluster cluster) {
    module = plan.module();
    kernels = new KernelModel(module, cluster);
    network = new NetworkModel(cluster);
    routes = new Routes(plan, cluster);
  }

  /** The busy time of each resource that an operation is known to use. */
  Map<Resource, Double> micros(Block block, int id) {
    var micros = new EnumMap<Resource, Double>(Resource.class);
    List<Communication> communications = block.step(id).communications();
    if (communications.isEmpty()) {
      PlainOperation plain = PlainOperation.of(module, block, id);
      KernelModel.Busy busy = kernels.busy(plain.work(), plain.operands());
      micros.put(Resource.MEMORY, busy.memoryMicros());
      micros.put(Resource.ARITHMETIC, busy.arithmeticMicros());
    }
    for (Communication one : communications) {
      NetworkModel.Busy busy = network.busy(routes.of(one), (double) one.bytes());
      if (one.opcode() != Opcode.RECV) {
        micros.merge(Resource.NVLINK_OUT, busy.nvlinkMicros(), Double::sum);
        micros.merge(Resource.NETWORK_OUT, busy.networkMicros(), Double::sum);
      }
      if (one.opcode() != Opcode.SEND) {
        micros.merge(Resource.NVLINK_IN, busy.nvlinkMicros(), Double::sum);
        micros.merge(Resource.NETWORK_IN, busy.networkMicros(), Double::sum);
      }
    }
    return micros;
  }
}
