package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.entry;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.GpuUsage;
import io.gpusched.cluster.Node;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.Reason;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Quantities;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Corners of the books that everyday work does not reach. */
class UnusualInputTest {
  private static Allocation start(String id, Workload workload, String node, String... gpus) {
    return Allocation.builder(AllocationId.of(id), workload, Instant.EPOCH)
        .assignment(Assignment.of(0, node, List.of(gpus)))
        .build();
  }

  @Test
  void ofSeveralLiveStartsOfOneWorkloadTheLatestIsShown() {
    Scheduler scheduler = Host.of(1, 4).scheduler;
    Workload workload = job("w", 1).build();
    List<Allocation> starts =
        IntStream.range(0, 4).mapToObj(i -> start("s" + i, workload, "n1", "" + i)).toList();
    starts.forEach(scheduler::restore);

    scheduler.release(starts.get(1).id());
    assertThat(scheduler.allocation("w")).contains(starts.get(3));
    scheduler.release(starts.get(3).id());
    assertThat(scheduler.allocation("w")).contains(starts.get(2));
    scheduler.release(starts.get(2).id());
    assertThat(scheduler.allocation("w")).contains(starts.get(0));
  }

  @Test
  void aLargeDomainIsKeptToAsASmallOneIs() {
    Host host =
        Host.of(
            firstFit(),
            IntStream.range(0, 1200)
                .mapToObj(n -> node("n" + n, 1).label("zone", "z" + n % 2).build())
                .toArray(Node[]::new));

    host.run(gang("gang", 3, 1).constraints(Constraints.builder().sameLabel("zone").build()));

    assertThat(host.where("gang")).containsExactly("n0[0]", "n2[0]", "n4[0]");
  }

  @Test
  void whenTheFavoriteRackIsTooSmallTheOneWithTheNextBestNodeIsTaken() {
    Host host = Host.of(Schedulers.builder().nodePolicy(node -> node.node().gpus().size()));
    List<Integer> sizes = List.of(2, 2, 2, 3, 3, 3, 3, 3, 3, 4);
    for (int n = 0; n < sizes.size(); n++) {
      host.put(node("n" + n, sizes.get(n)).label("rack", "r" + n / 3).build());
    }

    host.run(gang("gang", 3, 2).constraints(Constraints.builder().sameLabel("rack").build()));

    assertThat(host.where("gang")).containsExactly("n3[0, 1]", "n4[0, 1]", "n5[0, 1]");
  }

  @Test
  void aNodeThatMovesToAnotherRackCountsThere() {
    Host host =
        Host.of(
            firstFit(),
            node("n1", 1).label("rack", "a").build(),
            node("n2", 1).label("rack", "b").build());
    host.submit(gang("gang", 2, 1).constraints(Constraints.builder().sameLabel("rack").build()));

    assertThat(host.put(node("n2", 1).label("rack", "a").build())).containsExactly("start gang");
  }

  @Test
  void aQueueMayLimitOneNamedResourceAndLeaveTheOthersFree() {
    Node node =
        node("n1", 1).resource("hca", "4").resource("fpga", "4").resource("nic", "4").build();
    Host host = Host.of(firstFit(), node);
    host.scheduler.setQueues(tree(queue("default").max(Limits.of("hca", "1"))));
    Request others = Request.builder().resource("fpga", "4").resource("nic", "4").build();

    assertThat(
            host.submit(
                Workload.builder("others").replica(others),
                Workload.builder("two").replica(Request.builder().resource("hca", "2").build()),
                Workload.builder("unheard-of")
                    .replica(Request.builder().resource("tpu", "1").build())))
        .containsExactly("start others");
    assertThat(host.scheduler.explain("two").overLimit()).isEqualTo(Resources.of("hca", "1"));
    assertThat(host.scheduler.explain("unheard-of").nodesShortOf())
        .containsExactly(entry("tpu", 1));
  }

  @Test
  void tooManyResourceNamesAreRefused() {
    Resources.Builder names = Resources.builder();
    IntStream.range(3, 4096).forEach(i -> names.amount("r" + i, 1));
    Scheduler scheduler = firstFit().build();
    scheduler.putNode(Node.builder("n1").resources(names.build()).build());

    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.putNode(Node.builder("n2").resource("more", "1").build()))
        .withMessageContaining("4096 distinct names");
  }

  @Test
  void aNodeAtTheLargestCapacityCanBeReplacedButNotJoined() {
    Node largest = Node.builder("n1").memory(Long.toString(Long.MAX_VALUE)).build();
    Host host = Host.of(firstFit(), largest);
    host.put(largest.toBuilder().label("rack", "a").build());

    assertThatIllegalArgumentException()
        .isThrownBy(() -> host.put(Node.builder("n2").memory("1").build()))
        .withMessageContaining("total memory");
    assertThat(host.scheduler.stats().capacity()).isEqualTo(largest.capacity());
  }

  @Test
  void aPolicySeesTheReplicasPlacedSoFarAndWhatIsTakenOfEachDevice() {
    List<String> seen = new ArrayList<>();
    Schedulers.Builder settings =
        Schedulers.builder()
            .nodePolicy(
                node -> {
                  GpuUsage gpu = node.gpus().get(0);
                  seen.add(
                      "%s %s: %d here, %d free, %d %s %d"
                          .formatted(
                              node.workloadId(),
                              node.workloadLabels(),
                              node.replicasHere(),
                              node.free().gpuMillis(),
                              gpu.shareMillis(),
                              Quantities.format(gpu.memoryBytes()),
                              gpu.slots()));
                  assertThat(node.request().claims()).containsExactly(GpuClaim.share(0.25));
                  return 0;
                });
    Request quarter = Request.of(GpuClaim.share(0.25));

    Host.of(settings, 1, 1)
        .run(
            Workload.builder("a").replica(quarter),
            Workload.builder("b").label("k", "v").replicas(2, quarter));

    assertThat(seen)
        .containsExactly(
            "a {}: 0 here, 1000 free, 0 0 0",
            "b {k=v}: 0 here, 750 free, 250 4Gi 1",
            "b {k=v}: 1 here, 500 free, 500 8Gi 2");
  }

  @Test
  void aVetoSeesWhatIsAlreadyStopping() {
    Host host = Host.of(firstFit().victimVeto(set -> !set.alreadyStopping().isEmpty()), 1, 2);
    host.run(job("a", 1), job("b", 1));

    assertThat(host.submit(2, job("high", 1).priority(1)))
        .containsExactly("stop b", "reserve high1");
    assertThat(host.whyNoVictims("high2")).isEqualTo(Reason.VETOED);
  }

  @Test
  void lostWorkIsGpusTimesSecondsAndNeverNegative() {
    Set<Double> costs = new LinkedHashSet<>();
    Host host =
        Host.of(
            firstFit()
                .victimCost(
                    victim -> {
                      costs.add(victim.lostGpuSeconds());
                      return 1;
                    }),
            1,
            2);
    host.run(job("low", 2));
    Workload high = job("high", 1).priority(1).build();

    host.clock.advance(Duration.ofMillis(10_500));
    host.scheduler.preview(high);
    host.clock.advance(Duration.ofMinutes(-1));
    host.scheduler.preview(high);

    assertThat(costs).containsExactly(21.0, 0.0);
  }

  @Test
  void aCostThatIsNegativeOrEndlessIsReported() {
    for (double cost : new double[] {-1, Double.POSITIVE_INFINITY}) {
      Host host = Host.of(firstFit().victimCost(victim -> cost), 1, 1).run(job("low", 1));

      assertThat(host.submit(job("high", 1).priority(1))).isEmpty();
      assertThat(host.why("high")).isEqualTo(Reason.HOOK_FAILED);
    }
  }

  @Test
  void assignmentsShowTheDevicesIndexesInOrder() {
    Node node =
        node("n1", 0)
            .putGpu(Gpu.builder("b", 3).build())
            .putGpu(Gpu.builder("a", 7).build())
            .build();
    Request twoClaims =
        Request.builder().claim(GpuClaim.share(0.6)).claim(GpuClaim.whole(1)).build();
    Host host = Host.of(firstFit(), node).run(Workload.builder("w").replica(twoClaims));

    assertThat(host.allocation("w").assignments().get(0).gpuIndexes()).containsExactly(3, 7);
  }
}
