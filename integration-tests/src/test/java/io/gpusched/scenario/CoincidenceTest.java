package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Rules that only matter when several things happen at once. */
class CoincidenceTest {
  @Test
  void theTimerOfAWithdrawnWorkloadDoesNotHideALaterOne() {
    Host host = Host.of(1, 1, queue("default").preemptionDelay(Duration.ofSeconds(30)));
    host.run(job("low", 1)).submit(job("gone", 1).priority(1));
    host.scheduler.withdraw("gone");
    host.schedule();
    host.after(Duration.ofSeconds(100));

    host.submit(job("high", 1).priority(1));

    assertThat(host.scheduler.nextWakeUp()).contains(Instant.ofEpochSecond(130));
  }

  @Test
  void aReservedMemberOfAGroupAndTheOneThatItWaitsForCountOnce() {
    Constraints web = Constraints.builder().group("web").maxPerNode(2).build();
    Host host = Host.of(1, 1).run(job("old", 1).constraints(web));
    host.submit(job("new", 1).priority(1).constraints(web));

    assertThat(host.submit(2, job("cpu", 0).constraints(web))).containsExactly("start cpu1");
    assertThat(host.release("old")).contains("start reserved new");
  }

  @Test
  void aStartThatDisplacedAReservationStaysOnRecordWhenItIsTakenBack() {
    Host host = Host.of(1, 6, queue("a", 4), queue("b", 1).fence(true));
    host.run(job("victim", 4).queue("a"), job("stays", 1).queue("b"));
    host.submit(job("first", 3).queue("a").priority(3));
    assertThat(host.submit(job("borrower", 2).queue("b"))).containsExactly("reserve borrower");

    assertThat(
            host.submit(job("uncovered", 2).queue("a").priority(3), job("covered", 1).queue("a")))
        .containsExactly(
            "unreserve borrower displaced",
            "reserve covered",
            "unreserve covered displaced",
            "reserve uncovered");
  }

  @Test
  void noVictimIsTakenWhoseRoomStoppingWorkCouldStandInFor() {
    QueueTree queues =
        tree(
            queue("a", 2)
                .child(queue("x").max(Limits.of("gpu", "2.5")).build())
                .child(queue("y").build()));
    Host host = Host.of(firstFit().queues(queues), 1, 4);
    Request half = Request.of(GpuClaim.share(0.5));
    restore(host, Workload.builder("needless").queue("a.y").replicas(2, half), "0", "1");
    restore(host, gang("for-quota", 1, 1).queue("a.x"), "2");
    restore(host, job("stopping", GpuClaim.slot()).queue("a.x"), "3");
    restore(host, Workload.builder("for-room").queue("a.y").replicas(3, half), "3", "0", "1");
    host.scheduler.markStopping(AllocationId.of("stopping"));

    Workload preemptor = job("preemptor", 2).queue("a.x").priority(4).preemptedBefore(true).build();

    assertThat(host.scheduler.preview(preemptor).victims())
        .extracting(victim -> victim.workload().id())
        .doesNotContain("needless");
  }

  private static void restore(Host host, Workload.Builder builder, String... gpus) {
    Workload workload = builder.build();
    Allocation.Builder allocation =
        Allocation.builder(AllocationId.of(workload.id()), workload, Instant.EPOCH);
    for (int replica = 0; replica < gpus.length; replica++) {
      allocation.assignment(Assignment.of(replica, "n1", List.of(gpus[replica])));
    }
    host.scheduler.restore(allocation.build());
  }
}
