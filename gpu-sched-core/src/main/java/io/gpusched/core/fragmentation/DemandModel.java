package io.gpusched.core.fragmentation;

import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import io.gpusched.request.GpuClaim;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What has been learnt: what free room is worth if requests go on as they have of late. */
final class DemandModel {
  /** The most host resources that are weighed. CPU and memory come first. */
  private static final int MOST_RESOURCES = 8;

  final DeviceWorth worth;
  final Shortage[] shortages;
  final Scarcity scarcity;

  /** From 0 if no work ends to 1 if it ends as fast as it comes. */
  final double turnover;

  DemandModel(List<Demand.Group> requests, Fleet fleet, int[] hostResources, double turnover) {
    Multiset<Shape> replicas = LinkedHashMultiset.create();
    for (Demand.Group request : requests) {
      replicas.add(request.shape(), request.shape().claimCount() == 0 ? 0 : request.count());
    }
    this.turnover = turnover;
    double[] requestsByShare = new double[DeviceWorth.WHOLE + 1];
    List<RequestKind> mix = new ArrayList<>();
    double demand = 0;
    for (Shape shape : replicas.elementSet()) {
      int count = replicas.count(shape);
      double gpus = 0;
      for (GpuClaim claim : shape.request().claims()) {
        int share = shape.chargeVaries() ? fleet.share(shape, claim) : claim.shareMillis();
        requestsByShare[share] += (double) count * claim.count();
        gpus += (double) claim.count() * share / DeviceWorth.WHOLE;
      }
      mix.add(new RequestKind(shape, gpus, gpus * count));
      demand += gpus * count;
    }
    double total = demand;
    mix.replaceAll(
        request -> new RequestKind(request.shape(), request.gpus(), request.weight() / total));
    int[] resourceIds =
        Arrays.stream(hostResources)
            .filter(id -> mix.stream().anyMatch(request -> request.shape().amount(id) > 0))
            .limit(MOST_RESOURCES)
            .toArray();
    worth = new DeviceWorth(requestsByShare);
    shortages =
        Arrays.stream(resourceIds).mapToObj(id -> new Shortage(id, mix)).toArray(Shortage[]::new);
    scarcity = new Scarcity(mix, fleet, resourceIds);
  }

  /** Returns the value of a class, given any one of its nodes. */
  NodeValue valueOf(NodeClass nodeClass, NodeState node) {
    NodeValue value = nodeClass.value;
    if (value == null || !value.isBy(this)) {
      value = new NodeValue(this, nodeClass.kind, node);
      nodeClass.value = value;
    }
    return value;
  }
}
