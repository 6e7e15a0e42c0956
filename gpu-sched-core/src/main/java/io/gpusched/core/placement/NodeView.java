package io.gpusched.core.placement;

import com.google.common.math.LongMath;
import com.google.common.primitives.Ints;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.GpuUsage;
import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ranking.Fullness;
import io.gpusched.policy.NodeCandidate;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import java.math.RoundingMode;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** A node as a user's policy sees it. */
record NodeView(Strategies strategies, NodeState state, Demand demand, int replica)
    implements NodeCandidate {
  Shape shape() {
    return demand.shape(replica);
  }

  GpuUsage usage(int device) {
    long memory = Math.min(Gpu.MAX_MEMORY_BYTES, used(device, NodeState.MEMORY));
    return GpuUsage.builder(state.gpu(device))
        .shareMillis(
            Ints.saturatedCast(
                LongMath.divide(used(device, NodeState.SHARE), 1000, RoundingMode.CEILING)))
        .memoryBytes(memory)
        .slots(Ints.saturatedCast(used(device, NodeState.SLOTS)))
        .build();
  }

  private long used(int device, int part) {
    return state.capacity(device, part) - state.free(device, part);
  }

  @Override
  public Node node() {
    return state.node();
  }

  @Override
  public Resources free() {
    long[] free = state.freeResources();
    for (int device = 0; device < state.deviceCount(); device++) {
      free[ResourceIds.GPU] += (Fullness.FULL - Fullness.ofDevice(state, device)) / 1000;
    }
    return strategies.ledger().ids().resources(free);
  }

  @Override
  public List<GpuUsage> gpus() {
    return IntStream.range(0, state.deviceCount()).mapToObj(this::usage).toList();
  }

  @Override
  public Request request() {
    return shape().request();
  }

  @Override
  public String workloadId() {
    return demand.workload().id();
  }

  @Override
  public Map<String, String> workloadLabels() {
    return demand.workload().labels();
  }

  @Override
  public int replicasHere() {
    return (int) state.bookings().stream().filter(booking -> booking.owner() == null).count();
  }
}
