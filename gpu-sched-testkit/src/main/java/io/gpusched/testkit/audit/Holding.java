package io.gpusched.testkit.audit;

import io.gpusched.cluster.Gpu;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;

/**
 * Some replicas of a workload in their places: an allocation, a reservation, or a wish for one.
 *
 * @param charge what its queues pay
 * @param exact false if the charge rests on devices that were never described
 */
public record Holding(
    Workload workload, List<Assignment> assignments, Resources charge, boolean exact) {

  /** Returns a holding, charged for the devices that {@code gpus} finds by node and id. */
  static Holding of(
      Workload workload,
      List<Assignment> assignments,
      BiFunction<String, String, Optional<Gpu>> gpus) {
    Resources host = Resources.none();
    long gpuMillis = 0;
    boolean exact = true;
    for (Assignment assignment : assignments) {
      Request request = workload.replicas().get(assignment.replica());
      host = host.plus(request.resources());
      if (assignment.gpuIdsByClaim().size() < request.claims().size()) {
        gpuMillis += request.gpuMillis();
        exact = false;
      }
      for (String id : assignment.gpuIds()) {
        Optional<Gpu> known = gpus.apply(assignment.node(), id);
        exact &= known.isPresent() || request.claims().stream().allMatch(GpuClaim::isWhole);
        Gpu gpu = known.orElseGet(() -> Gpu.builder(id, 0).build());
        gpuMillis += DeviceLoad.of(request, assignment, gpu).chargeMillis();
      }
    }
    Resources charge = host.toBuilder().amount(Resources.GPU, gpuMillis).build();
    return new Holding(workload, assignments, charge, exact);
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
