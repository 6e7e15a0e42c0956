package io.gpusched.kubernetes;

import static io.gpusched.kubernetes.rig.Specs.avoiding;
import static io.gpusched.kubernetes.rig.Specs.container;
import static io.gpusched.kubernetes.rig.Specs.gang;
import static io.gpusched.kubernetes.rig.Specs.hamiNode;
import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.on;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static io.gpusched.kubernetes.rig.Specs.slice;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.BindingBuilder;
import io.gpusched.core.Policies;
import io.gpusched.kubernetes.rig.Cluster;
import io.gpusched.kubernetes.rig.DevicePlugin;
import io.gpusched.kubernetes.rig.DevicePlugin.Slice;
import io.gpusched.policy.Policy;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Fractional GPUs on a real API server, with a stand-in for HAMi's device plugin. */
final class HamiTest {
  @RegisterExtension final Cluster cluster = new Cluster();
  private DevicePlugin plugin;

  @BeforeEach
  void installHami() throws IOException {
    plugin = cluster.installHami();
  }

  @Test
  void balancedSpreadsOneSlotPodsOverNodesAndThenOverCards() throws Exception {
    startOnTwoNodesOfTwoCards(Policies.balanced());

    List<String> cards = Stream.of("p1", "p2", "p3", "p4").map(this::cardOfNewSlice).toList();

    assertThat(cluster.nodeOf("p1")).isNotEqualTo(cluster.nodeOf("p2"));
    assertThat(cards).doesNotHaveDuplicates();
  }

  @Test
  void packedFillsTheSlotsOfOneCardUnlessAntiAffinityPartsThePods() throws Exception {
    startOnTwoNodesOfTwoCards(Policies.packed());

    String card = cardOfNewSlice("p1");
    assertThat(cardOfNewSlice("p2")).isEqualTo(card);
    assertThat(cardOfNewSlice("p3")).isNotEqualTo(card);

    cluster.add(pod("apart", 0, slice(1000, 0), avoiding("slice", "kubernetes.io/hostname")));
    assertThat(cluster.awaitNode("apart")).isNotEqualTo(cluster.nodeOf("p1"));
  }

  private void startOnTwoNodesOfTwoCards(Policy policy) throws IOException {
    cluster.add(hamiNode("n1", 2, 2), hamiNode("n2", 2, 2));
    cluster.start(builder -> builder.policy(policy));
  }

  private String cardOfNewSlice(String name) {
    cluster.add(pod(name, 0, slice(1000, 0), label("app", "slice")));
    return plugin.serve(name).get(0).get(0).card();
  }

  @Test
  void initContainersReuseTheAppsMemoryAndARestartReadsItBackFromTheAnnotation() throws Exception {
    String ten = "nvidia.com/gpu: 1, nvidia.com/gpumem: 10000";
    String quarter = "nvidia.com/gpu: 1, nvidia.com/gpumem-percentage: 25, nvidia.com/gpucores: 30";
    cluster.add(node("a-plain", 8), hamiNode("n1", 1, 10));
    cluster.add(
        pod(
            "staged",
            0,
            "spec: {initContainers: [%s, %s, %s], containers: [%s, %s]}"
                .formatted(
                    container("i1", ten),
                    container("i2", "cpu: 1"),
                    container("i3", ten),
                    container("a", quarter),
                    container("b", quarter))));
    KubernetesScheduler first = cluster.start();

    List<Slice> init = List.of(new Slice("GPU-n1-0", 10_000, 0));
    List<Slice> app = List.of(new Slice("GPU-n1-0", 4000, 30));
    assertThat(plugin.serve("staged")).containsExactly(init, List.of(), init, app, app);
    cluster.awaitPod(
        "staged",
        "labelled",
        pod -> "n1".equals(pod.getMetadata().getLabels().get("hami.io/vgpu-node")));

    first.close();
    cluster.expireLease();
    cluster.add(
        pod("a-too-large", 0, slice(6001, 0)),
        pod("b-too-busy", 0, slice(1, 41)),
        pod("c-exact", 0, slice(6000, 40)));
    cluster.start();
    assertThat(plugin.serve("c-exact")).containsExactly(List.of(new Slice("GPU-n1-0", 6000, 40)));
    cluster.awaitPending("a-too-large", "b-too-busy");
  }

  @Test
  void aWholeGpuIsSharedWithNoOneAndPreemptsOnlyTheSlicesOnOneCard() throws Exception {
    cluster.add(hamiNode("n1", 2, 10), pod("whole", 1, label("gpu-sched.io/preemptible", "false")));
    cluster.start();
    assertThat(plugin.serve("whole")).containsExactly(List.of(new Slice("GPU-n1-0", 16_000, 100)));
    assertThat(cardOfNewSlice("part")).isEqualTo("GPU-n1-1");

    cluster.add(pod("urgent", 1, Cluster.URGENT));
    cluster.awaitEvicted("part");
    cluster.remove("part");

    assertThat(plugin.serve("urgent").get(0).get(0).card()).isEqualTo("GPU-n1-1");
  }

  @Test
  void aLockIsWaitedForWhileItsPodLivesAndTakenOverWhenItIsGoneOrOld() throws Exception {
    cluster.add(hamiNode("n1", 1, 10), pod("holder", 0, on("n1")), pod("keeper", 0, on("n1")));
    plugin.setLock("n1", Instant.now() + "," + cluster.namespace() + ",holder");
    KubernetesScheduler scheduler = cluster.start(Scrapes::listening);
    cluster.add(pod("p1", 0, slice(1000, 0)));
    Scrapes.await(scheduler, "gpusched_workloads_running 3.0");
    assertThat(cluster.nodeOf("p1")).isNull();

    cluster.remove("holder");
    plugin.serve("p1");

    plugin.setLock(
        "n1", Instant.now().minus(Duration.ofMinutes(6)) + "," + cluster.namespace() + ",keeper");
    assertThat(cardOfNewSlice("p2")).isEqualTo("GPU-n1-0");
  }

  @Test
  void aPodThatJoinsAnotherGangDuringALaunchNeitherStallsItNorIsRecordedAsResized()
      throws Exception {
    cluster.add(
        hamiNode("n1", 1, 10),
        node("n2", 0),
        pod("a", 0, slice(1000, 0), gang("old", 2)),
        pod("b", 0, slice(1000, 0), gang("old", 2)));
    cluster.start();
    // The launch stays open, since the second pod waits for the lock that the first holds.
    String first =
        Cluster.await("one binding")
            .until(
                () -> Stream.of("a", "b").filter(name -> cluster.nodeOf(name) != null).toList(),
                bound -> !bound.isEmpty())
            .get(0);
    cluster.changePod(first, gang("new", 3));
    cluster.add(pod("joins", 0, gang("new", 3)), pod("later", 8));
    cluster.awaitPending("later");
    assertThat(cluster.pod(first).getMetadata().getAnnotations())
        .containsEntry("gpu-sched.io/running-size", "2");

    plugin.serve(first);
    cluster.awaitNode("joins");
  }

  @Test
  void aFailedBindingGivesTheLockBack() throws Exception {
    cluster.refuse("always");
    cluster.add(hamiNode("n1", 1, 10), pod("stubborn", 0, slice(1000, 0)));
    cluster.start();

    cluster.awaitEvent("stubborn", "FailedScheduling", "the test refuses");

    Cluster.await("no lock").until(() -> plugin.lock("n1") == null);
    assertThat(cluster.pod("stubborn").getMetadata().getAnnotations()).isEmpty();
  }

  @Test
  void aPodThatIsBoundElsewhereDuringOurBindingIsCountedThereAndNotHere() throws Exception {
    KubernetesScheduler scheduler = holdABinding("contested");
    cluster.add(node("n2", 1));

    cluster
        .admin()
        .bindings()
        .inNamespace(cluster.namespace())
        .resource(
            new BindingBuilder()
                .withNewMetadata()
                .withName("contested")
                .endMetadata()
                .withNewTarget()
                .withName("n2")
                .endTarget()
                .build())
        .create();
    plugin.serve("ahead");

    Scrapes.await(scheduler, "gpusched_bindings_total{result=\"failed\"} 1.0");
    cluster.add(pod("next", 1), pod("none-left", 1));
    plugin.serve("next");
    cluster.awaitPending("none-left");
  }

  @Test
  void aVictimThatIsNotBoundYetGoesBackToTheQueueAndIsNotEvicted() throws Exception {
    holdABinding("low");

    cluster.add(pod("urgent", 1, Cluster.URGENT));
    cluster.awaitPending("low");
    plugin.serve("ahead");

    plugin.serve("urgent");
    assertThat(cluster.ended()).isEmpty();
  }

  @Test
  void aBindingIsCalledOffWhenItsNodeIsCordonedFirst() throws Exception {
    holdABinding("late");

    cluster.changeNode("n1", "spec: {unschedulable: true}");
    cluster.awaitPending("late");
    plugin.serve("ahead");

    cluster.add(node("n2", 1));
    assertThat(cluster.awaitNode("late")).isEqualTo("n2");
  }

  /** Leaves a pod given the second of two cards, and waiting for the lock of the pod ahead. */
  private KubernetesScheduler holdABinding(String name) throws IOException {
    cluster.add(hamiNode("n1", 2, 10), pod("ahead", 1, Cluster.URGENT), pod(name, 1));
    KubernetesScheduler scheduler = cluster.start(Scrapes::listening);
    cluster.awaitNode("ahead");
    return scheduler;
  }
}
