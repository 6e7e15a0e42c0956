package io.gpusched.scenario;

import static com.google.common.base.Preconditions.checkState;
import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.Node;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.FitTest;
import io.gpusched.placement.Reason;
import io.gpusched.policy.NodePolicy;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class UserCodeTest {
  @Test
  void aPolicyThatThrowsHalfwayThroughAGangLeavesTheStateWholeAndOthersAreServed() {
    NodePolicy secondFails =
        candidate -> {
          if (candidate.replicasHere() > 0) {
            throw new IllegalStateException("broken");
          }
          return 0;
        };
    Host host = Host.of(1, 4);
    assertThat(host.submit(gang("bad", 2, 2).nodePolicy(secondFails), gang("good", 2, 2)))
        .containsExactly("start good");
    host.release("good");
    assertThat(host.why("bad")).isEqualTo(Reason.HOOK_FAILED);
    assertThat(host.scheduler.explain("bad").message()).contains("broken");
    assertThat(host.chargedGpuMillis()).isZero();
  }

  @Test
  void aHookThatThrowsDuringTheSearchForVictimsStopsNoOne() {
    Host host =
        Host.of(firstFit().victimCost(context -> Double.NaN), 1, 2).run(job("a", 1), job("b", 1));
    assertThat(host.submit(job("high", 1).priority(1))).isEmpty();
    assertThat(host.scheduler.explain("high").message()).contains("cost must be finite");
    assertThat(host.release("a")).containsExactly("start high");
  }

  @Test
  void anErrorPassesThroughAndLosesNoDecisionAndNoWaiter() {
    boolean[] broken = {true};
    Scheduler scheduler = firstFit().build();
    scheduler.putNode(node("n1", 4).build());
    scheduler.submit(job("before", 1).build());
    scheduler.submit(
        job("bad", 1)
            .devicePolicy(
                candidate -> {
                  assertThat(broken[0]).isFalse();
                  return 0;
                })
            .build());
    scheduler.submit(job("after", 1).build());
    assertThatThrownBy(scheduler::schedule).isInstanceOf(AssertionError.class);
    broken[0] = false;
    scheduler.reconsider();
    assertThat(scheduler.schedule())
        .extracting(decision -> decision.workload().id())
        .containsExactly("before", "bad", "after");
  }

  @Test
  void aPolicyMayNotCallTheScheduler() {
    Scheduler scheduler = firstFit().build();
    scheduler.putNode(node("n1", 1).build());
    Workload meddler =
        job("j", 1).nodePolicy(candidate -> scheduler.removeNode("n1") ? 1 : 0).build();
    assertThatThrownBy(() -> scheduler.preview(meddler))
        .hasMessageContaining("may not call the scheduler");
    assertThat(scheduler.node("n1")).isPresent();
  }

  @Test
  void aScoreThatIsNotANumberIsReported() {
    assertThatThrownBy(
            () ->
                Host.of(1, 1)
                    .scheduler
                    .preview(job("j", 1).nodePolicy(candidate -> Double.NaN).build()))
        .hasMessageContaining("NaN");
  }

  @Test
  void anIdleRoundTriesNoOneAndAReleaseTriesOneOfAKindMoreThanStart() {
    int[] tests = {0};
    Constraints counting = Constraints.builder().nodeFilter(node -> ++tests[0] < 0).build();
    Scheduler scheduler = firstFit().reserveByWaiting(false).build();
    scheduler.putNode(node("n1", 2).build());
    scheduler.submit(job("runs", 1).build());
    IntStream.range(0, 1000)
        .forEach(n -> scheduler.submit(job("j" + n, 1).constraints(counting).build()));
    scheduler.schedule();
    tests[0] = 0;
    scheduler.schedule();
    assertThat(tests[0]).isZero();
    scheduler.release(scheduler.allocation("runs").orElseThrow().id());
    scheduler.schedule();
    assertThat(tests[0]).isEqualTo(1);
  }

  @Test
  void anUnknownPolicyNameListsTheKnownOnes() {
    assertThatThrownBy(() -> Policies.named("best"))
        .hasMessage(
            "policy must be one of least-fragmentation, packed, balanced, first-fit, but is 'best'");
  }

  @Test
  void aPolicyMayCallNoMethodThatReadsOrChangesTheBooks() {
    Scheduler scheduler = firstFit().build();
    Node node = node("n1", 2).build();
    scheduler.putNode(node);
    Workload other = job("other", 1).build();
    Allocation running = Allocation.of(other, "n1", Instant.EPOCH);
    scheduler.restore(running);
    List<Runnable> calls =
        List.of(
            () -> scheduler.putNode(node),
            () -> scheduler.node("n1"),
            () -> scheduler.setQueues(tree(queue("a"))),
            () -> scheduler.submit(other),
            () -> scheduler.withdraw("other"),
            scheduler::schedule,
            scheduler::reconsider,
            () -> scheduler.checkpoint(running.id()),
            () -> scheduler.restore(running),
            () -> scheduler.reconcile(Set.of(running.id())),
            () -> scheduler.allocation("other"),
            () -> scheduler.explain("other"),
            scheduler::snapshot,
            scheduler::stats,
            scheduler::queueStats);
    for (Runnable call : calls) {
      NodePolicy meddler =
          candidate -> {
            call.run();
            return 0;
          };
      assertThatThrownBy(() -> scheduler.preview(job("j", 1).nodePolicy(meddler).build()))
          .hasMessageContaining("may not call the scheduler");
    }
    assertThat(scheduler.snapshot().queues()).isEqualTo(QueueTree.automatic());
  }

  @Test
  void aNewcomerThatIsJustLikeAStuckWorkloadIsNotTried() {
    int[] tests = {0};
    Constraints counting = Constraints.builder().nodeFilter(node -> ++tests[0] < 0).build();
    Host host = Host.of(firstFit().reserveByWaiting(false), 1, 1);
    host.submit(job("first", 1).constraints(counting));
    tests[0] = 0;
    host.submit(10, job("alike", 1).constraints(counting));
    assertThat(tests[0]).isZero();
  }

  @Test
  void aWorkloadWhoseFilterThrewOnOneNodeStartsOnceThatNodeIsGone() {
    Constraints zoned =
        Constraints.builder().nodeFilter(node -> node.labels().get("zone").equals("b")).build();
    Host host =
        Host.of(firstFit(), node("bare", 1).build(), node("n2", 1).label("zone", "b").build());
    assertThat(host.submit(job("w", 1).constraints(zoned))).isEmpty();
    host.scheduler.removeNode("bare");
    assertThat(host.schedule()).containsExactly("start w");
  }

  @Test
  void aHookThatThrowsForOneOwnerKeepsNoOtherReservationAlive() {
    Set<String> failing = new HashSet<>();
    FitTest test =
        context -> {
          checkState(!failing.contains(context.workload().id()), "broken");
          return true;
        };
    Host host = Host.of(firstFit().fitTest(test), 2, 1).run(job("a", 1), job("b", 1));
    host.submit(2, job("high", 1).priority(1));
    failing.add("high1");
    host.scheduler.removeNode(host.reservation("high2").assignments().get(0).node());
    assertThat(host.schedule()).contains("unreserve high2 room-lost");
  }

  @Test
  void aFitTestSeesWhatTheRoundHasPlacedOnOtherNodesAndBreaksTies() {
    FitTest oneInEachPair =
        new FitTest() {
          @Override
          public boolean fits(Context context) {
            return context.unannounced().stream()
                .noneMatch(
                    other -> other.node().name().charAt(0) == context.node().name().charAt(0));
          }

          @Override
          public double penalty(Context context) {
            return context.node().name().endsWith("2") ? 0 : 1;
          }
        };
    Host host =
        Host.of(
            Schedulers.builder().policy(Policies.packed()).fitTest(oneInEachPair),
            Stream.of("a1", "a2", "b1", "b2", "c1", "c2")
                .map(name -> Host.node(name, 4).build())
                .toArray(Node[]::new));
    host.submit(Host.job("one", 1), Host.gang("two", 2, 1));

    assertThat(host.where("one", "two")).containsExactly("a2[0]", "b2[0]", "c2[0]");
  }
}
