package io.gpusched.kubernetes;

import static io.gpusched.kubernetes.rig.Specs.gang;
import static io.gpusched.kubernetes.rig.Specs.hamiNode;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.on;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static io.gpusched.kubernetes.rig.Specs.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.kubernetes.rig.Cluster;
import io.gpusched.kubernetes.rig.DevicePlugin;
import io.gpusched.kubernetes.rig.SchedulerProcess;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Crashes, handovers and outages on a real API server. */
final class RecoveryTest {
  @RegisterExtension final Cluster cluster = new Cluster();

  @Test
  void killedInTheMiddleOfAPreemptionTheNextLeaderKeepsTheRoomForTheSamePod() throws Exception {
    cluster.add(
        node("n1", 4),
        pod("v1", 2, on("n1")),
        pod("v2", 2, on("n1")),
        pod("preemptor", 4, Cluster.URGENT));
    SchedulerProcess first = cluster.startProcess(Cluster.LONG_LEASE);
    cluster.awaitEvicted("v1", "v2");

    first.kill();
    cluster.remove("v1");
    // Its queue uses nothing, so it would be served first.
    cluster.add(node("n2", 4), pod("bystander", 4, on("n2")), pod("newcomer", 2, queue("idle")));
    cluster.expireLease();
    cluster.start();

    cluster.awaitPending("newcomer");
    cluster.remove("v2");
    assertThat(cluster.awaitNode("preemptor")).isEqualTo("n1");
    assertThat(cluster.ended()).containsExactlyInAnyOrder("v1", "v2");
  }

  @Test
  void killedInTheMiddleOfAGangsBindingTheNextLeaderCompletesIt() throws Exception {
    DevicePlugin plugin = cluster.installHami();
    cluster.add(hamiNode("n1", 3, 10));
    for (String name : List.of("w1", "w2", "w3")) {
      cluster.add(pod(name, 1, gang("train", 3)));
    }
    SchedulerProcess first = cluster.startProcess(Cluster.LONG_LEASE);
    cluster.awaitNode("w1");

    first.kill();
    assertThat(cluster.nodeOf("w2")).isNull();
    plugin.serve("w1");
    // As if it had died between taking the lock for the last member and binding it.
    plugin.setLock("n1", Instant.now() + "," + cluster.namespace() + ",w3");
    cluster.add(pod("newcomer", 1, queue("idle")));
    cluster.expireLease();
    cluster.start();

    assertThat(List.of(plugin.serve("w2"), plugin.serve("w3"))).doesNotHaveDuplicates();
    cluster.awaitPending("newcomer");
  }

  @Test
  void aGangThatIsHalfEvictedIsFinishedByTheNextLeader() throws Exception {
    cluster.refuse("for-real");
    cluster.add(
        node("n1", 2),
        pod("easy", 1, gang("train", 2), on("n1")),
        pod("stubborn", 1, gang("train", 2), on("n1")));
    cluster.add(pod("urgent", 1, Cluster.URGENT));
    KubernetesScheduler first = cluster.start();
    cluster.awaitEvicted("easy");

    first.close();
    cluster.expireLease();
    cluster.remove("easy", "urgent");
    cluster.refuse(null);
    cluster.start();

    cluster.awaitEvicted("stubborn");
    assertThat(cluster.ended()).contains("stubborn");
  }

  @Test
  void aStandbyDecidesNothingAndTakesOverWhatTheLeaderLeft() throws Exception {
    cluster.add(node("n1", 2), pod("p1", 1));
    KubernetesScheduler leader = cluster.start();
    cluster.awaitNode("p1");
    KubernetesScheduler standby = cluster.start(builder -> Scrapes.listening(watchful(builder)));
    Scrapes.await(standby, "gpusched_leader 0.0");
    assertThat(Scrapes.status(standby, "/readyz")).isEqualTo(200);

    leader.close();
    cluster.add(pod("p2", 1), pod("p3", 1));

    assertThat(cluster.awaitNode("p2")).isEqualTo("n1");
    cluster.awaitPending("p3");
    assertThat(leader.isLeader()).isFalse();
    Scrapes.await(
        standby,
        "gpusched_leader 1.0",
        "gpusched_gpus_allocated 2.0",
        "gpusched_queue_waiting{queue=\"default\"} 1.0");
  }

  @Test
  void aFrozenLeaderThatWakesAfterItsLeaseBindsNothing() throws Exception {
    cluster.add(node("n1", 1), pod("first", 0));
    SchedulerProcess frozen = cluster.startProcess(Cluster.SHORT_LEASE);
    cluster.awaitEvent("first", "Scheduled", "");
    frozen.signal("STOP");
    // Only the new leader's queues refuse this pod, so a binding could come only from the old one.
    cluster.add(pod("tempting", 1, queue("nowhere")));
    cluster.start(builder -> watchful(builder).queues(QueueTree.of(QueueSpec.of("default"))));
    cluster.awaitWaiting("tempting", "nowhere");

    frozen.signal("CONT");

    cluster.add(pod("too-large", 2));
    cluster.awaitPending("too-large");
    assertThat(cluster.nodeOf("tempting")).isNull();
  }

  @Test
  void aLeaderThatLosesTheApiServerInTheMiddleOfABurstStopsAndLaterPlacesEveryPodOnce()
      throws Exception {
    int pods = 120;
    cluster.add(node("n1", 40), node("n2", 40), node("n3", 40));
    IntStream.range(0, pods).forEach(i -> cluster.add(pod("p" + i, 1)));
    KubernetesScheduler scheduler =
        cluster.start(builder -> Scrapes.listening(builder).leaseDuration(Cluster.SHORT_LEASE));
    cluster.awaitNode("p0");

    cluster.pauseApiServer();
    Cluster.await("the end of leadership").until(() -> !scheduler.isLeader());
    Cluster.await("not ready").until(() -> Scrapes.status(scheduler, "/readyz") == 503);
    assertThat(Scrapes.status(scheduler, "/healthz")).isEqualTo(200);
    cluster.resumeApiServer();

    IntStream.range(0, pods).forEach(i -> cluster.awaitNode("p" + i));
    cluster.add(pod("one-too-many", 1));
    cluster.awaitPending("one-too-many");
  }

  /** A standby looks at the Lease, and lets the last leader's requests land, every few seconds. */
  private static KubernetesScheduler.Builder watchful(KubernetesScheduler.Builder builder) {
    return builder.leaseDuration(Duration.ofSeconds(20));
  }
}
