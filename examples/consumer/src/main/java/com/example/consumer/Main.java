package com.example.consumer;

import io.gpusched.cluster.Node;
import io.gpusched.core.PreemptionPlanners;
import io.gpusched.core.SchedulerServices;
import io.gpusched.core.Schedulers;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.device.DeviceSource;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import io.gpusched.nvml.Nvml;
import io.gpusched.placement.Plan;
import io.gpusched.request.Request;
import io.gpusched.service.Lease;
import io.gpusched.service.SchedulerService;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.Optional;

/** Touches each part of the library once, and fails if one does not answer as it should. */
public final class Main {
  private Main() {}

  /** Runs the service, the planner, the gate and the search for a driver. */
  public static void main(String[] args) throws InterruptedException {
    try (SchedulerService service = SchedulerServices.start(Schedulers.builder().build());
        GpuGate gate = GpuGates.local()) {
      service.putNode(Node.builder("n1").gpus(1, "T4", "16Gi").build());
      try (Lease lease = service.acquire(Workload.of("batch", Request.gpus(1)));
          Permit permit = gate.client("batch").open().acquire()) {
        Workload urgent = Workload.builder("urgent").priority(1).replica(Request.gpus(1)).build();
        Plan plan = PreemptionPlanners.builder().build().plan(service.snapshot(), urgent);
        if (!plan.victims().equals(List.of(lease.allocation())) || permit.shouldYield()) {
          throw new IllegalStateException("unexpected answer: " + plan);
        }
      }
    }
    Optional<DeviceSource> gpus = Nvml.tryOpen();
    gpus.ifPresent(DeviceSource::close);
    System.out.printf(
        "Java %d, %s path, NVIDIA driver %s: ok%n",
        Runtime.version().feature(),
        Main.class.getModule().isNamed() ? "module" : "class",
        gpus.isPresent() ? "found" : "not found");
  }
}
