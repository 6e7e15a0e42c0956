package io.gpusched.kubernetes;

import static io.gpusched.kubernetes.rig.Specs.gang;
import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.on;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static io.gpusched.kubernetes.rig.Specs.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.kubernetes.rig.Cluster;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Preemption through the Eviction API of a real API server. */
final class PreemptionTest {
  @RegisterExtension final Cluster cluster = new Cluster();

  @Test
  void aFullParentStillReservesAndAThirdPodGetsNoneOfTheRoom() throws Exception {
    Resources four = Resources.of("gpu", "4");
    QueueTree queues =
        QueueTree.of(
            QueueSpec.builder("org")
                .max(Limits.of("gpu", "8"))
                .children(
                    List.of(
                        QueueSpec.builder("a").guaranteed(four).build(),
                        QueueSpec.builder("b").guaranteed(four).build()))
                .build());
    cluster.add(
        node("n1", 8),
        pod("b-kept", 4, queue("org.b"), on("n1"), label("gpu-sched.io/preemptible", "false")));
    cluster.add(pod("b1", 2, queue("org.b"), on("n1")), pod("b2", 2, queue("org.b"), on("n1")));
    cluster.start(builder -> builder.queues(queues));

    cluster.add(pod("a", 4, queue("org.a")));
    cluster.awaitEvicted("b1", "b2");
    assertThat(cluster.pod("a").getStatus().getNominatedNodeName()).isEqualTo("n1");
    cluster.awaitEvent("b1", "Preempted", "by " + cluster.namespace() + "/a");

    cluster.remove("b1");
    cluster.add(pod("third", 2, queue("org.b")));
    cluster.awaitPending("third", "a");

    cluster.remove("b2");
    assertThat(cluster.awaitNode("a")).isEqualTo("n1");
    cluster.awaitNominated("a", null);
    assertThat(cluster.nodeOf("third")).isNull();
  }

  @Test
  void priorityGoesFirstButNeverPreemptsWhenThePolicySaysSo() throws Exception {
    cluster.add(
        node("n1", 1),
        pod("running", 1, on("n1")),
        pod("older", 1),
        pod("patient", 1, Cluster.PATIENT));
    cluster.start();
    cluster.awaitPending("older", "patient");

    cluster.succeed("running");

    assertThat(cluster.awaitNode("patient")).isEqualTo("n1");
    assertThat(cluster.ended()).isEmpty();
  }

  @Test
  void aBudgetSendsThePreemptorElsewhereOrHoldsItUntilThereIsSlack() throws Exception {
    cluster.add(
        node("n1", 1),
        node("n2", 1),
        pod("free", 1, on("n1")),
        pod("guarded", 1, on("n2"), label("app", "db")));
    cluster.add(budget(0));
    cluster.start();

    cluster.add(pod("first", 1, Cluster.URGENT), pod("second", 1, Cluster.URGENT));
    cluster.awaitEvicted("free");
    cluster.awaitPending("second");
    assertThat(cluster.ended()).containsExactly("free");

    cluster.giveStatus(budget(1));
    cluster.awaitEvicted("guarded");
    cluster.remove("free", "guarded");
    assertThat(cluster.awaitNodes("first", "second")).containsExactlyInAnyOrder("n1", "n2");
  }

  @Test
  void anEvictionThatABudgetRefusesLeavesThePodRunningAndIsTriedAgainLater() throws Exception {
    cluster.add(budget(0));
    cluster.add(
        node("n1", 1),
        pod("guarded", 1, on("n1"), gang("half", 2), label("app", "db")),
        pod("rest", 1, gang("half", 2)));
    KubernetesScheduler scheduler =
        cluster.start(builder -> Scrapes.listening(builder).gangTimeout(Duration.ofSeconds(1)));

    Cluster.await("a refusal")
        .until(
            () ->
                !Scrapes.lines(scheduler)
                    .contains("gpusched_evictions_total{result=\"refused\"} 0.0"));
    assertThat(cluster.ended()).isEmpty();

    cluster.giveStatus(budget(1));
    cluster.awaitEvicted("guarded");
  }

  @Test
  void whenOneVictimWouldBeRefusedNoneOfItsPlanIsEvictedAndAnotherPlanIsMade() throws Exception {
    cluster.refuse("always");
    cluster.add(node("n1", 2), pod("innocent", 1, on("n1")), pod("stubborn", 1, on("n1")));
    KubernetesScheduler scheduler = cluster.start(Scrapes::listening);
    cluster.add(pod("urgent", 2, Cluster.URGENT));
    Scrapes.await(scheduler, "gpusched_evictions_total{result=\"refused\"} 1.0");
    cluster.awaitPending("urgent");
    assertThat(cluster.ended()).isEmpty();
    cluster.awaitNominated("urgent", null);

    cluster.add(pod("small", 1, Cluster.URGENT));

    cluster.awaitEvicted("innocent");
  }

  @Test
  void aVictimThatOverstaysStaysCountedAndThePreemptorMovesOn() throws Exception {
    cluster.add(node("n1", 4), pod("stuck", 4, on("n1")), pod("urgent", 4, Cluster.URGENT));
    cluster.start(builder -> builder.victimTimeout(Duration.ofSeconds(2)));
    cluster.awaitEvicted("stuck");
    cluster.awaitNominated("urgent", "n1");

    cluster.awaitNominated("urgent", null);

    cluster.add(node("n2", 4));
    assertThat(cluster.awaitNode("urgent")).isEqualTo("n2");
  }

  @Test
  void aPodThatOnlyWaitsForItsReservedRoomIsNotNominatedSoThatNodesAreStillAddedForIt()
      throws Exception {
    cluster.add(node("n1", 2), pod("a", 1, on("n1")), pod("b", 1, on("n1")), pod("large", 2));
    cluster.start(builder -> builder.reserveAfter(Duration.ZERO));

    cluster.awaitWaiting("large", "reserved room on n1");
    assertThat(cluster.pod("large").getStatus().getNominatedNodeName()).isNull();
  }

  private static String budget(int allowed) {
    return """
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: db}
    spec: {maxUnavailable: %1$d, selector: {matchLabels: {app: db}}}
    status:
      {observedGeneration: 1, disruptionsAllowed: %1$d, currentHealthy: 1, desiredHealthy: %2$d, expectedPods: 1}
    """
        .formatted(allowed, 1 - allowed);
  }
}
