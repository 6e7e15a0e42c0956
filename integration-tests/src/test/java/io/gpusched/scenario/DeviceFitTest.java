package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.withGpu;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.request.ContainerRequest;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.GpuMapping;
import io.gpusched.request.PodRequest;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DeviceFitTest {
  private static final Node TWO_GPUS = node("n1", 2).build();

  private static ContainerRequest gpus(int count) {
    return ContainerRequest.of(Map.of("nvidia.com/gpu", Integer.toString(count)));
  }

  private static ContainerRequest gpuMemory(String quantity) {
    return ContainerRequest.builder().claim(GpuClaim.memory(quantity)).build();
  }

  private static Workload.Builder pod(String id, PodRequest.Builder pod) {
    return Workload.builder(id).replica(pod.build().toRequest());
  }

  @Test
  void slicesFitPerDeviceAndNeverAgainstTheNodesTotal() {
    assertThat(Host.of(1, 2).submit(6, job("half", GpuClaim.share(0.5)))).hasSize(4);
    assertThat(Host.of(1, 2).submit(3, job("most", GpuClaim.share(0.6)))).hasSize(2);
  }

  @Test
  void twentySlicesOfOneTwentiethFillOneGpuOfAnySize() {
    Host host = Host.of(firstFit(), Node.builder("n1").gpus(1, "H100", "85017493503").build());
    assertThat(host.submit(21, job("slice", GpuClaim.share(0.05)))).hasSize(20);
    assertThat(host.chargedGpuMillis()).isEqualTo(1000);
  }

  @Test
  void aWholeGpuIsSharedWithNoOne() {
    Host host = Host.of(1, 2).run(job("whole", 1), job("slot", GpuClaim.slot()));
    assertThat(host.where("slot")).containsExactly("n1[1]");
    assertThat(host.submit(job("another", 1))).isEmpty();
  }

  @Test
  void memoryAloneTakesNoCompute() {
    Host host = Host.of(1, 1).run(job("memory", GpuClaim.memory("15Gi")));
    host.run(
        job("compute", GpuClaim.builder().share(1).memory("1Gi").build()),
        job("slot", GpuClaim.slot()));
    assertThat(host.submit(job("more", GpuClaim.memory("1")))).isEmpty();
  }

  @Test
  void outsideMemoryIsNotGivenAway() {
    Host host = Host.of(firstFit(), withGpu(TWO_GPUS, 0, gpu -> gpu.outsideMemoryBytes(8L << 30)));
    assertThat(host.run(job("large", GpuClaim.memory("12Gi"))).where("large"))
        .containsExactly("n1[1]");
    assertThat(host.submit(job("whole", 1))).isEmpty();
    assertThat(host.run(job("rest", GpuClaim.memory("8Gi"))).where("rest"))
        .containsExactly("n1[0]");
  }

  @Test
  void aDeviceOfUnknownSizeTakesSharesButNoNamedMemory() {
    Host host = Host.of(firstFit(), Node.builder("n1").gpus(1).build());
    assertThat(host.submit(job("named", GpuClaim.memory("1Mi")), job("share", GpuClaim.share(0.5))))
        .containsExactly("start share");
  }

  @Test
  void anExclusiveProcessDeviceAdmitsOneReplicaAndNoneBesideAnOutsideProcess() {
    Node node =
        withGpu(
            TWO_GPUS, 0, gpu -> gpu.computeMode(ComputeMode.EXCLUSIVE_PROCESS).outsideProcesses(1));
    Host host =
        Host.of(
            firstFit(), withGpu(node, 1, gpu -> gpu.computeMode(ComputeMode.EXCLUSIVE_PROCESS)));
    assertThat(host.submit(2, job("tiny", GpuClaim.share(0.01)))).containsExactly("start tiny1");
    assertThat(host.where("tiny1")).containsExactly("n1[1]");
  }

  @Test
  void multiProcessWorkGoesToADefaultModeGpu() {
    Host host =
        Host.of(
            firstFit(),
            withGpu(TWO_GPUS, 0, gpu -> gpu.computeMode(ComputeMode.EXCLUSIVE_PROCESS)));
    host.run(job("forks", 1).constraints(Constraints.builder().multiProcess(true).build()));
    assertThat(host.where("forks")).containsExactly("n1[1]");
  }

  @Test
  void prohibitedAndUnhealthyDevicesAdmitNothing() {
    Node node =
        withGpu(
            withGpu(TWO_GPUS, 0, gpu -> gpu.computeMode(ComputeMode.PROHIBITED)),
            1,
            gpu -> gpu.healthy(false));
    assertThat(Host.of(firstFit(), node).submit(job("slot", GpuClaim.slot()), job("whole", 1)))
        .isEmpty();
  }

  @Test
  void aQueueIsChargedTheLargestOfShareMemoryAndSlot() {
    Host host =
        Host.of(
            firstFit(),
            Node.builder("n1")
                .gpus(1, Gpu.builder("0", 0).memory("40900Mi").slots(3).build())
                .build());
    assertThat(host.run(job("memory", GpuClaim.memory("4090Mi"))).chargedGpuMillis())
        .isEqualTo(100);
    assertThat(host.run(job("slot", GpuClaim.slot())).chargedGpuMillis()).isEqualTo(100 + 334);
    assertThat(host.run(job("byte", GpuClaim.memory("1"))).chargedGpuMillis())
        .isEqualTo(100 + 334 + 1);
  }

  @Test
  void anInitContainerReusesTheAppContainersGpus() {
    Host host =
        Host.of(1, 8)
            .run(
                pod(
                    "pod",
                    PodRequest.builder()
                        .initContainer(gpus(4))
                        .container(gpus(1))
                        .container(gpus(1))));
    assertThat(host.chargedGpuMillis()).isEqualTo(4000);
    assertThat(host.allocation("pod").assignments().get(0).gpuIdsByClaim())
        .containsExactly(List.of("0", "1", "2", "3"), List.of("0"), List.of("1"));
  }

  @Test
  void anInitContainerReusesTheAppContainersGpuMemoryUnderAnyPolicy() {
    for (String policy : Policies.names()) {
      Host host = Host.of(Schedulers.builder().policy(Policies.named(policy)), 1, 4);
      host.run(
          pod(
              "pod",
              PodRequest.builder()
                  .initContainer(gpuMemory("4Gi"))
                  .container(gpuMemory("1Gi"))
                  .container(gpuMemory("1Gi"))));
      assertThat(host.chargedGpuMillis()).as(policy).isEqualTo(250);
    }
  }

  @Test
  void initContainersDoNotAddUp() {
    Host host = Host.of(firstFit(), Node.builder("n1").gpus(1, "A10", "20G").build());
    host.run(
        pod(
            "pod",
            PodRequest.builder()
                .initContainer(gpuMemory("10G"))
                .initContainer(gpuMemory("10G"))
                .initContainer(gpuMemory("10G"))
                .initContainer(ContainerRequest.of(Map.of()))));
    assertThat(host.chargedGpuMillis()).isEqualTo(500);
  }

  @Test
  void aSidecarCountsBesideOnlyTheInitContainersAfterIt() {
    assertThat(
            Host.of(1, 8)
                .run(
                    pod(
                        "before",
                        PodRequest.builder()
                            .sidecar(gpus(1))
                            .initContainer(gpus(4))
                            .container(gpus(2))))
                .chargedGpuMillis())
        .isEqualTo(5000);
    assertThat(
            Host.of(1, 4)
                .run(
                    pod(
                        "after",
                        PodRequest.builder()
                            .initContainer(gpus(4))
                            .sidecar(gpus(1))
                            .container(gpus(2))))
                .chargedGpuMillis())
        .isEqualTo(4000);
  }

  @Test
  void claimsOfOneReplicaAreArrangedUntilTheyFit() {
    Request.Builder request = Request.builder();
    Stream.of(0.4, 0.4, 0.6, 0.6).forEach(share -> request.claim(GpuClaim.share(share)));
    assertThat(
            Host.of(1, 2).run(Workload.builder("pod").replica(request.build())).chargedGpuMillis())
        .isEqualTo(2000);
  }

  @Test
  void aClaimGoesOnlyToItsVendor() {
    Host host = Host.of(firstFit(), withGpu(TWO_GPUS, 1, gpu -> gpu.vendor("amd")));
    host.run(
        Workload.builder("amd")
            .replica(GpuMapping.standard().toRequest(Resources.of("amd.com/gpu", "1"))));
    assertThat(host.where("amd")).containsExactly("n1[1]");
  }

  @Test
  void severalGpusComeFromOneLinkGroupWhereOneHasRoom() {
    Node.Builder node = Node.builder("n1");
    IntStream.range(0, 8)
        .forEach(
            index ->
                node.putGpu(
                    Gpu.builder("g" + index, index).linkGroup(index < 4 ? "a" : "b").build()));
    Host host =
        Host.of(firstFit(), node.build()).run(job("two", 2), job("three", 3), job("rest", 3));
    assertThat(host.where("two", "three", "rest"))
        .containsExactly("n1[g0, g1]", "n1[g4, g5, g6]", "n1[g2, g3, g7]");
    assertThat(host.allocation("rest").assignments().get(0).environment())
        .containsEntry("CUDA_VISIBLE_DEVICES", "g2,g3,g7");
    assertThat(host.allocation("rest").assignments().get(0).gpuIndexes()).containsExactly(2, 3, 7);
  }
}
