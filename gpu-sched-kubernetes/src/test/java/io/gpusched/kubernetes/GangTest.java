package io.gpusched.kubernetes;

import static io.gpusched.kubernetes.rig.Specs.avoiding;
import static io.gpusched.kubernetes.rig.Specs.gang;
import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.on;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static io.gpusched.kubernetes.rig.Specs.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.Policies;
import io.gpusched.kubernetes.rig.Cluster;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Gangs on a real API server. */
final class GangTest {
  @RegisterExtension final Cluster cluster = new Cluster();

  @Test
  void aGangWaitsForAllItsMembersAndHoldsNothingUntilAllFit() throws Exception {
    cluster.add(
        node("n1", 2),
        node("n2", 2),
        pod("w1", 1, gang("train", 3)),
        pod("w2", 1, gang("train", 3)),
        pod("solo", 2));
    cluster.start();
    cluster.awaitNode("solo");
    cluster.awaitWaiting("w1", "needs 3 pods, and only 2");

    cluster.add(pod("w3", 1, gang("train", 3)));
    cluster.awaitWaiting("w3", "gpu");
    assertThat(cluster.nodeOf("w1")).isNull();

    cluster.succeed("solo");
    assertThat(cluster.awaitNodes("w1", "w2", "w3")).containsOnly("n1", "n2");
  }

  @Test
  void membersKeepTheirOwnRulesAndThoseBeyondTheSizeFollow() throws Exception {
    cluster.add(node("cpu", 0, label("pool", "cpu")), node("gpu1", 2), node("gpu2", 2));
    String apart = avoiding("worker", "kubernetes.io/hostname");
    cluster.add(pod("driver", 0, gang("job", 3), "spec: {nodeSelector: {pool: cpu}}"));
    for (String name : List.of("w1", "w2")) {
      cluster.add(pod(name, 1, gang("job", 3), label("app", "worker"), apart));
    }
    cluster.add(pod("x-spare", 1, gang("job", 3)));
    cluster.start(builder -> builder.policy(Policies.packed()));

    assertThat(cluster.awaitNode("driver")).isEqualTo("cpu");
    assertThat(cluster.awaitNodes("w1", "w2")).containsExactlyInAnyOrder("gpu1", "gpu2");
    assertThat(cluster.awaitNode("x-spare")).startsWith("gpu");
  }

  @Test
  void aGangIsPreemptedWholeAndItsReplacementsStartTogether() throws Exception {
    cluster.add(node("n1", 2), pod("old1", 1, gang("train", 2)), pod("old2", 1, gang("train", 2)));
    cluster.start();
    cluster.awaitNodes("old1", "old2");

    cluster.add(pod("urgent", 1, Cluster.URGENT));
    cluster.awaitEvicted("old1", "old2");
    cluster.add(pod("new1", 1, gang("train", 2)), pod("new2", 1, gang("train", 2)));
    cluster.remove("old1", "old2");
    cluster.awaitNode("urgent");
    cluster.awaitPending("new1", "new2");

    cluster.succeed("urgent");
    assertThat(cluster.awaitNodes("new1", "new2")).containsOnly("n1");
  }

  @Test
  void noMemberIsBoundIfOneWouldBeRefused() throws Exception {
    cluster.refuse("always");
    cluster.add(
        node("n1", 2), pod("easy", 1, gang("train", 2)), pod("stubborn", 1, gang("train", 2)));
    cluster.start();

    cluster.awaitEvent("easy", "FailedScheduling", "the test refuses");
    assertThat(cluster.nodeOf("easy")).isNull();

    cluster.refuse(null);
    assertThat(cluster.awaitNodes("easy", "stubborn")).containsOnly("n1");
  }

  @Test
  void aHalfBoundGangIsCompletedAndIsThenOneVictim() throws Exception {
    cluster.refuse("for-real");
    cluster.add(
        node("n1", 2), pod("easy", 1, gang("train", 2)), pod("stubborn", 1, gang("train", 2)));
    cluster.start();
    cluster.awaitNode("easy");
    cluster.awaitEvent("stubborn", "FailedScheduling", "the test refuses");

    cluster.refuse(null);
    cluster.awaitEvent("stubborn", "Scheduled", "n1");

    cluster.add(pod("urgent", 1, Cluster.URGENT));
    cluster.awaitEvicted("easy", "stubborn");
  }

  @Test
  void aHalfBoundGangThatCannotBeCompletedIsReleasedButOneWhoseMembersFinishIsNot()
      throws Exception {
    cluster.add(
        node("n1", 3),
        pod("bound", 1, gang("broken", 2), on("n1")),
        pod("unbound", 2, gang("broken", 2)));
    cluster.add(
        pod("slow", 1, gang("whole", 2), on("n1")),
        pod("quick", 1, gang("whole", 2), on("n1")),
        pod("next", 3, gang("whole", 2)));
    cluster.succeed("quick");
    cluster.start(builder -> builder.gangTimeout(Duration.ofSeconds(1)));

    cluster.awaitEvicted("bound");
    cluster.awaitEvent("bound", "GangIncomplete", "could not start");

    cluster.remove("bound");
    cluster.awaitWaiting("unbound", "needs 2 pods");
    assertThat(cluster.ended()).containsExactly("bound");
  }

  @Test
  void aNewcomerThatClaimsALargerSizeCannotGetARunningGangReleased() throws Exception {
    cluster.add(
        node("n1", 2),
        pod("runner", 1, gang("train", 1), on("n1")),
        pod("newcomer", 1, gang("train", 9)));
    cluster.start(builder -> builder.gangTimeout(Duration.ofSeconds(1)));
    cluster.awaitWaiting("newcomer", "differ");

    cluster.add(pod("later", 3));

    cluster.awaitPending("later");
    assertThat(cluster.ended()).isEmpty();
  }

  @Test
  void aGangThatWasMadeLargerRunsOnAfterARestart() throws Exception {
    cluster.add(node("n1", 2), pod("w1", 1, gang("train", 2)), pod("w2", 1, gang("train", 2)));
    try (KubernetesScheduler first = cluster.start()) {
      cluster.awaitNodes("w1", "w2");
    }
    List.of("w1", "w2").forEach(name -> cluster.changePod(name, gang("train", 3)));
    cluster.add(pod("w3", 1, gang("train", 3)));
    cluster.start(builder -> builder.gangTimeout(Duration.ofSeconds(1)));

    assertThat(cluster.awaitWaiting("w3", "gpu")).doesNotContain("The rest of");
    assertThat(cluster.ended()).isEmpty();
  }

  @Test
  void podsThatReuseAFailedGangsNameAreANewGang() throws Exception {
    cluster.add(
        node("n1", 2),
        pod("done", 1, gang("train", 2), on("n1")),
        pod("failed", 1, gang("train", 2), on("n1")));
    cluster.succeed("done");
    cluster.fail("failed");
    cluster.start();

    cluster.add(pod("again", 1, gang("train", 2)));

    cluster.awaitWaiting("again", "needs 2 pods");
  }

  @Test
  void membersThatDisagreeAreToldSo() throws Exception {
    cluster.add(
        node("n1", 2),
        pod("w1", 1, gang("train", 2)),
        pod("w2", 1, gang("train", 2), queue("other")));
    cluster.start();
    cluster.awaitWaiting("w1", "differ in their queue or gang size");

    cluster.changePod("w2", queue("default"));

    assertThat(cluster.awaitNodes("w1", "w2")).containsOnly("n1");
  }
}
