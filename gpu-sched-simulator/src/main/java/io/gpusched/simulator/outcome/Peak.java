package io.gpusched.simulator.outcome;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.gpusched.cluster.Node;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Decision;
import io.gpusched.simulator.charge.GpuCharge;
import io.gpusched.trace.ReplayListener;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What ran at the last moment when the most GPU was allocated. For a fill, that is its end. */
public final class Peak implements ReplayListener {
  /** The thousandths of one device that one replica of a queue held. */
  public record Charge(String node, String gpuId, String queue, long millis) {}

  private final Map<AllocationId, Allocation> atPeak = new LinkedHashMap<>();
  private Map<AllocationId, Allocation> startedSince = new LinkedHashMap<>();
  private final List<AllocationId> releasedSince = new ArrayList<>();
  private Duration time = Duration.ZERO;
  private double percent;

  @Override
  public void onDecision(Duration now, Decision decision) {
    if (decision instanceof Decision.Allocated start) {
      startedSince.put(start.allocation().id(), start.allocation());
    } else if (decision instanceof Decision.Grown growth) {
      startedSince.put(growth.allocation().id(), growth.allocation());
    }
  }

  @Override
  public void onReplicasReleased(Duration now, Allocation allocation, List<Assignment> replicas) {
    startedSince.put(allocation.id(), allocation);
  }

  @Override
  public void onReleased(Duration now, Allocation allocation, boolean finished) {
    startedSince.remove(allocation.id());
    if (atPeak.containsKey(allocation.id())) {
      releasedSince.add(allocation.id());
    }
  }

  @Override
  public void onProgress(Duration now, double gpuAllocationPercent, int done) {
    if (gpuAllocationPercent >= percent) {
      percent = gpuAllocationPercent;
      time = now;
      releasedSince.forEach(atPeak::remove);
      atPeak.putAll(startedSince);
      releasedSince.clear();
      startedSince = new LinkedHashMap<>();
    }
  }

  /** Returns when the peak was. */
  public Duration time() {
    return time;
  }

  /** Returns what each replica that ran then was charged on each of its devices. */
  public List<Charge> charges(List<Node> cluster) {
    Map<String, Node> nodes = cluster.stream().collect(toMap(Node::name, node -> node));
    List<Charge> charges = new ArrayList<>();
    for (Allocation allocation : atPeak.values()) {
      Workload workload = allocation.workload();
      for (Assignment assignment : allocation.assignments()) {
        Request request = workload.replicas().get(assignment.replica());
        Node node = requireNonNull(nodes.get(assignment.node()));
        for (String id : assignment.gpuIds()) {
          long millis = GpuCharge.millis(request, assignment, node.gpu(id).orElseThrow());
          charges.add(new Charge(node.name(), id, workload.queue(), millis));
        }
      }
    }
    return charges;
  }
}
