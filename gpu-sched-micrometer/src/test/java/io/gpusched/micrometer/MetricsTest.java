package io.gpusched.micrometer;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.core.SchedulerServices;
import io.gpusched.core.Schedulers;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.service.Lease;
import io.gpusched.service.SchedulerService;
import io.gpusched.workload.Workload;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MockClock;
import io.micrometer.core.instrument.simple.SimpleConfig;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class MetricsTest {
  private static final Duration HOUR = Duration.ofHours(1);

  private final MockClock clock = new MockClock();
  private final MeterRegistry registry = new SimpleMeterRegistry(SimpleConfig.DEFAULT, clock);
  private final Scheduler scheduler =
      Schedulers.builder().clock(() -> Instant.ofEpochMilli(clock.wallTime())).build();

  private double value(String name, String... tags) {
    return registry
        .get("gpusched." + name)
        .tags(tags)
        .meter()
        .measure()
        .iterator()
        .next()
        .getValue();
  }

  private static Workload job(String id, String queue) {
    return Workload.builder(id).queue(queue).user("ann").replica(Request.gpus(2)).build();
  }

  @BeforeEach
  void addANode() {
    scheduler.putNode(Node.builder("n1").gpus(2, "H100", "80Gi").build());
  }

  @Test
  void aSchedulersQueuesComeAndGoAndItsGpuHoursStay() {
    SchedulerMetrics metrics = new SchedulerMetrics("cluster", "east");
    metrics.bindTo(registry);
    scheduler.submit(job("a", "vision"));
    scheduler.submit(job("b", "speech"));
    scheduler.schedule();
    clock.add(HOUR);
    metrics.update(scheduler);
    assertThat(value("queue.gpus", "queue", "vision", "state", "allocated", "cluster", "east"))
        .isEqualTo(2);
    assertThat(value("queue.longest.wait", "queue", "speech")).isEqualTo(3600);

    scheduler.release(scheduler.allocation("a").orElseThrow().id());
    scheduler.schedule();
    metrics.update(scheduler);

    assertThat(registry.find("gpusched.queue.gpus").tag("queue", "vision").meters()).isEmpty();
    assertThat(value("gpu.hours", "queue", "vision", "user", "ann", "model", "H100")).isEqualTo(2);
    assertThat(value("waited")).isEqualTo(3600);
    assertThat(value("starts")).isEqualTo(2);
    metrics.close();
    assertThat(registry.getMeters()).isEmpty();
  }

  @Test
  void aServiceIsAskedWhenItsMetersAreReadAndReadsAsEmptyOnceItHasEnded() throws Exception {
    SchedulerService service = SchedulerServices.start(scheduler);
    new ServiceMetrics(service).bindTo(registry);
    try (service;
        Lease lease = service.acquire(job("a", "vision"))) {
      clock.add(HOUR);
      assertThat(value("gpus.allocated")).isEqualTo(2);
      assertThat(value("gpu.hours", "user", "ann")).isEqualTo(2);
    }
    assertThat(service.awaitTermination(HOUR)).isTrue();
    clock.add(HOUR);
    assertThat(value("nodes")).isZero();
  }

  @Test
  void aGatesClientsAreAddedUpByName() throws Exception {
    try (GpuGate gate = GpuGates.local();
        Permit one = gate.client("server").open().acquire();
        Permit other = gate.client("server").open().acquire()) {
      new GateMetrics(gate).bindTo(registry);
      assertThat(value("gate.clients", "gpu", gate.gpuId())).isEqualTo(2);
      assertThat(value("gate.permits", "client", "server")).isEqualTo(2);
    }
    clock.add(HOUR);
    assertThat(value("gate.clients")).isZero();
  }
}
