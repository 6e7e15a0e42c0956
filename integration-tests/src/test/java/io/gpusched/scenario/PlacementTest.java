package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.GpuUsage;
import io.gpusched.cluster.Node;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.FitTest;
import io.gpusched.placement.Reason;
import io.gpusched.policy.NodePolicy;
import io.gpusched.policy.Policy;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PlacementTest {
  private static Host twoByTwoWithTwoSlots(Policy policy) {
    Gpu gpu = Gpu.builder("0", 0).slots(2).build();
    return Host.of(
        Schedulers.builder().policy(policy),
        Node.builder("n1").gpus(2, gpu).build(),
        Node.builder("n2").gpus(2, gpu).build());
  }

  private static Host racks() {
    return Host.of(
        firstFit(),
        node("a1", 4).label("rack", "a").build(),
        node("bare", 8).build(),
        node("b1", 4).label("rack", "b").build(),
        node("b2", 4).label("rack", "b").build());
  }

  @Test
  void balancedSpreadsOverNodesAndThenOverGpus() {
    Host host = twoByTwoWithTwoSlots(Policies.balanced());
    host.submit(4, job("j", GpuClaim.slot()));
    assertThat(host.where("j1", "j2", "j3", "j4"))
        .containsExactly("n1[0]", "n2[0]", "n1[1]", "n2[1]");
  }

  @Test
  void packedSharesAGpuBeforeItOpensAnother() {
    Host host = twoByTwoWithTwoSlots(Policies.packed());
    host.submit(3, job("j", GpuClaim.slot()));
    assertThat(host.where("j1", "j2", "j3")).containsExactly("n1[0]", "n1[0]", "n1[1]");
  }

  @Test
  void antiAffinityPartsAGroupUnderAnyPolicy() {
    for (String policy : Policies.names()) {
      Host host = twoByTwoWithTwoSlots(Policies.named(policy));
      assertThat(
              host.submit(
                  3,
                  job("j", GpuClaim.slot())
                      .constraints(Constraints.builder().group("web").maxPerNode(1).build())))
          .hasSize(2);
      assertThat(host.where("j1", "j2")).as(policy).containsExactly("n1[0]", "n2[0]");
      assertThat(host.scheduler.explain("j3").nodesRuledOutBy())
          .isEqualTo(Map.of("anti-affinity", 2));
    }
  }

  @Test
  void aGroupsLimitBindsMembersThatComeLater() {
    Host host =
        Host.of(2, 4)
            .run(
                job("first", 1)
                    .constraints(Constraints.builder().group("web").maxPerNode(1).build()));
    host.run(
        job("second", 1).constraints(Constraints.builder().group("web").build()),
        job("stranger", 1));
    assertThat(host.where("second", "stranger")).containsExactly("n2[0]", "n1[1]");
  }

  @Test
  void eitherLevelCanBeSetAlonePerSchedulerOrPerWorkload() {
    Host host =
        Host.of(
            Schedulers.builder().nodePolicy(Policies.packed()).devicePolicy(Policies.balanced()),
            2,
            2);
    host.run(
        job("a", GpuClaim.share(0.2)),
        job("b", GpuClaim.share(0.3)),
        job("c", GpuClaim.share(0.1)).devicePolicy(Policies.packed()),
        job("d", GpuClaim.share(0.1)).nodePolicy(Policies.balanced()));
    assertThat(host.where("a", "b", "c", "d")).containsExactly("n1[0]", "n1[1]", "n1[1]", "n2[0]");
  }

  @Test
  void tiesGoToTheEarlierNodeAndTheLowerIndexNotToTheNameThatSortsFirst() {
    Host host =
        Host.of(
            Schedulers.builder().policy(Policies.named("none")),
            node("z", 12).build(),
            node("a", 12).build());
    assertThat(host.run(job("two", 2), job("next", 1)).where("next")).containsExactly("z[2]");
  }

  @Test
  void aUsersPolicySeesTheNodeAsItIsAndOnlyRanks() {
    List<String> seen = new ArrayList<>();
    NodePolicy recording =
        candidate -> {
          seen.add(
              "%s %s %s %d %s"
                  .formatted(
                      candidate.workloadId(),
                      candidate.workloadLabels(),
                      candidate.free(),
                      candidate.replicasHere(),
                      candidate.gpus().stream().map(GpuUsage::shareMillis).toList()));
          return Double.NEGATIVE_INFINITY;
        };
    Host host =
        Host.of(
            Schedulers.builder()
                .nodePolicy(recording)
                .devicePolicy(candidate -> candidate.usage().gpu().index()),
            1,
            2);
    host.run(
        Workload.builder("w")
            .label("team", "x")
            .replicas(2, Request.builder().cpu("4").claim(GpuClaim.share(0.25)).build()));
    assertThat(seen)
        .containsExactly(
            "w {team=x} {cpu=64, gpu=2, memory=512Gi} 0 [0, 0]",
            "w {team=x} {cpu=60, gpu=1.75, memory=512Gi} 1 [0, 250]");
    assertThat(host.where("w")).containsExactly("n1[1]", "n1[1]");
  }

  @Test
  void aGangStartsWholeOrHoldsNothing() {
    Host host = Host.of(2, 8);
    assertThat(host.submit(3, gang("g", 8, 1))).containsExactly("start g1", "start g2");
    assertThat(host.chargedGpuMillis()).isEqualTo(16_000);
  }

  @Test
  void workThatDoesNotFitDoesNotBlockThoseBehindIt() {
    Host host = Host.of(2, 5).run(job("one", 1), job("four", 4).policy(Policies.balanced()));
    assertThat(host.submit(job("five", 5), job("small", 1))).containsExactly("start small");
  }

  @Test
  void equalReplicasArePlacedIfAnyPlacementFitsWhateverThePolicyPrefers() {
    Host host = Host.of(Schedulers.builder().policy(Policies.packed()), 1, 3);
    host.run(
        Workload.builder("pairs")
            .replicas(3, Request.of(GpuClaim.builder().count(2).share(0.5).build())));
    assertThat(host.chargedGpuMillis()).isEqualTo(3000);
  }

  @Test
  void aMemorySliceTakesALargerDeviceIfOnlyThatKeepsItsQueueWithinItsMax() {
    Host host =
        Host.of(
            firstFit().queues(tree(queue("default").max(Limits.of("gpu", "0.2")))),
            node("small", 1).build(),
            Node.builder("large").gpus(1, "H100", "80Gi").build());
    assertThat(host.run(job("slice", GpuClaim.memory("8Gi"))).where("slice"))
        .containsExactly("large[0]");
  }

  @Test
  void aMixedGangIsRearrangedUntilItFits() {
    Host host = Host.of(firstFit(), node("n1", 4).build(), node("n2", 3).build());
    host.run(gang("mixed", 2, 2).replica(Request.gpus(3)));
    assertThat(host.where("mixed")).containsExactly("n1[0, 1]", "n1[2, 3]", "n2[0, 1, 2]");
  }

  @Test
  void aMixedGangTooHardToArrangeSaysThatTheSearchRanOut() {
    Host host = Host.of(20, 8);
    assertThat(host.submit(gang("hard", 11, 5).replicas(20, Request.gpus(4)))).isEmpty();
    assertThat(host.why("hard")).isEqualTo(Reason.SEARCH_LIMIT);
  }

  @Test
  void aGangKeepsToOneRack() {
    Host host =
        racks().run(gang("g", 2, 4).constraints(Constraints.builder().sameLabel("rack").build()));
    assertThat(host.where("g")).containsExactly("b1[0, 1, 2, 3]", "b2[0, 1, 2, 3]");
  }

  @Test
  void aGangThatFitsNoRackSaysSo() {
    Host host = racks();
    assertThat(
            host.submit(
                gang("g", 3, 4).constraints(Constraints.builder().sameLabel("rack").build())))
        .isEmpty();
    assertThat(host.scheduler.explain("g").message())
        .contains("no one rack has room for all 3 replicas");
  }

  @Test
  void modelsLabelsFiltersAndCordonsRuleNodesOut() {
    Host host =
        Host.of(
            firstFit(),
            node("model", 1).label("zone", "1").build(),
            node("label", 0).gpus(1, "H100", "80Gi").build(),
            node("filter", 0).gpus(1, "H100", "80Gi").label("zone", "1").build(),
            node("cordon", 1).cordoned(true).build());
    Constraints constraints =
        Constraints.builder()
            .gpuModels("A100", "H100")
            .nodeLabel("zone", "1")
            .nodeFilter(node -> !node.name().equals("filter"))
            .build();
    assertThat(host.submit(job("picky", 1).constraints(constraints))).isEmpty();
    assertThat(host.why("picky")).isEqualTo(Reason.NEVER_FITS);
    assertThat(host.scheduler.explain("picky").nodesRuledOutBy())
        .isEqualTo(Map.of("gpu-model", 1, "node-labels", 1, "node-filter", 1, "cordon", 1));
    assertThat(host.put(node("fine", 0).gpus(1, "A100", "40Gi").label("zone", "1").build()))
        .containsExactly("start picky");
  }

  @Test
  void anyNamedResourceIsCounted() {
    Host host =
        Host.of(firstFit(), node("n1", 0).build(), node("n2", 0).resource("rdma/hca", "1").build());
    assertThat(
            host.submit(
                2,
                Workload.builder("j").replica(Request.builder().resource("rdma/hca", "1").build())))
        .containsExactly("start j1");
    assertThat(host.scheduler.explain("j2").nodesShortOf()).isEqualTo(Map.of("rdma/hca", 2));
  }

  @Test
  void theHostsFitTestSeesTheNeighbors() {
    FitTest onePortEach =
        context ->
            context.neighbors().stream()
                .noneMatch(
                    neighbor -> neighbor.workload().labels().equals(context.workload().labels()));
    Host host =
        Host.of(firstFit().fitTest(onePortEach), 2, 4).run(gang("web", 2, 1).label("port", "80"));
    assertThat(host.where("web")).containsExactly("n1[0]", "n2[0]");
    assertThat(
            host.submit(job("clash", 1).label("port", "80"), job("other", 1).label("port", "81")))
        .containsExactly("start other");
    assertThat(host.scheduler.explain("clash").nodesRuledOutBy()).isEqualTo(Map.of("fit-test", 2));
  }
}
