package io.gpusched.simulator;

import static java.util.Objects.requireNonNull;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.request.Request;
import io.gpusched.simulator.charge.GpuCharge;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Measures how much of a cluster's GPUs is allocated. No device counts as more than full. */
final class GpuMeter {
  private static final class Device {
    final Gpu gpu;
    long chargeMillis;

    Device(Gpu gpu) {
      this.gpu = gpu;
    }
  }

  /** What one allocation is charged since its last change, and was until then. */
  private static final class Use {
    long chargeMillis;
    Duration since = Duration.ZERO;
    double gpuSeconds;
  }

  private final Map<AllocationId, Use> uses = new HashMap<>();
  private final Map<String, Map<String, Device>> devicesByNode = new HashMap<>();
  private final long capacityMillis;
  private long allocatedMillis;

  GpuMeter(ClusterTrace trace) {
    capacityMillis = GpuCharge.capacityOf(trace);
    for (Node node : trace.nodes()) {
      Map<String, Device> devices = new HashMap<>();
      node.gpus().forEach(gpu -> devices.put(gpu.id(), new Device(gpu)));
      devicesByNode.put(node.name(), devices);
    }
  }

  /** Adds some replicas of an allocation. */
  void add(Allocation allocation, List<Assignment> replicas, Duration now) {
    change(allocation, replicas, 1, now);
  }

  void remove(Allocation allocation, List<Assignment> replicas, Duration now) {
    change(allocation, replicas, -1, now);
  }

  /** Removes all that is left of an allocation, and returns the GPU seconds that it was charged. */
  double end(Allocation allocation, Duration now) {
    remove(allocation, allocation.assignments(), now);
    return requireNonNull(uses.remove(allocation.id())).gpuSeconds;
  }

  private void change(Allocation allocation, List<Assignment> replicas, int sign, Duration now) {
    Use use = uses.computeIfAbsent(allocation.id(), absent -> new Use());
    use.gpuSeconds +=
        (double) use.chargeMillis / GpuCharge.WHOLE * SimulatedHost.seconds(now.minus(use.since));
    use.since = now;
    use.chargeMillis += sign * book(allocation, replicas, sign);
  }

  double percent() {
    return capacityMillis == 0 ? 0 : 100.0 * allocatedMillis / capacityMillis;
  }

  private long book(Allocation allocation, List<Assignment> replicas, int sign) {
    long total = 0;
    for (Assignment assignment : replicas) {
      Request request = allocation.workload().replicas().get(assignment.replica());
      for (String id : assignment.gpuIds()) {
        Device device =
            requireNonNull(requireNonNull(devicesByNode.get(assignment.node())).get(id));
        long charge = GpuCharge.millis(request, assignment, device.gpu);
        allocatedMillis -= Math.min(GpuCharge.WHOLE, device.chargeMillis);
        device.chargeMillis += sign * charge;
        allocatedMillis += Math.min(GpuCharge.WHOLE, device.chargeMillis);
        total += charge;
      }
    }
    return total;
  }
}
