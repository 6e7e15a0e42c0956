package io.gpusched.core.fragmentation;

import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import io.gpusched.request.Request;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** A ledger with nodes and a mix of requests, from which the parts of the policy can be made. */
final class Bench {
  final Ledger ledger = new Ledger();
  private final List<Demand.Group> mix = new ArrayList<>();
  private int started;

  static Node.Builder node(String name, int gpus) {
    return Node.builder(name).gpus(gpus, "A100", "40Gi");
  }

  static Request gpusAndCores(int gpus, int cores) {
    return Request.builder().gpus(gpus).cpu(Integer.toString(cores)).build();
  }

  NodeState add(Node.Builder node) {
    return ledger.putNode(node.build());
  }

  Shape shape(Request request, String... models) {
    Constraints constraints = Constraints.builder().gpuModels(models).build();
    return ledger
        .demands()
        .open(Workload.builder("w").replica(request).constraints(constraints).build())
        .shape(0);
  }

  Bench seen(int times, Request request, String... models) {
    mix.add(new Demand.Group(shape(request, models), times));
    return this;
  }

  AllocationState start(Request request, String node, String... gpus) {
    Workload workload = Workload.of("w" + started++, request);
    return ledger.restore(
        Allocation.builder(AllocationId.of(workload.id()), workload, Instant.EPOCH)
            .assignment(Assignment.of(0, node, List.of(gpus)))
            .build());
  }

  LeastFragmentation policy() {
    return new LeastFragmentation(ledger);
  }

  Fleet fleet() {
    return new Fleet(ledger.nodes().census());
  }

  DemandModel model(double turnover) {
    return new DemandModel(mix, fleet(), ledger.ids().hostResources(), turnover);
  }
}
