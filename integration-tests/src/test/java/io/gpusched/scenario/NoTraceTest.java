package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gpusched.cluster.Node;
import io.gpusched.core.Policies;
import io.gpusched.core.PreemptionPlanners;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.preemption.PreemptionPlanner;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Previews, refused calls and things that have left change nothing later. */
class NoTraceTest {
  private static final int MORE_THAN_THE_LIMIT = 4200;

  private final Scheduler scheduler = firstFit().queues(tree(queue("default"))).build();

  private static Workload.Builder asking(String id, String resource) {
    return Workload.builder(id).replica(Request.builder().resource(resource, "1").build());
  }

  /** Does something with thousands of resource names in turn, and then uses one more for real. */
  private void assertNoNameIsKeptBy(Consumer<String> use) {
    IntStream.range(0, MORE_THAN_THE_LIMIT).forEach(n -> use.accept("example.com/r" + n));
    scheduler.putNode(node("n1", 0).resource("rdma/hca", "1").build());
    scheduler.submit(asking("real", "rdma/hca").build());
    scheduler.schedule();
    assertThat(scheduler.allocation("real")).isPresent();
    assertThat(scheduler.stats().allocated()).isEqualTo(Resources.of("rdma/hca", "1"));
  }

  @Test
  void aPreviewKeepsNoResourceName() {
    assertNoNameIsKeptBy(name -> scheduler.preview(asking("w", name).build()));
  }

  @Test
  void aPreviewThatDisplacesAReservationKeepsTheOrderOfThoseThatShareAVictim() {
    Host host = Host.of(1, 8).run(job("victim", 8));
    host.submit(job("first", 4).priority(5));
    host.submit(job("second", 4).priority(7));
    host.scheduler.preview(job("curious", 4).priority(6).build());

    host.scheduler.stopFailed(host.allocation("victim").id());

    assertThat(host.schedule())
        .containsExactly("unreserve first victim-stayed", "unreserve second victim-stayed");
  }

  @Test
  void aRefusedSubmitKeepsNoResourceName() {
    assertNoNameIsKeptBy(
        name ->
            assertThatIllegalArgumentException()
                .isThrownBy(() -> scheduler.submit(asking("w", name).queue("typo").build()))
                .withMessageContaining("typo"));
  }

  @Test
  void aWithdrawnWorkloadKeepsNoResourceName() {
    assertNoNameIsKeptBy(
        name -> {
          scheduler.submit(asking("w", name).build());
          scheduler.schedule();
          scheduler.withdraw("w");
        });
  }

  @Test
  void aReleasedWorkloadKeepsNoResourceName() {
    assertNoNameIsKeptBy(
        name -> {
          Allocation found = Allocation.of(asking("w", name).build(), "unknown", Instant.EPOCH);
          scheduler.restore(found);
          scheduler.release(found.id());
        });
  }

  @Test
  void aRemovedOrChangedNodeKeepsNoResourceName() {
    assertNoNameIsKeptBy(
        name -> {
          scheduler.putNode(node("n1", 0).resource(name, "1").build());
          scheduler.putNode(node("n2", 0).resource(name + "b", "1").build());
          scheduler.removeNode("n2");
        });
  }

  @Test
  void aReplacedQueueTreeKeepsNoResourceName() {
    assertNoNameIsKeptBy(
        name -> scheduler.setQueues(tree(queue("default").max(Limits.of(name, "0")))));
  }

  @Test
  void aStandAlonePlannerKeepsNoResourceName() {
    PreemptionPlanner planner = PreemptionPlanners.builder().build();
    ClusterSnapshot snapshot =
        ClusterSnapshot.builder(Instant.EPOCH).node(node("n1", 1).build()).build();
    for (int n = 0; n < MORE_THAN_THE_LIMIT; n++) {
      assertThat(planner.plan(snapshot, asking("w", "r" + n).build()).isFeasible()).isFalse();
    }
  }

  @Test
  void aCallThatPassesTheLimitOfNamesKeepsNoneOfThem() {
    Resources.Builder tooMany = Resources.builder();
    IntStream.range(0, 4094).forEach(n -> tooMany.amount("r" + n, 1));
    Request request = Request.builder().resources(tooMany.build()).build();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.submit(Workload.of("w", request)))
        .withMessageContaining("4096 distinct names");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> scheduler.putNode(Node.builder("n").resources(tooMany.build()).build()));
    assertNoNameIsKeptBy(name -> {});
  }

  @Test
  void aResourceIsNotMistakenForOneThatHadItsNumberBefore() {
    Host host = Host.of(firstFit(), node("n1", 0).resource("old", "1").build());
    host.run(asking("first", "old")).release("first");
    host.put(node("n1", 0).build());
    host.put(node("n1", 0).resource("new", "1").build());
    assertThat(host.submit(asking("second", "old"), asking("third", "new")))
        .containsExactly("start third");
  }

  @Test
  void aPreviewTeachesNoPolicy() {
    for (boolean previewFirst : List.of(false, true)) {
      Host host = Host.of(Schedulers.builder().policy(Policies.packed()), 1, 2);
      Workload.Builder second =
          job("second", GpuClaim.share(0.2)).policy(Policies.leastFragmentation());
      if (previewFirst) {
        host.scheduler.preview(second.build());
      }
      host.run(job("first", GpuClaim.share(0.5)), second);
      assertThat(host.where("second")).containsExactly("n1[1]");
    }
  }

  @Test
  void aPreviewLeavesNoQueueBehind() {
    Host host = Host.of(firstFit(), 1, 2);
    host.scheduler.preview(job("p", 1).queue("b").build());
    host.run(job("first", 1).queue("a"), job("second", 1).queue("b"));
    assertThat(host.scheduler.queueStats().keySet()).containsExactly("root", "a", "b");
  }
}
