package io.gpusched.scenario;

import static io.gpusched.scenario.Host.cpu;
import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gpusched.cluster.Node;
import io.gpusched.placement.Reason;
import io.gpusched.queue.QueueSpec;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Quota by GPU model and by memory, and what keeps a guarantee within reach. */
class QuotaTest {
  private static final Constraints APART =
      Constraints.builder().group("apart").maxPerNode(1).build();

  private static Node node(String name, String model, String memory) {
    return Node.builder(name).cpu("64").gpus(8, model, memory).build();
  }

  private static Host twoModels(QueueSpec.Builder... queues) {
    return Host.of(
        firstFit().queues(tree(queues)), node("h", "H100", "80Gi"), node("a", "A10", "24Gi"));
  }

  private static List<String> nodesOf(Host host) {
    return host.scheduler.snapshot().allocations().stream()
        .flatMap(allocation -> allocation.assignments().stream())
        .map(Assignment::node)
        .toList();
  }

  @Test
  void aMaxByModelLeavesTheOtherModelsOpenWhateverItsLetterCase() {
    Host host = twoModels(queue("default").max(Limits.of("gpu/h100", "2")));
    host.submit(16, job("any", 1));
    assertThat(nodesOf(host)).hasSize(10).filteredOn("h"::equals).hasSize(2);
    assertThat(host.scheduler.explain("any16").overLimit())
        .isEqualTo(Resources.of("gpu/H100", "1"));
    assertThat(host.release("any1")).containsExactly("start any11");
  }

  @Test
  void aWorkloadsModelsMatchWhateverTheirLetterCase() {
    Host host =
        twoModels(queue("default"))
            .run(job("w", 1).constraints(Constraints.builder().gpuModels("a10").build()));
    assertThat(nodesOf(host)).containsExactly("a");
  }

  @Test
  void aMaxOfGpuMemoryCountsSlices() {
    Host host = twoModels(queue("default").max(Limits.of("gpu-memory", "24Gi")));
    assertThat(host.submit(4, job("slice", GpuClaim.memory("8Gi")))).hasSize(3);
    assertThat(host.why("slice4")).isEqualTo(Reason.QUEUE_LIMIT);
  }

  @Test
  void aMaxOfGpuMemorySendsWholeGpusToTheDevicesThatItCanPayFor() {
    Host host =
        Host.of(
                firstFit().queues(tree(queue("default").max(Limits.of("gpu-memory", "80Gi")))),
                node("large", "A100", "80Gi"),
                node("small", "A100", "40Gi"))
            .run(job("w", 2));
    assertThat(nodesOf(host)).containsExactly("small");
  }

  @Test
  void workGoesWhereItsQueueIsGuaranteedBeforeItBorrows() {
    Host host = twoModels(queue("default").guaranteed(Resources.of("gpu/A10", "2")));
    host.submit(3, job("any", 1));
    assertThat(nodesOf(host)).containsExactly("a", "a", "h");
  }

  @Test
  void aGuaranteeByModelIsReclaimedOnThatModelAlone() {
    Host host =
        twoModels(queue("owed").guaranteed(Resources.of("gpu/H100", "8")), queue("other"))
            .run(job("onA", 8).queue("other"), job("onH", 8).queue("other"));
    assertThat(host.submit(2, job("w", 8).queue("owed"))).containsExactly("stop onH", "reserve w1");
  }

  @Test
  void aGuaranteeOfGpuMemoryIsReclaimed() {
    Host host =
        twoModels(queue("owed").guaranteed(Resources.of("gpu-memory", "24Gi")), queue("other"))
            .run(job("onH", 8).queue("other"), job("onA", 8).queue("other"));
    assertThat(host.submit(job("w", 1).queue("owed"))).containsExactly("stop onA", "reserve w");
  }

  @Test
  void aNewTreeCountsTheModelsOfWorkThatRunsAlready() {
    Host host = twoModels(queue("default")).run(job("before", 2));
    host.scheduler.setQueues(tree(queue("default").max(Limits.of("gpu/H100", "2"))));
    host.run(job("after", 1));
    assertThat(nodesOf(host)).containsExactly("h", "a");
  }

  @Test
  void everyUsualNameForGpusBindsThem() {
    for (String name :
        List.of(
            "nvidia.com/gpu",
            "gpus",
            "GPU",
            "gres/gpu",
            "gpu:t4",
            "requests.nvidia.com/gpu",
            "nvidia.com/gpus",
            "nvidia.com/gpu/T4")) {
      Host host = Host.of(1, 8, queue("default").max(Limits.of(name, "2")));
      assertThat(host.submit(8, job("w", 1))).as(name).hasSize(2);
    }
  }

  @Test
  void aNameThatLooksLikeGpusAndWouldBindNothingIsRefused() {
    for (String name : List.of("num_gpus", "gpu/", "nvidia.com/gpumem")) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> queue("q").max(Limits.of(name, "2")))
          .withMessageContainingAll("max of queue q", name);
    }
  }

  @Test
  void amountsByModelThatContradictTheTotalAreRefused() {
    Map<String, String> passing = Map.of("gpu", "4", "gpu/H100", "3", "gpu/A10", "5");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> tree(queue("q").max(Limits.parse(passing))))
        .withMessageContainingAll("queue q", "gpu/A10");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> tree(queue("q").guaranteed(Resources.parse(passing))))
        .withMessageContainingAll("queue q", "by model");
    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                tree(
                    queue("p", 2)
                        .child(queue("q").guaranteed(Resources.of("gpu/H100", "3")).build())))
        .withMessageContaining("queue p");
  }

  @Test
  void aModelThatNoNodeHasIsNamedWithTheNearest() {
    assertThat(
            tree(queue("q").max(Limits.of("gpu/H1000", "1")))
                .warningsFor(node("h", "H100", "80Gi").gpus()))
        .containsExactly("queue q: no node has the GPU model 'H1000'. The nearest is 'H100'");
  }

  @Test
  void workThatIsNotPreemptibleLeavesASiblingItsGuarantee() {
    Host host = Host.of(1, 10, queue("a", 5), queue("b", 5));
    assertThat(host.submit(10, job("a", 1).queue("a").preemptible(false))).hasSize(5);
    assertThat(host.why("a6")).isEqualTo(Reason.GUARANTEED_TO_OTHERS);
    assertThat(host.submit(job("b", 5).queue("b"))).containsExactly("start b");
  }

  @Test
  void itMayHoldWhatNoOneIsGuaranteed() {
    Host host = Host.of(1, 10, queue("a", 5), queue("b", 5));
    host.submit(10, job("a", 1).queue("a").preemptible(false));
    assertThat(host.put(Host.node("n2", 2).cordoned(true).build()))
        .containsExactly("start a6", "start a7");
  }

  @Test
  void itLeavesASiblingItsGuaranteeUnderTheirParentsMax() {
    Host host =
        Host.of(
            4,
            8,
            queue("p")
                .max(Limits.of("gpu", "10"))
                .child(queue("a", 5).build())
                .child(queue("b", 5).build()));
    assertThat(host.submit(10, job("a", 1).queue("p.a").preemptible(false))).hasSize(5);
  }

  @Test
  void aQueueThatBorrowsCoresReclaimsItsOwnGpus() {
    Host host =
        Host.of(
                1,
                4,
                queue("a").guaranteed(Resources.builder().gpu("4").cpu("8").build()),
                queue("b"))
            .run(cpu("cores", "20").queue("a"), job("borrower", 4).queue("b"));
    Request request = Request.builder().cpu("4").gpus(4).build();
    assertThat(host.submit(Workload.builder("owed").queue("a").replica(request)))
        .containsExactly("stop borrower", "reserve owed");
  }

  @Test
  void aGangKeepsToOneModelUnlessItAllowsAMix() {
    Supplier<Host> cluster =
        () ->
            Host.of(
                firstFit(),
                node("v1", "V100", "32Gi"),
                node("a", "A100", "40Gi"),
                node("v2", "V100", "32Gi"));
    assertThat(nodesOf(cluster.get().run(gang("g", 2, 8)))).containsExactly("v1", "v2");

    Host host = cluster.get();
    assertThat(host.submit(gang("three", 3, 8))).isEmpty();
    assertThat(host.scheduler.explain("three").message()).contains("no one GPU model");
    host.run(gang("mixed", 3, 8).constraints(Constraints.builder().mixedModels(true).build()));
  }

  @Test
  void eachGroupOfReplicasMayHaveItsOwnModel() {
    Host host = twoModels(queue("default")).run(gang("g", 2, 4).replicas(4, Request.gpus(2)));
    assertThat(nodesOf(host)).containsExactly("h", "h", "a", "a", "a", "a");
  }

  @Test
  void sharesFitOnOneGpuAndInAQuotaOfOneIfTheyAddUpToAtMostOne() {
    Map.of(0.3333, 3, 1.0 / 3, 3, 0.1428, 7, 0.3334, 2, 0.5001, 1)
        .forEach(
            (share, fitting) ->
                assertThat(
                        Host.of(1, 1, queue("default").max(Limits.of("gpu", "1")))
                            .submit(8, job("w", GpuClaim.share(share))))
                    .as("shares of %s", share)
                    .hasSize(fitting));
  }

  @Test
  void workThatTakesAnyModelLeavesOthersTheOneThatTheyAreGuaranteed() {
    Host host = twoModels(queue("a", 8), queue("b").guaranteed(Resources.of("gpu/H100", "8")));
    host.submit(8, job("any", 1).queue("a"));
    assertThat(nodesOf(host)).hasSize(8).containsOnly("a");
  }

  @Test
  void explainStillNamesTheAccountOnceTheWorkloadHasReserved() {
    Host host =
        Host.of(1, 8, queue("default").maxPerUser(Limits.of("gpu", "2"))).run(job("first", 2));
    host.submit(job("second", 1));
    assertThat(host.after(Duration.ofDays(1))).containsExactly("reserve second");
    assertThat(host.why("second")).isEqualTo(Reason.USER_LIMIT);
    assertThat(host.scheduler.explain("second").message()).contains("maxPerUser", "reserved");
  }

  @Test
  void aModelWithoutItsPrefixGetsAWarning() {
    assertThat(
            tree(queue("q").max(Limits.of("nvidia.com/h100", "2")))
                .warningsFor(node("h", "H100", "80Gi").gpus()))
        .singleElement()
        .asString()
        .contains("gpu/h100");
  }

  @Test
  void reservedRoomThatComesToMixModelsIsGivenUp() {
    Host host = Host.of(2, 8).run(job("low", 8));
    host.submit(Host.gang("gang", 2, 8).priority(1));
    host.scheduler.putNode(Node.builder("n2").gpus(8, "A100", "40Gi").build());
    assertThat(host.release("low")).noneMatch(decision -> decision.startsWith("start"));
  }

  @Test
  void aMixedGangReclaimsItsModelOnceItsCoresComeFree() {
    Host host =
        Host.of(
            firstFit()
                .queues(
                    tree(queue("owed").guaranteed(Resources.of("gpu/A10", "2")), queue("other"))),
            Node.builder("cores").cpu("4").build(),
            Node.builder("a").cpu("1").gpus(2, "A10", "24Gi").build(),
            Node.builder("h").cpu("1").gpus(1, "H100", "80Gi").build());
    host.run(Host.cpu("running", "4").queue("owed"), job("borrower", 2).queue("other"));
    List<Request> replicas = List.of(Request.gpus(2), Request.builder().cpu("4").build());
    host.submit(Workload.builder("gang").queue("owed").replicas(replicas));

    assertThat(host.release("running")).containsExactly("stop borrower", "reserve gang");
  }

  @Test
  void preemptorsThatHoldTheQuotaByTheirReservationsUseANewNode() {
    Host host =
        Host.of(
                firstFit().queues(tree(queue("default").max(Limits.of("gpu-memory", "40Gi")))),
                2,
                1)
            .run(
                job("one", GpuClaim.memory("4Gi")).constraints(APART),
                job("two", GpuClaim.memory("4Gi")).constraints(APART));
    host.submit(2, job("urgent", 1).priority(9));

    assertThat(host.put(Host.node("added", 1).build())).contains("start urgent1");
  }
}
