package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.queue.QueueSpec;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.ManualClock;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * An event on a full cluster looks at few of the waiters, though no two are alike. Their node
 * filter counts each look at a node on their behalf.
 */
class BacklogTest {
  private static final int NODES = 50;
  private static final int WAITERS = 2000;

  /** A few tests for each level of the index, and the attempt of the one that starts. */
  private static final int FEW = 100;

  private int looks;
  private final Constraints counting =
      Constraints.builder().nodeFilter(node -> ++looks > 0).build();

  /** Fills each node with a large job and a possible victim that frees too little. */
  private Scheduler fullCluster(QueueSpec.Builder queue, IntFunction<Workload.Builder> waiter) {
    Scheduler scheduler = firstFit().clock(new ManualClock()).queues(tree(queue)).build();
    for (int n = 0; n < NODES; n++) {
      scheduler.putNode(node("n" + n, 8).label("host", "n" + n).build());
      scheduler.submit(job("large" + n, 7).priority(5).build());
      scheduler.submit(job("small" + n, 1).build());
      scheduler.schedule();
    }
    IntStream.range(0, WAITERS).forEach(n -> scheduler.submit(waiter.apply(n).build()));
    assertThat(scheduler.schedule()).isEmpty();
    looks = 0;
    return scheduler;
  }

  private Workload.Builder distinct(int number, int replicas) {
    Request request = Request.builder().gpus(7).memory(WAITERS - number + "Mi").build();
    return Workload.builder("w" + number)
        .priority(5)
        .replicas(replicas, request)
        .constraints(counting);
  }

  private static List<String> release(Scheduler scheduler, String id) {
    scheduler.release(scheduler.allocation(id).orElseThrow().id());
    return scheduler.schedule().stream().map(decision -> decision.workload().id()).toList();
  }

  @Test
  void aReleaseStartsTheFirstInLineAndDismissesTheRestTogether() {
    for (QueueSpec.Builder queue :
        List.of(queue("default"), queue("default").max(Limits.of("gpu", "" + 8 * NODES)))) {
      Scheduler scheduler = fullCluster(queue, n -> distinct(n, 1));
      assertThat(release(scheduler, "large7")).containsExactly("w0");
      assertThat(looks).isLessThan(FEW);
    }
  }

  @Test
  void roomForOneReplicaDismissesAllTheGangsTogether() {
    Scheduler scheduler = fullCluster(queue("default"), n -> distinct(n, 2));
    assertThat(release(scheduler, "large7")).isEmpty();
    assertThat(looks).isLessThan(FEW);
    assertThat(release(scheduler, "large8")).containsExactly("w0");
  }

  @Test
  void aChangeToANodeThatOpensNoRoomTriesNoOne() {
    Scheduler scheduler = fullCluster(queue("default"), n -> distinct(n, 1));
    scheduler.putNode(node("n7", 8).label("note", "new").build());
    assertThat(scheduler.schedule()).isEmpty();
    assertThat(looks).isZero();
  }

  @Test
  void freeRoomThatTheirMaxForbidsDismissesThemAllTogether() {
    Scheduler scheduler =
        fullCluster(
            queue("default").max(Limits.of("gpu", "" + 8 * NODES)),
            n -> distinct(n, 1).mayPreempt(false));
    scheduler.putNode(node("spare", 8).build());
    assertThat(scheduler.schedule()).isEmpty();
    assertThat(release(scheduler, "small3")).isEmpty();
    assertThat(release(scheduler, "large7")).containsExactly("w0");
    assertThat(looks).isLessThan(FEW);
  }

  @Test
  void aReleaseDisturbsOnlyThosePinnedToItsNode() {
    Scheduler scheduler =
        fullCluster(
            queue("default"),
            n ->
                distinct(n, 1)
                    .constraints(counting.toBuilder().nodeLabel("host", "n" + n % NODES).build()));
    assertThat(release(scheduler, "large7")).containsExactly("w7");
    assertThat(looks).isLessThan(NODES);
  }

  /** With several priorities, an early start would have to be preempted, so the round goes on. */
  @ParameterizedTest
  @ValueSource(ints = {1, 4})
  void roundsOfFewAttemptsDecideWhatOneRoundDoes(int priorities) {
    List<List<String>> orders = new ArrayList<>();
    for (int attempts : new int[] {Integer.MAX_VALUE, 2}) {
      Host host = Host.of(Host.firstFit().attemptsPerRound(attempts), 2, 4);
      for (int n = 0; n < 20; n++) {
        host.scheduler.submit(
            Host.job("j" + n, 1 + n % 3).queue("q" + n % 2).priority(n % priorities).build());
      }
      List<String> order = new ArrayList<>(host.schedule());
      assertThat(host.scheduler.nextWakeUp().equals(Optional.of(host.clock.instant())))
          .isEqualTo(attempts == 2 && priorities == 1);
      while (host.scheduler.nextWakeUp().equals(Optional.of(host.clock.instant()))) {
        order.addAll(host.schedule());
      }
      orders.add(order);
    }

    assertThat(orders.get(1)).isEqualTo(orders.get(0)).hasSizeGreaterThan(2);
  }
}
