package io.gpusched.testkit.audit;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Some replicas of a workload in their places: an allocation, a reservation, or a wish for one.
 *
 * @param charge what its queues pay
 * @param byDevice what they pay too, if they count GPUs by model or by memory
 * @param exact false if the charge rests on devices that are not known, and is only a lower bound
 */
public record Holding(
    Workload workload,
    List<Assignment> assignments,
    Resources charge,
    Resources byDevice,
    boolean exact) {

  /** Returns a holding, charged for the devices as these nodes describe them. */
  static Holding of(Workload workload, List<Assignment> assignments, Map<String, Node> nodes) {
    Resources host = Resources.none();
    Resources byDevice = Resources.none();
    long gpuMillis = 0;
    boolean exact = true;
    for (Assignment assignment : assignments) {
      Request request = workload.replicas().get(assignment.replica());
      host = host.plus(request.resources());
      Optional<Node> node = Optional.ofNullable(nodes.get(assignment.node()));
      boolean known = assignment.gpuIdsByClaim().size() == request.claims().size();
      long onDevices = 0;
      for (String id : assignment.gpuIds()) {
        Gpu gpu = node.flatMap(present -> present.gpu(id)).orElse(null);
        known &= gpu != null;
        if (gpu != null) {
          DeviceLoad load = DeviceLoad.of(request, assignment, gpu);
          onDevices += load.chargeMillisOn(gpu);
          byDevice =
              byDevice.plus(
                  Resources.builder()
                      .amount(Resources.gpuModel(gpu.model().orElse("")), load.chargeMillisOn(gpu))
                      .amount(Resources.GPU_MEMORY, load.memoryBytes())
                      .build());
        }
      }
      // A device costs at least a thousandth, known or not.
      long least = request.claims().stream().mapToLong(GpuClaim::count).max().orElse(0);
      gpuMillis += Math.max(onDevices, Math.max(least, request.gpuMillis()));
      exact &= known || costsTheSameAnywhere(request.claims());
    }
    Resources charge = host.toBuilder().amount(Resources.GPU, gpuMillis).build();
    return new Holding(workload, assignments, charge, byDevice, exact);
  }

  /** Returns its charge in every resource that a quota can name. */
  public Resources fullCharge() {
    return charge.plus(byDevice);
  }

  private static boolean costsTheSameAnywhere(List<GpuClaim> claims) {
    return claims.size() == 1 && claims.get(0).shareMillis() > 0 && !claims.get(0).namesMemory();
  }

  /** Returns the names of its nodes, each once. */
  public Set<String> nodes() {
    Set<String> nodes = new LinkedHashSet<>();
    assignments.forEach(assignment -> nodes.add(assignment.node()));
    return nodes;
  }

  /** Returns whether its queue has this path, or lies below it. */
  public boolean isIn(String path) {
    String queue = workload.queue();
    return path.equals(QueueTree.ROOT)
        || (queue.startsWith(path)
            && (queue.length() == path.length() || queue.charAt(path.length()) == '.'));
  }

  @Override
  public String toString() {
    return workload.id() + " on " + assignments;
  }
}
