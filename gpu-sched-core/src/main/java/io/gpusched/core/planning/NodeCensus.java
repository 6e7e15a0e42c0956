package io.gpusched.core.planning;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.request.GpuClaim;
import io.gpusched.resource.Resources;
import io.gpusched.workload.Constraints;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Counts, over all nodes, what keeps out the first replica of a workload that finds no place. */
final class NodeCensus {
  private final Map<String, Integer> shortOf = new TreeMap<>();
  private final Map<String, Integer> ruledOutBy = new TreeMap<>();
  private final GangPlacer placer;
  private final Demand demand;
  private final List<Booking> placed = new ArrayList<>();

  NodeCensus(GangPlacer placer, Demand demand) {
    this.placer = placer;
    this.demand = demand;
    Ledger ledger = placer.ledger();
    try (Transaction.Trial trial = ledger.transaction().begin()) {
      int stuck =
          placer
              .replicas()
              .bookAll(
                  demand,
                  demand.hardestFirst(),
                  placer.strategies().roomiest(),
                  ledger.nodes().cluster(),
                  placed);
      if (stuck >= 0) {
        ledger.nodes().all().forEach(node -> count(node, stuck));
      }
    }
  }

  Map<String, Integer> shortOf() {
    return Collections.unmodifiableMap(shortOf);
  }

  Map<String, Integer> ruledOutBy() {
    return Collections.unmodifiableMap(ruledOutBy);
  }

  /** Returns the counts as a clause that ends a sentence. */
  String describe() {
    int nodes = placer.ledger().nodes().all().size();
    if (nodes == 0) {
      return "there are no nodes";
    }
    if (placed.size() == demand.size()) {
      Constraints constraints = demand.workload().constraints();
      Stream<String> model =
          Stream.of("GPU model")
              .filter(
                  any ->
                      !constraints.allowsMixedModels()
                          && placer.ledger().nodes().inventory().models().size() > 1);
      String shared =
          Stream.concat(Stream.ofNullable(demand.sameLabel()), model)
              .collect(Collectors.joining(" and "));
      return shared.isEmpty() || demand.size() == 1
          ? "its replicas do not fit together"
          : "no one " + shared + " has room for all " + demand.size() + " replicas";
    }
    StringJoiner causes = new StringJoiner(", ");
    shortOf.forEach((resource, count) -> causes.add(count + " short of " + resource));
    ruledOutBy.forEach((constraint, count) -> causes.add(count + " ruled out by " + constraint));
    String progress =
        placed.isEmpty() ? "" : placed.size() + " of " + demand.size() + " replicas fit, and then ";
    return progress + "of " + nodes + (nodes == 1 ? " node, " : " nodes, ") + causes;
  }

  private void count(NodeState node, int replica) {
    Shape shape = demand.shape(replica);
    String obstacle = Fit.obstacle(node, demand);
    if (obstacle == null && !hasSuitableDevices(node, shape)) {
      boolean mig =
          shape.request().claims().stream().anyMatch(claim -> claim.migProfile().isPresent())
              || node.node().gpus().stream().allMatch(gpu -> gpu.migProfile().isPresent());
      obstacle = mig ? "mig-profile" : "gpu-model";
    }
    if (obstacle == null && placer.ledger().windows().obstacle(node, demand, replica) != null) {
      obstacle = "window";
    }
    if (obstacle == null && Fit.hasRoom(node, shape)) {
      obstacle = "fit-test";
    }
    if (obstacle != null) {
      ruledOutBy.merge(obstacle, 1, Integer::sum);
      return;
    }
    for (int id : Fit.resourcesLacking(node, shape)) {
      shortOf.merge(placer.ledger().ids().name(id), 1, Integer::sum);
    }
    if (!Fit.hasDevices(node, shape)) {
      shortOf.merge(Resources.GPU, 1, Integer::sum);
    }
  }

  /** A node with no devices at all is short of GPUs, not of the wrong kind. */
  private static boolean hasSuitableDevices(NodeState node, Shape shape) {
    for (GpuClaim claim : shape.request().claims()) {
      boolean found = node.deviceCount() == 0;
      for (int device = 0; !found && device < node.deviceCount(); device++) {
        found = Fit.suits(node.gpu(device), shape, claim);
      }
      if (!found) {
        return false;
      }
    }
    return true;
  }
}
