package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static io.gpusched.scenario.Host.withGpu;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.placement.Reason;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.SchedulerStats;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the scheduler tells people: decisions, plans and explanations as text, and its counters. */
class ReportingTest {
  private static List<String> texts(Host host) {
    return host.last.stream().map(Object::toString).toList();
  }

  @Test
  void aPreemptionReadsAsWhatHappened() {
    Host host = Host.of(1, 2).run(job("low", 2));
    assertThat(texts(host)).containsExactly("allocated low on [n1[0, 1]]");
    host.submit(job("high", 1).priority(1));
    assertThat(texts(host)).containsExactly("preempted low for high", "reserved [n1[0]] for high");
    host.release("low");
    assertThat(texts(host))
        .containsExactly(
            "allocated high on [n1[0]] from its reservation", "unreserved high: started");
  }

  @Test
  void waitingBackfillAndLossesReadAsWhatHappened() {
    Host host = Host.of(1, 2).run(job("long", 1).timeLimit(Duration.ofHours(1)));
    host.submit(job("large", 2));
    host.after(Duration.ofMinutes(10));
    assertThat(texts(host)).containsExactly("reserved [n1[0, 1]] for large by waiting");
    host.submit(job("short", 1).timeLimit(Duration.ofMinutes(1)));
    assertThat(texts(host)).containsExactly("allocated short on [n1[1]] as backfill");
    host.put(withGpu(node("n1", 2).build(), 1, gpu -> gpu.healthy(false)));
    assertThat(texts(host)).startsWith("short lost n1[1]");
    host.scheduler.removeNode("n1");
    host.schedule();
    assertThat(texts(host)).containsExactly("long lost n1", "short lost n1");
  }

  @Test
  void aPlanReadsAsWhatWouldHappen() {
    Sketch cluster = Sketch.ofNodes(2).running(job("low", 1), 1, "n1");
    assertThat(cluster.plan(job("w", 1))).hasToString("Plan[w: start on [n1[1]]]");
    assertThat(cluster.plan(job("w", 2))).hasToString("Plan[w: reserve [n1[0, 1]], stop [low]]");
    assertThat(Sketch.ofNodes().plan(job("w", 1)))
        .hasToString(
            "Plan[w: It would not fit even if nothing else ran. At present: there are no nodes.]");
  }

  @Test
  void anExplanationNamesTheConstraintsThatRuleNodesOut() {
    Host host = Host.of(firstFit(), node("n1", 1).cordoned(true).build(), node("n2", 0).build());
    host.submit(job("w", 1));
    assertThat(host.scheduler.explain("w"))
        .hasToString(
            "It would not fit even if nothing else ran. At present: of 2 nodes, 1 short of gpu, 1 ruled out by cordon.");
  }

  @Test
  void anExplanationNamesAtMostFiveWorkloads() {
    Host host = Host.of(1, 7);
    host.submit(7, job("j", 1));
    host.submit(job("all", 7).priority(1));
    assertThat(host.scheduler.explain("all").message())
        .endsWith("of j1, j2, j3, j4, j5 and 2 more.");
    host.release("j1", "j2");
    assertThat(host.scheduler.explain("all").message()).endsWith("of j3, j4, j5, j6, j7.");
  }

  @Test
  void workThatDoesNotWaitIsExplainedToo() {
    Host host = Host.of(1, 1).run(job("w", 1));
    assertThat(host.scheduler.explain("w").message()).isEqualTo("It runs.");
    host.scheduler.markStopping(host.allocation("w").id());
    assertThat(host.scheduler.explain("w").message()).isEqualTo("It is stopping.");
    assertThat(host.why("other")).isEqualTo(Reason.UNKNOWN_WORKLOAD);
  }

  @Test
  void aSliceIsOverItsMaxByWhatItWouldBeChargedOnTheLargestDevice() {
    Host host =
        Host.of(
            firstFit().queues(tree(queue("default").max(Limits.of("gpu", "0.05")))),
            node("small", 1).build(),
            Node.builder("large").gpus(1, "H100", "80Gi").build());
    host.submit(job("slice", GpuClaim.memory("8Gi")));
    assertThat(host.scheduler.explain("slice").overLimit()).isEqualTo(Resources.of("gpu", "0.05"));
  }

  @Test
  void whatCanNeverFitIsJudgedByTheNodesAsTheyAreNow() {
    Host host = Host.of(1, 1).run(job("busy", 1));
    host.submit(job("w", 1));
    assertThat(host.why("w")).isEqualTo(Reason.NO_ROOM);
    host.scheduler.removeNode("n1");
    assertThat(host.why("w")).isEqualTo(Reason.NEVER_FITS);
    host.put(node("n1", 1).build());
    assertThat(host.why("w")).isEqualTo(Reason.NO_ROOM);
  }

  @Test
  void theCountersAddUpWhatHasHappened() {
    Host host = Host.of(1, 3).run(job("fails", 1), job("ends", 1), job("victim", 1));
    host.scheduler.launchFailed(host.allocation("fails").id());
    host.release("ends");
    host.submit(job("high", 3).priority(1));
    host.release("victim");
    SchedulerStats stats = host.scheduler.stats();
    assertThat(stats.submittedTotal()).isEqualTo(4);
    assertThat(stats.startedTotal()).isEqualTo(4);
    assertThat(stats.failedLaunchesTotal()).isEqualTo(1);
    assertThat(stats.preemptedTotal()).isEqualTo(1);
    assertThat(stats.releasedTotal()).isEqualTo(2);
  }

  @Test
  void aGangIsToldOnlyOfTheDevicesThatItLostItself() {
    Host host = Host.of(2, 2).run(job("first", 1), job("gang", 2).replica(Request.gpus(1)));
    assertThat(host.where("gang")).containsExactly("n2[0, 1]", "n1[1]");
    assertThat(host.put(withGpu(node("n1", 2).build(), 0, gpu -> gpu.healthy(false))))
        .containsExactly("lost first n1[0]");
  }
}
