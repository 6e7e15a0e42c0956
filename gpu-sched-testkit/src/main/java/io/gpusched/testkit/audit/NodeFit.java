package io.gpusched.testkit.audit;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Whether a newcomer's replicas on one node fit there, worked out from nothing. */
final class NodeFit {
  private record Replica(Workload workload, Assignment assignment) {
    Request request() {
      return workload.replicas().get(assignment.replica());
    }
  }

  private final Node node;
  private final Workload workload;
  private final List<Replica> own = new ArrayList<>();
  private final List<Replica> all = new ArrayList<>();

  NodeFit(Node node, Holding newcomer, List<Holding> others) {
    this.node = node;
    workload = newcomer.workload();
    collect(newcomer, own);
    all.addAll(own);
    others.forEach(other -> collect(other, all));
  }

  private void collect(Holding holding, List<Replica> replicas) {
    for (Assignment assignment : holding.assignments()) {
      if (assignment.node().equals(node.name())) {
        replicas.add(new Replica(holding.workload(), assignment));
      }
    }
  }

  Optional<String> fault() {
    String fault = constraintFault();
    for (int i = 0; fault == null && i < own.size(); i++) {
      fault = hostFault(own.get(i).request());
      fault = fault == null ? claimsFault(own.get(i)) : fault;
    }
    return Optional.ofNullable(fault);
  }

  private @Nullable String constraintFault() {
    Constraints constraints = workload.constraints();
    if (node.isCordoned()) {
      return "it is cordoned";
    }
    if (!node.labels().entrySet().containsAll(constraints.nodeLabels().entrySet())) {
      return "it lacks a required label";
    }
    if (constraints.nodeFilter().filter(filter -> !filter.test(node)).isPresent()) {
      return "the workload's filter rejects it";
    }
    int members = 0;
    int most = Integer.MAX_VALUE;
    for (Replica replica : all) {
      if (groupOf(replica.workload).equals(groupOf(workload))) {
        members++;
        most = Math.min(most, replica.workload.constraints().maxPerNode().orElse(most));
      }
    }
    return members > most ? "it holds too many replicas of the group" : null;
  }

  private static String groupOf(Workload workload) {
    return workload.constraints().group().orElse(workload.id());
  }

  private @Nullable String hostFault(Request request) {
    for (String name : request.resources().names()) {
      long left = node.resources().get(name);
      for (Replica replica : all) {
        left -= replica.request().resources().get(name);
        if (left < 0) {
          return name + " is overcommitted";
        }
      }
    }
    return null;
  }

  private @Nullable String claimsFault(Replica replica) {
    List<GpuClaim> claims = replica.request().claims();
    for (int i = 0; i < replica.assignment.gpuIdsByClaim().size(); i++) {
      for (String id : replica.assignment.gpuIdsByClaim().get(i)) {
        Gpu gpu = node.gpu(id).orElse(null);
        String fault = gpu == null ? "does not exist" : kindFault(gpu, claims.get(i));
        fault = fault == null && gpu != null ? roomFault(gpu, claims.get(i)) : fault;
        if (fault != null) {
          return "GPU " + id + " " + fault;
        }
      }
    }
    List<String> ids = replica.assignment.gpuIds();
    List<OptionalInt> numa =
        ids.stream().map(id -> node.gpu(id).orElseThrow().numaNode()).distinct().toList();
    boolean isApart =
        ids.stream().distinct().count() > 1 && (numa.size() > 1 || numa.get(0).isEmpty());
    return isApart && workload.constraints().requiresSameNuma()
        ? "its GPUs are not on one NUMA node"
        : null;
  }

  private @Nullable String kindFault(Gpu gpu, GpuClaim claim) {
    Set<String> models = workload.constraints().gpuModels();
    boolean exclusive = gpu.computeMode() == ComputeMode.EXCLUSIVE_PROCESS;
    if (!gpu.isHealthy() || gpu.computeMode() == ComputeMode.PROHIBITED) {
      return "admits no work";
    }
    if (!models.isEmpty() && gpu.model().filter(models::contains).isEmpty()) {
      return "is of the wrong model";
    }
    if (!claim.vendor().orElse(gpu.vendor()).equals(gpu.vendor())) {
      return "is from the wrong vendor";
    }
    if (claim.namesMemory() && gpu.memoryBytes().isEmpty()) {
      return "is of unknown size";
    }
    boolean isInstance = gpu.isPartOfACard();
    if (claim.migProfile().isPresent()
        ? !claim.migProfile().equals(gpu.migProfile())
        : isInstance && !claim.acceptsMig()) {
      return "is not of the MIG profile that is asked for";
    }
    if (gpu.isUsedOutside() && (exclusive || claim.takesAllOf(gpu))) {
      return "is used by an outside process";
    }
    return exclusive && workload.constraints().isMultiProcess() ? "admits one process" : null;
  }

  private @Nullable String roomFault(Gpu gpu, GpuClaim claim) {
    DeviceLoad load = DeviceLoad.NONE;
    for (Replica replica : all) {
      load = load.plus(DeviceLoad.of(replica.request(), replica.assignment, gpu));
    }
    boolean exclusive = gpu.computeMode() == ComputeMode.EXCLUSIVE_PROCESS;
    if (load.wholes() > 1) {
      return "is granted whole and also shared";
    }
    if (load.slots() > (exclusive ? 1 : gpu.slots().orElse(Gpu.MAX_SLOTS))) {
      return "has too many sharers";
    }
    if (claim.shareMillis() > 0 && load.computeMicros() > GpuClaim.WHOLE_MICROS) {
      return "has its compute overcommitted";
    }
    boolean tooFull = load.memoryBytes() + gpu.outsideMemoryBytes() > gpu.memoryBytes().orElse(0);
    return claim.memoryBytesOn(gpu) > 0 && tooFull ? "has its memory overcommitted" : null;
  }
}
