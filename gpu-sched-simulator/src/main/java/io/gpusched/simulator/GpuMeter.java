package io.gpusched.simulator;

import static java.util.Objects.requireNonNull;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.request.Request;
import io.gpusched.simulator.charge.GpuCharge;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import java.util.HashMap;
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

  void add(Allocation allocation) {
    book(allocation, 1);
  }

  /** Returns how many GPUs the allocation was charged. */
  double remove(Allocation allocation) {
    return (double) book(allocation, -1) / GpuCharge.WHOLE;
  }

  double percent() {
    return capacityMillis == 0 ? 0 : 100.0 * allocatedMillis / capacityMillis;
  }

  private long book(Allocation allocation, int sign) {
    long total = 0;
    for (Assignment assignment : allocation.assignments()) {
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
