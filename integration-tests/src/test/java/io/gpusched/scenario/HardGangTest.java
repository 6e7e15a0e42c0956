package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static io.gpusched.scenario.Host.withGpu;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.FitTest;
import io.gpusched.placement.Reason;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Gangs and replicas that are placed only by a search, or by taking them in the right order. */
class HardGangTest {
  @Test
  void aGangTooLargeToRearrangeIsPlacedLargestReplicaFirst() {
    Map<Request, Request> largeBySmall =
        Map.of(
            Request.gpus(1), Request.gpus(2),
            Request.builder().cpu("20").build(), Request.builder().cpu("40").build(),
            Request.builder().memory("170Gi").build(), Request.builder().memory("340Gi").build());
    largeBySmall.forEach(
        (small, large) ->
            assertThat(
                    Host.of(130, 3)
                        .submit(Workload.builder("gang").replicas(130, small).replicas(130, large)))
                .containsExactly("start gang"));
  }

  @Test
  void aGangIsRearrangedUpTo256Replicas() {
    Host host = Host.of(firstFit(), node("n1", 4).build(), node("n2", 3).build());
    Supplier<Workload.Builder> mixed = () -> gang("mixed", 2, 2).replica(Request.gpus(3));
    assertThat(
            host.scheduler.preview(mixed.get().replicas(253, Request.gpus(0)).build()).isFeasible())
        .isTrue();
    host.submit(mixed.get().replicas(254, Request.gpus(0)));
    assertThat(host.why("mixed")).isEqualTo(Reason.SEARCH_LIMIT);
  }

  @Test
  void aGangIsShownNeverToFitIfOneKindOfItsReplicasCannot() {
    Host host = Host.of(20, 8);
    host.submit(
        gang("too-many-large", 21, 5).replicas(20, Request.gpus(1)),
        gang("too-many-small", 10, 5).replicas(41, Request.gpus(4)),
        gang("first-too-large", 1, 9).replicas(300, Request.gpus(0)));
    assertThat(Stream.of("too-many-large", "too-many-small", "first-too-large").map(host::why))
        .containsOnly(Reason.NEVER_FITS);
  }

  @Test
  void aSmallGangIsShownNeverToFitOnceEveryArrangementHasFailed() {
    Host host = Host.of(2, 4);
    host.submit(gang("gang", 2, 3).replica(Request.gpus(2)));
    assertThat(host.why("gang")).isEqualTo(Reason.NEVER_FITS);
  }

  @Test
  void equalReplicasSwapPlacesIfTheHostsTestTellsThemApart() {
    FitTest lastOnFirstNode =
        context -> context.replica() == 0 || context.node().name().equals("n1");
    Host host = Host.of(firstFit().fitTest(lastOnFirstNode), 2, 1).run(gang("gang", 2, 1));
    assertThat(host.where("gang")).containsExactly("n2[0]", "n1[0]");
  }

  @Test
  void aMixedGangIsRearrangedUntilItsChargeIsWithinTheMax() {
    Host host =
        Host.of(
            firstFit().queues(tree(queue("default").max(Limits.of("gpu", "1.2")))),
            Node.builder("large").gpus(1, "A100", "40Gi").build(),
            node("small", 1).build());
    Request byShare = Request.of(GpuClaim.share(0.8));
    host.run(
        Workload.builder("gang").replica(byShare).replica(Request.of(GpuClaim.memory("12Gi"))));
    assertThat(host.where("gang")).containsExactly("small[0]", "large[0]");
  }

  @Test
  void equalReplicasOfSeveralClaimsAreRearrangedAcrossDevices() {
    Request request = Request.builder().claim(GpuClaim.share(0.5)).claim(GpuClaim.whole(1)).build();
    Host host = Host.of(Schedulers.builder().policy(Policies.balanced()), 1, 6);
    assertThat(host.submit(Workload.builder("gang").replicas(4, request)))
        .containsExactly("start gang");
  }

  @Test
  void manyClaimsLeaveTheOnlyLargeDeviceToTheLastWhichNeedsIt() {
    Node node = withGpu(node("n1", 8).build(), 0, gpu -> gpu.memory("80Gi"));
    Request.Builder request = Request.builder();
    IntStream.range(0, 7).forEach(claim -> request.claim(GpuClaim.share(0.6)));
    Host host =
        Host.of(firstFit(), node)
            .run(Workload.builder("w").replica(request.claim(GpuClaim.memory("40Gi")).build()));
    assertThat(host.allocation("w").assignments().get(0).gpuIdsByClaim()).endsWith(List.of("0"));
  }

  @Test
  void claimsThatNeedSeveralDevicesFollowTheDevicePolicy() {
    Request two = Request.builder().claim(GpuClaim.share(0.6)).claim(GpuClaim.share(0.6)).build();
    Host host = Host.of(firstFit().devicePolicy(device -> device.usage().gpu().index()), 1, 4);
    assertThat(host.run(Workload.builder("w").replica(two)).where("w")).containsExactly("n1[3, 2]");
  }

  @Test
  void aSliceTakesTheLargerDeviceOfANodeIfOnlyThatKeepsItsQueueWithinItsMax() {
    Node node = withGpu(node("n1", 2).build(), 1, gpu -> gpu.memory("80Gi").slots(1));
    Host host =
        Host.of(firstFit().queues(tree(queue("default").max(Limits.of("gpu", "0.2")))), node);
    assertThat(host.run(job("slice", GpuClaim.memory("8Gi"))).where("slice"))
        .containsExactly("n1[1]");
  }

  @Test
  void slotsOnSeveralDevicesGoWhereMostAreFreeIfThePolicyLeavesAReplicaOut() {
    Node node = Node.builder("n1").gpus(3, Gpu.builder("0", 0).slots(2).build()).build();
    Request pair = Request.of(GpuClaim.slot().toBuilder().count(2).build());
    assertThat(Host.of(firstFit(), node).submit(Workload.builder("pairs").replicas(3, pair)))
        .containsExactly("start pairs");
  }

  @Test
  void anInitSliceReusesTheWholeGpuOfItsMainWorkThoughAnotherDeviceHasAGap() {
    Request request =
        Request.builder()
            .claim(GpuClaim.builder().share(0.5).stage(GpuClaim.Stage.INIT).build())
            .claim(GpuClaim.whole(1))
            .build();
    Host host =
        Host.of(1, 2).run(job("half", GpuClaim.share(0.5)), Workload.builder("w").replica(request));
    assertThat(host.where("w")).containsExactly("n1[1]");
  }

  @Test
  void theSlicesOfOneReplicaAreRearrangedUntilItsChargeIsWithinTheMax() {
    Request request =
        Request.builder()
            .claim(GpuClaim.builder().share(0.4).stage(GpuClaim.Stage.INIT).build())
            .claim(GpuClaim.share(0.8))
            .build();
    Node node = withGpu(node("n1", 2).build(), 1, gpu -> gpu.slots(1));
    Host host =
        Host.of(firstFit().queues(tree(queue("a").max(Limits.of("gpu", "1")), queue("b"))), node);
    host.run(
        job("half", GpuClaim.share(0.5)).queue("b"),
        Workload.builder("w").queue("a").replica(request));
    assertThat(host.where("w")).containsExactly("n1[1]");
  }
}
