package io.gpusched.kubernetes;

import static io.gpusched.kubernetes.rig.Specs.annotation;
import static io.gpusched.kubernetes.rig.Specs.gang;
import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.on;
import static io.gpusched.kubernetes.rig.Specs.ownedBy;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static io.gpusched.kubernetes.rig.Specs.queue;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import io.gpusched.cluster.Topology;
import io.gpusched.core.Policies;
import io.gpusched.kubernetes.rig.Cluster;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Topology, elastic gangs and repair on a real API server. */
final class TrainingTest {
  private static final String OWNED = ownedBy("apps/v1", "StatefulSet", "train");

  @RegisterExtension final Cluster cluster = new Cluster();

  @Test
  void aGangGetsOneRackAndAFailedPodsRoomIsKeptForItsReplacementAheadOfTheBacklog()
      throws Exception {
    cluster.add(
        node("a1", 4, label("rack", "a")),
        node("b1", 4, label("rack", "b")),
        node("b2", 4, label("rack", "b")));
    cluster.add(pod("w1", 4, gang("train", 2), OWNED), pod("w2", 4, gang("train", 2), OWNED));
    cluster.start(builder -> builder.topology(Topology.of("rack")));
    assertThat(cluster.awaitNodes("w1", "w2")).containsExactlyInAnyOrder("b1", "b2");
    String kept = cluster.nodeOf("w2");
    cluster.add(pod("other", 4, queue("idle")));
    cluster.awaitNode("other");

    cluster.add(pod("backlog", 4, queue("idle")));
    cluster.fail("w2");
    cluster.awaitPending("backlog");
    cluster.add(pod("w3", 4, gang("train", 2), OWNED));

    assertThat(cluster.awaitNode("w3")).isEqualTo(kept);
  }

  @Test
  void roomThatNoReplacementComesForIsGivenUp() throws Exception {
    cluster.add(
        node("n1", 2),
        pod("w1", 1, gang("train", 2), OWNED),
        pod("w2", 1, gang("train", 2), OWNED));
    cluster.start(builder -> builder.gangTimeout(Duration.ofSeconds(1)));
    cluster.awaitNodes("w1", "w2");
    cluster.add(pod("backlog", 1));

    cluster.remove("w2");
    assertThat(cluster.awaitNode("backlog")).isEqualTo("n1");
    assertThat(cluster.ended()).containsExactly("w2");
  }

  @Test
  void aReplacementStaysInTheDomainThatItsGangRequiresAndPreemptsThere() throws Exception {
    String[] member = {
      gang("train", 2),
      Cluster.URGENT,
      annotation("kueue.x-k8s.io/podset-required-topology", "rack")
    };
    cluster.add(
        node("a1", 4, label("rack", "a")),
        node("b1", 4, label("rack", "b")),
        node("b2", 4, label("rack", "b")));
    cluster.add(
        pod("w1", 4, ObjectArrays.concat(member, on("b1"))),
        pod("low", 4, on("b2")),
        pod("w2", 4, member));
    cluster.start();

    cluster.awaitEvicted("low");
    cluster.awaitNominated("w2", "b2");
    cluster.awaitWaiting(
        "w2",
        "The rest of " + cluster.namespace() + "/gang/train runs. It has reserved room on b2");
    cluster.remove("low");
    assertThat(cluster.awaitNode("w2")).isEqualTo("b2");
  }

  @Test
  void anElasticGangStartsSmallGivesBackOnlyWhatIsNeededAndGrowsAgain() throws Exception {
    String[] member = {gang("train", 5), label("gpu-sched.io/gang-min-size", "2"), OWNED};
    cluster.add(node("n1", 4));
    IntStream.range(0, 5).forEach(index -> cluster.add(pod("w" + index, 1, member)));
    cluster.start();
    cluster.awaitNodes("w0", "w1", "w2", "w3");
    cluster.awaitWaiting("w4", "beyond the minimum");

    cluster.add(pod("test", 1));
    cluster.awaitEvicted("w3");
    cluster.add(pod("w5", 1, member));
    cluster.remove("w3");
    cluster.awaitNode("test");
    assertThat(cluster.ended()).containsExactly("w3");

    cluster.add(node("n2", 2));
    assertThat(cluster.awaitNodes("w4", "w5")).containsOnly("n2");
  }

  @Test
  void theMembersOfAGangAreSpreadAndJoinOneAnotherWhicheverIsPlacedFirst() throws Exception {
    String spread =
        "spec: {topologySpreadConstraints: [{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: s}}}]}";
    String near =
        "spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: driver}}}]}}}";
    cluster.add(node("a", 8, label("zone", "a")), node("b", 8, label("zone", "b")));
    IntStream.range(0, 2)
        .forEach(
            index ->
                cluster.add(
                    pod("gang" + index, 1, gang("spread", 2), label("app", "s"), spread),
                    pod("lone" + index, 1, label("app", "s"), spread),
                    pod("worker" + index, 2, gang("near", 3), near)));
    cluster.add(pod("driver", 0, gang("near", 3), label("app", "driver")));
    cluster.start(builder -> builder.policy(Policies.packed()));

    assertThat(cluster.awaitNodes("gang0", "gang1", "lone0", "lone1"))
        .containsExactlyInAnyOrder("a", "a", "b", "b");
    assertThat(cluster.awaitNodes("worker0", "worker1")).containsOnly(cluster.awaitNode("driver"));
  }

  @Test
  void preferencesBreakTiesAndAPodIsWokenByOneThatItMustBeNear() throws Exception {
    cluster.add(
        node("soft", 1, "spec: {taints: [{key: old, effect: PreferNoSchedule}]}"),
        node("plain", 1, label("zone", "a")),
        node("plain2", 1, label("zone", "a")),
        node("liked", 1, label("zone", "b")));
    cluster.add(
        pod(
            "follower",
            1,
            "spec: {affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: db}}}]}}}"));
    cluster.add(
        pod(
            "fond",
            1,
            "spec: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: zone, operator: In, values: [b]}]}}]}}}"));
    cluster.start();
    assertThat(cluster.awaitNode("fond")).isEqualTo("liked");
    cluster.awaitPending("follower");

    cluster.add(pod("db", 1, label("app", "db")));
    assertThat(cluster.awaitNodes("db", "follower")).containsExactlyInAnyOrder("plain", "plain2");
  }
}
