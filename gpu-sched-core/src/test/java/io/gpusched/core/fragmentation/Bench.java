package io.gpusched.core.fragmentation;

import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ranking.NodeIndex;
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
public final class Bench {
  public final Ledger ledger = new Ledger();
  private final List<Demand.Group> mix = new ArrayList<>();
  private int started;

  public static Node.Builder node(String name, int gpus) {
    return Node.builder(name).gpus(gpus, "A100", "40Gi");
  }

  public static Request gpusAndCores(int gpus, int cores) {
    return Request.builder().gpus(gpus).cpu(Integer.toString(cores)).build();
  }

  public NodeState add(Node.Builder node) {
    return ledger.putNode(node.build());
  }

  public Shape shape(Request request, String... models) {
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

  public AllocationState start(Request request, String node, String... gpus) {
    Workload workload = Workload.of("w" + started++, request);
    return ledger.restore(
        Allocation.builder(AllocationId.of(workload.id()), workload, Instant.EPOCH)
            .assignment(Assignment.of(0, node, List.of(gpus)))
            .build());
  }

  public LeastFragmentation policy() {
    return new LeastFragmentation(ledger, new NodeIndex(ledger.nodes()));
  }

  Fleet fleet() {
    NodeIndex index = new NodeIndex(ledger.nodes());
    index.catchUp();
    return new Fleet(index.census());
  }

  DemandModel model(double turnover) {
    return new DemandModel(mix, fleet(), ledger.ids().hostResources(), turnover);
  }
}
