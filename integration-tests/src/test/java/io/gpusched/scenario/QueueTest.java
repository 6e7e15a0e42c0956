package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static io.gpusched.scenario.Host.withGpu;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.Node;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Reason;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class QueueTest {
  @Test
  void theLeastSatisfiedGuaranteeIsServedFirst() {
    Host host =
        Host.of(
            0,
            0,
            queue("none"),
            queue("small", 1),
            queue("parent").child(queue("large", 4).build()));
    host.submit(2, job("n", 1).queue("none").priority(9));
    host.submit(2, job("s", 1).queue("small"));
    host.submit(4, job("l", 1).queue("parent.large"));
    assertThat(host.put(node("n1", 6).build()))
        .containsExactly("start s1", "start l1", "start l2", "start l3", "start l4", "start n1");
  }

  @Test
  void whatIsLeftIsSharedByWeight() {
    Host host = Host.of(0, 0, queue("light"), queue("heavy").weight(3));
    host.submit(8, job("l", 1).queue("light"));
    host.submit(8, job("h", 1).queue("heavy"));
    host.put(node("n1", 8).build());
    assertThat(host.scheduler.queueStats().get("light").allocated().gpuMillis()).isEqualTo(2000);
    assertThat(host.scheduler.queueStats().get("heavy").waiting()).isEqualTo(2);
    assertThat(host.scheduler.queueStats().get("root").waiting()).isEqualTo(8);
  }

  @Test
  void withinAQueuePriorityComesFirstAndThenSubmission() {
    assertThat(Host.of(1, 3).submit(job("a", 1), job("b", 1).priority(1), job("c", 1), job("d", 1)))
        .containsExactly("start b", "start a", "start c");
  }

  @Test
  void idleGuaranteeIsBorrowedUpToEveryMaxOnTheWay() {
    Host host =
        Host.of(
            1,
            8,
            queue("idle", 6),
            queue("org").max(Limits.of("gpu", "5")).child(queue("team", 1).build()));
    assertThat(host.submit(3, job("j", 2).queue("root.org.team"))).hasSize(2);
    Explanation why = host.scheduler.explain("j3");
    assertThat(why.reason()).isEqualTo(Reason.QUEUE_LIMIT);
    assertThat(why.limitingQueue()).contains("org");
    assertThat(why.overLimit()).isEqualTo(Resources.of("gpu", "1"));
  }

  @Test
  void aMaxOfZeroForbidsOnlyWhatItNames() {
    Host host = Host.of(1, 1, queue("default").max(Limits.of("gpu", "0")));
    assertThat(
            host.submit(
                job("gpu", GpuClaim.slot()),
                Workload.builder("cpu").replica(Request.builder().cpu("1").build())))
        .containsExactly("start cpu");
  }

  @Test
  void aTreeMayPromiseMoreThanTheClusterHasLeft() {
    Host host = Host.of(4, 8, queue("default", 32).max(Limits.of("gpu", "32")));
    host.put(withGpu(node("n1", 8).build(), 0, gpu -> gpu.healthy(false)));
    assertThat(host.submit(32, job("j", 1))).hasSize(31);
  }

  @Test
  void aNewTreeAppliesToWorkThatAlreadyRuns() {
    Host host = Host.of(1, 4, queue("a"), queue("b")).run(job("a", 4).queue("a"));
    assertThat(host.submit(job("b", 2).queue("b"))).isEmpty();
    host.scheduler.setQueues(tree(queue("a"), queue("b", 2)));
    assertThat(host.schedule()).containsExactly("stop a", "reserve b");
    assertThat(host.scheduler.queueStats().get("b").reserved().gpuMillis()).isEqualTo(2000);
  }

  @Test
  void workWhoseQueueIsRemovedIsNotLost() {
    Host host = Host.of(1, 1, queue("a"), queue("b")).run(job("runs", 1).queue("a"));
    host.submit(job("waits", 1).queue("a"));
    host.scheduler.setQueues(tree(queue("b")));
    assertThat(host.chargedGpuMillis()).isEqualTo(1000);
    assertThat(host.release("runs")).isEmpty();
    assertThat(host.why("waits")).isEqualTo(Reason.UNKNOWN_QUEUE);
    host.scheduler.setQueues(tree(queue("a")));
    assertThat(host.schedule()).containsExactly("start waits");
  }

  @Test
  void onlyALeafTakesWork() {
    Host host = Host.of(1, 1, queue("org").child(queue("team").build()));
    for (String path : List.of("org", "typo", "org.team.sub", "root")) {
      assertThatThrownBy(() -> host.submit(job("j", 1).queue(path)))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("queue " + path);
    }
    assertThat(host.scheduler.stats().submittedTotal()).isZero();
  }

  @Test
  void queuesThatComeAndGoByNameKeepTheirAccounts() {
    Scheduler scheduler = firstFit().build();
    scheduler.putNode(node("n1", 1).build());
    scheduler.submit(job("first", 1).queue("q0").build());
    scheduler.schedule();
    IntStream.range(1, 3000).forEach(n -> scheduler.submit(job("j" + n, 1).queue("q" + n).build()));
    assertThat(scheduler.queueStats().get("q0").allocated().gpuMillis()).isEqualTo(1000);
    scheduler.release(scheduler.allocation("first").orElseThrow().id());
    assertThat(scheduler.schedule()).hasSize(1);
    assertThat(scheduler.queueStats().get("q1").allocated().gpuMillis()).isEqualTo(1000);
    assertThat(scheduler.queueStats().get("root").waiting()).isEqualTo(2998);
    assertThat(scheduler.queueStats()).doesNotContainKey("q0");
  }

  @Test
  void eachStartCountsBeforeTheNextQueueIsChosen() {
    Host host = Host.of(1, 8, queue("a"), queue("b"));
    assertThat(
            host.submit(
                job("a1", 3).queue("a"),
                job("a2", 1).queue("a"),
                job("b1", 1).queue("b"),
                job("b2", 1).queue("b"),
                job("b3", 2).queue("b")))
        .containsExactly("start a1", "start b1", "start b2", "start b3", "start a2");
  }

  @Test
  void eachReservationCountsBeforeTheNextQueueIsChosen() {
    Host host = Host.of(1, 2, queue("a", 2), queue("b", 2), queue("rest"));
    host.submit(2, job("borrower", 1).queue("rest"));
    assertThat(
            host.submit(job("a1", 1).queue("a"), job("a2", 1).queue("a"), job("b1", 1).queue("b")))
        .containsExactly("stop borrower2", "reserve a1", "stop borrower1", "reserve b1");
  }

  @Test
  void aVictimsQueueMovesUpAsSoonAsTheVictimIsTold() {
    Host host = Host.of(1, 5, queue("owed", 1), queue("x"), queue("y"));
    host.run(job("x0", 4).queue("x"), job("y0", 1).queue("y").preemptible(false));
    assertThat(
            host.submit(
                job("preemptor", 1).queue("owed"),
                job("y1", 3).queue("y"),
                job("x1", 3).queue("x")))
        .containsExactly("stop x0", "reserve preemptor", "reserve x1");
  }

  @Test
  void aClusterThatIsOverItsMaxOfGpusStillStartsWorkThatUsesNone() {
    Host host = Host.of(1, 2).run(job("running", 2));
    QueueSpec root =
        queue("root").max(Limits.of("gpu", "1")).child(QueueSpec.of("default")).build();
    host.scheduler.setQueues(QueueTree.of(root));
    assertThat(host.submit(job("cpu", 0))).containsExactly("start cpu");
  }

  @Test
  void thePolicyChoosesAmongTheDevicesThatAMaxCanPayFor() {
    Host host =
        Host.of(
            firstFit().queues(tree(queue("default").max(Limits.of("gpu", "0.3")))),
            Node.builder("small").gpus(1, "T4", "16Gi").build(),
            Node.builder("medium").gpus(1, "A100", "40Gi").build(),
            Node.builder("large").gpus(1, "H100", "80Gi").build());
    assertThat(host.run(job("slice", GpuClaim.memory("8Gi"))).where("slice"))
        .containsExactly("medium[0]");
  }
}
