package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.job;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.GpuUsage;
import io.gpusched.cluster.Node;
import io.gpusched.core.Placers;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.Placer;
import io.gpusched.placement.Reason;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Links count between nodes. NUMA breaks ties, binds where asked, and never outranks the policy.
 */
class WithinANodeTest {
  private static final Constraints ONE_NUMA_NODE = Constraints.builder().sameNuma(true).build();

  /** Makes a node with a device for each character of a string, which names its link group. */
  private static Node linked(String name, String model, String groups) {
    return Node.builder(name)
        .gpus(
            IntStream.range(0, groups.length())
                .mapToObj(
                    i ->
                        Gpu.builder("" + i, i)
                            .model(model)
                            .linkGroup(groups.substring(i, i + 1))
                            .build())
                .toList())
        .build();
  }

  private static Node onNuma(int... numa) {
    return Node.builder("n")
        .gpus(
            IntStream.range(0, numa.length)
                .mapToObj(i -> Gpu.builder("" + i, i).memory("16Gi").numaNode(numa[i]).build())
                .toList())
        .build();
  }

  @Test
  void everyPolicyTakesTheNodeOnWhichTheFreeGpusAreLinked() {
    for (String policy : Policies.names()) {
      Host host =
          Host.of(
              Schedulers.builder().policy(Policies.named(policy)),
              linked("n1", "A", "ab"),
              linked("n2", "A", "aa"));
      assertThat(host.run(job("first", 2), job("second", 2)).where("first", "second"))
          .as(policy)
          .containsExactly("n2[0, 1]", "n1[0, 1]");
    }
  }

  @Test
  void linksDoNotDrawWorkToAnotherModel() {
    Host host = Host.of(Host.firstFit(), linked("n1", "cheap", "ab"), linked("n2", "dear", "aa"));
    assertThat(host.run(job("j", 2)).where("j")).containsExactly("n1[0, 1]");
  }

  @Test
  void numaDecidesOnlyBetweenDevicesThatThePolicyScoresAlike() {
    List<Gpu> gpus = onNuma(0, 0, 1, 1).gpus();
    Placer placer = Placers.of(Policies.balanced());
    List<GpuUsage> loads =
        IntStream.range(0, 4)
            .mapToObj(
                i -> GpuUsage.builder(gpus.get(i)).shareMillis(800 - 200 * i).slots(1).build())
            .toList();
    assertThat(placer.chooseGpus(loads, Request.of(GpuClaim.share(0.1))))
        .contains(List.of(gpus.get(3)));

    Host host = Host.of(Schedulers.builder().policy(Policies.balanced()), onNuma(0, 1, 0, 1, 0));
    assertThat(host.run(job("one", 1), job("three", 3)).where("one", "three"))
        .containsExactly("n[1]", "n[0, 2, 4]");
  }

  @Test
  void aBoundJobWaitsForOneNumaNodeAndPreemptsWithinOne() {
    Host host =
        Host.of(Host.firstFit(), onNuma(0, 0, 1, 1)).run(job("a", 1), job("b", 1), job("c", 1));
    host.release("b");
    assertThat(host.submit(job("bound", 2).constraints(ONE_NUMA_NODE))).isEmpty();
    assertThat(
            host.scheduler
                .preview(job("urgent", 2).constraints(ONE_NUMA_NODE).priority(1).build())
                .victims())
        .hasSize(1);
    assertThat(host.release("c")).containsExactly("start bound");
    assertThat(host.where("bound")).containsExactly("n[2, 3]");
  }

  @Test
  void aBoundJobNeverFitsWhereNumaNodesAreUnknownUnlessItHasOneGpu() {
    Host host = Host.of(1, 8).run(job("one", 1).constraints(ONE_NUMA_NODE));
    host.submit(job("two", 2).constraints(ONE_NUMA_NODE));
    assertThat(host.why("two")).isEqualTo(Reason.NEVER_FITS);
  }

  @Test
  void aNodeWithoutTwoGpusOnOneNumaNodeDoesNotHideOneThatIsOtherwiseAlike() {
    Host host =
        Host.of(
            Schedulers.builder(),
            onNuma(0, 1),
            Node.builder("alike").gpus(onNuma(0, 0).gpus()).build());

    host.run(Host.job("pair", 2).constraints(ONE_NUMA_NODE));

    assertThat(host.allocation("pair").assignments().get(0).node()).isEqualTo("alike");
  }

  @Test
  void aGangThatIsHardToPlaceStillKeepsEachReplicaOnOneNumaNode() {
    Request request =
        Request.builder().claim(GpuClaim.share(0.5)).claim(GpuClaim.memory("12Gi")).build();
    Host host = Host.of(firstFit(), onNuma(0, 1, 1)).run(Host.job("small", GpuClaim.memory("4Gi")));

    assertThat(host.submit(Workload.builder("two").replicas(2, request).constraints(ONE_NUMA_NODE)))
        .isEmpty();
  }
}
