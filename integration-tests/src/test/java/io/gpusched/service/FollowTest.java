package io.gpusched.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.device.DeviceException;
import io.gpusched.resource.Resources;
import io.gpusched.testkit.FakeDeviceSource;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class FollowTest extends ServiceScenario {
  private static final String FIRST = "GPU-fake-0";
  private static final long OWN_PID = 7;

  private final FakeDeviceSource source = FakeDeviceSource.of(2, "H100", "80Gi");

  private SchedulerService.Subscription follow() {
    return service.follow("n1", source, pid -> pid == OWN_PID);
  }

  private Gpu first() {
    return service.node("n1").orElseThrow().gpu(FIRST).orElseThrow();
  }

  @Test
  void aMissingNodeIsAddedAtOnce() {
    service.follow("host", source);
    assertThat(service.node("host")).hasValue(source.node("host"));
  }

  @Test
  void aFailedDeviceStopsItsWorkAndTakesWorkAgainOnRecovery() throws Exception {
    follow();
    Lease lease = service.acquire(job("a", 2));

    source.fail(FIRST, "XID 79");

    assertThat(firstStopOf(lease).get().message()).isEqualTo("lost GPUs [GPU-fake-0] of node n1");
    lease.close();
    Future<Lease> again = waitInLine(job("a", 2));
    source.recover(FIRST);
    assertThat(again.get().isOpen()).isTrue();
  }

  @Test
  void aFaultThatPassesBetweenTwoReadingsStillStopsTheWork() throws Exception {
    follow();
    Lease lease = service.acquire(job("a", 2));
    source.fail(FIRST, "XID 48");
    source.recover(FIRST);
    assertThat(firstStopOf(lease).get().cause()).isEqualTo(StopRequest.Cause.LOST);
  }

  @Test
  void modeAndOutsideUseAreFollowedButOwnProcessesAreNotCountedTwice() {
    follow();
    source.startProcess(FIRST, OWN_PID, "10Gi");
    source.startProcess(FIRST, 8, "4Gi");
    source.setComputeMode(FIRST, ComputeMode.EXCLUSIVE_PROCESS);
    eventually(() -> first().computeMode() == ComputeMode.EXCLUSIVE_PROCESS);
    assertThat(first().outsideMemoryBytes()).isEqualTo(4L << 30);
  }

  @Test
  void whatTheHostSetOnTheNodeIsKept() {
    Gpu shared = Gpu.builder(FIRST, 0).slots(4).build();
    service.putNode(Node.builder("n1").cpu("3").label("rack", "r1").putGpu(shared).build());
    follow();
    service.setCordoned("n1", true);

    source.fail(FIRST, "XID 79");
    eventually(() -> !first().isHealthy());

    assertThat(first().slots()).hasValue(4);
    assertThat(service.node("n1").orElseThrow())
        .returns(true, Node::isCordoned)
        .returns(Map.of("rack", "r1"), Node::labels)
        .returns(Resources.of("cpu", "3"), Node::resources);
  }

  @Test
  void followingOutlastsAnOutageButDoesNotStartInOne() {
    follow();
    source.startOutage("driver reloading");
    assertThatThrownBy(() -> service.follow("n2", source)).isInstanceOf(DeviceException.class);
    assertThat(service.node("n2")).isEmpty();
    assertThat(first().isHealthy()).isTrue();

    source.endOutage();
    source.setComputeMode(FIRST, ComputeMode.PROHIBITED);

    eventually(() -> first().computeMode() == ComputeMode.PROHIBITED);
  }

  @Test
  void aClosedSubscriptionOrARemovedNodeIsFollowedNoMore() {
    follow().close();
    service.follow("removed", source);
    service.removeNode("removed");
    service.follow("witness", source);

    source.fail(FIRST, "XID 79");
    eventually(() -> !service.node("witness").orElseThrow().gpus().get(0).isHealthy());

    assertThat(first().isHealthy()).isTrue();
    assertThat(service.node("removed")).isEmpty();
  }
}
