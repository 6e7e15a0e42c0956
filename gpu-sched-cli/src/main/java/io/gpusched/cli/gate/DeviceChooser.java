package io.gpusched.cli.gate;

import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.core.Schedulers;
import io.gpusched.device.DeviceSource;
import io.gpusched.device.OwnProcesses;
import io.gpusched.gate.GpuGate;
import io.gpusched.placement.Plan;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** Chooses among the GPUs whose gates are free, and leaves out those that outside processes use. */
final class DeviceChooser implements UnaryOperator<List<String>> {
  /** Reading the driver takes milliseconds for each GPU. */
  private static final Duration KEPT_FOR = Duration.ofMillis(500);

  private final Scheduler scheduler = Schedulers.builder().build();
  private final Supplier<Node> host;
  private final Map<String, GpuGate> gates;
  private final int count;

  DeviceChooser(DeviceSource source, Map<String, GpuGate> gates, int count) {
    this.host =
        Suppliers.memoizeWithExpiration(
            () -> source.snapshot().toNode("host", OwnProcesses.none()), KEPT_FOR);
    this.gates = gates;
    this.count = count;
  }

  /** Returns as many as it needs if it can, and otherwise as many as there are. */
  @Override
  public List<String> apply(List<String> gateIds) {
    Map<String, String> gateByDevice =
        Maps.filterValues(Maps.transformValues(gates, GpuGate::gpuId), gateIds::contains);
    Node node = host.get();
    Set<String> free = gateByDevice.keySet();

    // The others stay in the node, so that the policy still knows how the devices are linked.
    scheduler.putNode(
        node.toBuilder()
            .gpus(
                node.gpus().stream()
                    .map(
                        gpu ->
                            asCard(gpu).healthy(gpu.isHealthy() && free.contains(gpu.id())).build())
                    .toList())
            .build());
    for (int wanted = Math.min(count, gateIds.size()); wanted > 0; wanted--) {
      Plan plan = scheduler.preview(Workload.of("command", Request.gpus(wanted)));
      if (plan.isFeasible()) {
        return plan.assignments().get(0).gpuIds().stream().map(gateByDevice::get).toList();
      }
    }
    return List.of();
  }

  /** A command takes whichever devices it can see, and a MIG instance counts as one. */
  private static Gpu.Builder asCard(Gpu gpu) {
    return gpu.migProfile().isEmpty()
        ? gpu.toBuilder()
        : Gpu.builder(gpu.id(), gpu.index())
            .computeMode(gpu.computeMode())
            .outsideProcesses(gpu.isUsedOutside() ? 1 : 0);
  }
}
