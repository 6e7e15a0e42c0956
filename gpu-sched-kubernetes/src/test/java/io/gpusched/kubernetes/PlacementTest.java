package io.gpusched.kubernetes;

import static io.gpusched.kubernetes.rig.Specs.avoiding;
import static io.gpusched.kubernetes.rig.Specs.container;
import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.limits;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.on;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static io.gpusched.kubernetes.rig.Specs.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.Policies;
import io.gpusched.kubernetes.rig.Cluster;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.resource.Limits;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Where pods go on a real API server. */
final class PlacementTest {
  private static final String HOSTNAME = "kubernetes.io/hostname";
  private static final String OTHERS = "spec: {schedulerName: default-scheduler}";

  @RegisterExtension final Cluster cluster = new Cluster();

  @Test
  void countsOtherSchedulersPodsAndPlacesOnlyItsOwn() throws Exception {
    cluster.add(node("n1", 4), pod("theirs", 3, OTHERS, on("n1")), pod("not-ours", 1, OTHERS));
    cluster.add(pod("big", 2, Cluster.URGENT), pod("small", 1));
    cluster.start();

    assertThat(cluster.awaitNode("small")).isEqualTo("n1");
    cluster.awaitEvent("small", "Scheduled", "to n1");
    cluster.awaitWaiting("big", "gpu");

    cluster.succeed("theirs");
    assertThat(cluster.awaitNode("big")).isEqualTo("n1");
    assertThat(cluster.nodeOf("not-ours")).isNull();
  }

  @Test
  void anInitContainerThatNeedsMoreThanTheAppsSetsTheRequestAndTheCharge() throws Exception {
    String containers =
        "spec: {initContainers: [%s], containers: [%s, %s]}"
            .formatted(
                container("init", "nvidia.com/gpu: 4"),
                container("a", "nvidia.com/gpu: 1"),
                container("b", "nvidia.com/gpu: 1"));
    QueueTree queues =
        QueueTree.of(
            QueueSpec.builder("default").max(Limits.of("gpu", "4")).build(), QueueSpec.of("other"));
    cluster.add(node("three", 3), node("five", 5), pod("first", 0, containers));
    cluster.start(builder -> builder.queues(queues));
    assertThat(cluster.awaitNode("first")).isEqualTo("five");

    cluster.add(
        pod("same-queue", 1),
        pod("fifth-gpu", 1, queue("other"), "spec: {nodeSelector: {" + HOSTNAME + ": five}}"));

    assertThat(cluster.awaitNode("fifth-gpu")).isEqualTo("five");
    cluster.awaitWaiting("same-queue", "default");
  }

  @Test
  void eachVendorsGpusGoToThePodsThatNameThemUpToThePodLimit() throws Exception {
    cluster.add(
        node("nvidia", 2, "status: {allocatable: {pods: '1'}}"),
        node("amd", 0, "status: {allocatable: {amd.com/gpu: '1'}}"),
        node(
            "intel",
            0,
            "status: {allocatable: {gpu.intel.com/i915: '2'}}",
            label("gpu.intel.com/cards", "card0")));
    cluster.add(
        pod("a1", 0, limits("amd.com/gpu: 1")),
        pod("a2", 0, limits("amd.com/gpu: 1")),
        pod("n1", 1),
        pod("n2", 1));
    for (String name : List.of("i1", "i2", "i3")) {
      cluster.add(pod(name, 0, limits("gpu.intel.com/i915: 1")));
    }
    cluster.start();

    assertThat(cluster.awaitNodes("a1", "n1", "i1", "i2"))
        .containsExactly("amd", "nvidia", "intel", "intel");
    cluster.awaitPending("a2", "i3");
    cluster.awaitWaiting("n2", "pods");
  }

  @Test
  void taintsCordonsAndGatesHoldPodsBackUntilTheyAreLifted() throws Exception {
    cluster.add(
        node("cordoned", 1, "spec: {unschedulable: true}", label("pool", "a")),
        node("tainted", 3, "spec: {taints: [{key: gpu, effect: NoSchedule}]}", label("pool", "b")));
    String tolerant = "spec: {tolerations: [{key: gpu, operator: Exists}]}";
    cluster.add(
        pod("in-a", 1, "spec: {nodeSelector: {pool: a}}"),
        pod("in-b", 1, "spec: {nodeSelector: {pool: b}}"),
        pod("gated", 1, tolerant, "spec: {schedulingGates: [{name: later}]}"),
        pod("tolerant", 1, tolerant));
    cluster.start();
    assertThat(cluster.awaitNode("tolerant")).isEqualTo("tainted");
    cluster.awaitPending("in-a", "in-b");
    assertThat(cluster.nodeOf("gated")).isNull();

    cluster.changePod("gated", "spec: {schedulingGates: null}");
    assertThat(cluster.awaitNode("gated")).isEqualTo("tainted");
    cluster.changeNode("cordoned", "spec: {unschedulable: null}");
    cluster.changeNode("tainted", "spec: {taints: null}");
    assertThat(cluster.awaitNodes("in-a", "in-b")).containsExactly("cordoned", "tainted");
  }

  @Test
  void hostPortsAndAntiAffinityInBothDirectionsPartPodsThatWouldBePacked() throws Exception {
    String port =
        "spec: {containers: [{name: app, image: none, ports: [{containerPort: 80, hostPort: 8080}]}]}";
    cluster.add(
        node("n1", 8),
        node("n2", 8),
        pod("loner", 4, OTHERS, on("n1"), label("app", "loner"), avoiding("web", HOSTNAME)));
    cluster.add(
        pod("avoided", 1, label("app", "web")), pod("avoider", 1, avoiding("loner", HOSTNAME)));
    cluster.add(pod("port1", 0, port), pod("port2", 0, port), pod("port3", 0, port));
    cluster.start(builder -> builder.policy(Policies.packed()));

    assertThat(cluster.awaitNodes("avoided", "avoider")).containsOnly("n2");
    assertThat(cluster.awaitNodes("port1", "port2")).containsExactlyInAnyOrder("n1", "n2");
    cluster.awaitPending("port3");
  }

  @Test
  void anotherPodsAntiAffinityByZoneKeepsOursOutOfThatZone() throws Exception {
    cluster.add(node("a1", 0, label("zone", "a")), node("a2", 1, label("zone", "a")));
    cluster.add(
        pod("loner", 0, OTHERS, on("a1"), avoiding("web", "zone")),
        pod("web", 1, label("app", "web")));
    cluster.start();
    cluster.awaitPending("web");

    cluster.remove("loner");

    assertThat(cluster.awaitNode("web")).isEqualTo("a2");
  }

  @Test
  void aPodWaitsForItsClaimAndThenGoesWhereItsVolumeIs() throws Exception {
    cluster.add(node("n1", 1), node("n2", 1), node("n3", 1));
    cluster.add(
        pod(
            "reader",
            1,
            "spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}"));
    cluster.start();
    cluster.awaitWaiting("reader", "/data does not exist");

    cluster.add(
        """
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: disk}
        spec:
          accessModes: [ReadWriteOnce]
          capacity: {storage: 1Gi}
          local: {path: /data}
          nodeAffinity:
            required:
              nodeSelectorTerms:
                - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n2]}]
        """);
    cluster.add(
        """
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], volumeName: disk, resources: {requests: {storage: 1Gi}}}
        status: {phase: Bound}
        """);

    assertThat(cluster.awaitNode("reader")).isEqualTo("n2");
  }

  @Test
  void aPodThatCannotBeHonouredStaysPendingWithAnEventThatNamesTheCause() throws Exception {
    cluster.add(
        node("n1", 8),
        pod("picky", 1, "metadata: {annotations: {nvidia.com/use-gputype: A100}}"),
        node("odd", 8, "metadata: {annotations: {hami.io/node-nvidia-register: nonsense}}"),
        pod("lost", 1, queue("nowhere")),
        pod("huge", 0, limits("cpu: 1E")),
        pod("fine", 1));
    KubernetesScheduler scheduler =
        cluster.start(builder -> builder.queues(QueueTree.of(QueueSpec.of("default"))));

    assertThat(cluster.awaitNode("fine")).isEqualTo("n1");
    cluster.awaitEvent(
        "picky", "FailedScheduling", "does not implement the annotation nvidia.com/use-gputype");
    Cluster.await("an event on the node")
        .until(
            () ->
                cluster
                    .admin()
                    .v1()
                    .events()
                    .inNamespace("default")
                    .withField("involvedObject.name", "odd")
                    .list()
                    .getItems(),
            events ->
                events.stream()
                    .anyMatch(event -> event.getMessage().contains("is not a list of devices")));
    cluster.awaitEvent("huge", "FailedScheduling", "too large");
    cluster.awaitEvent("lost", "FailedScheduling", "nowhere");

    scheduler.setQueues(QueueTree.automatic());
    assertThat(cluster.awaitNode("lost")).isEqualTo("n1");
    assertThat(cluster.nodeOf("picky")).isNull();
  }

  @Test
  void whenANodeLosesAGpuItsPodsStillCountAgainstTheRest() throws Exception {
    cluster.add(node("n1", 2), pod("p1", 1), pod("p2", 1));
    cluster.start();
    cluster.awaitNodes("p1", "p2");
    cluster.changeNode("n1", "status: {allocatable: {nvidia.com/gpu: '1', example.com/mark: '1'}}");
    cluster.add(pod("sees-the-change", 0, limits("example.com/mark: 1")));
    cluster.awaitNode("sees-the-change");

    cluster.remove("p1");
    cluster.add(pod("p3", 1));

    cluster.awaitPending("p3");
    cluster.remove("p2");
    assertThat(cluster.awaitNode("p3")).isEqualTo("n1");
  }

  @Test
  void aChangeOfFiguresUpdatesTheConditionAndAddsNoEvent() throws Exception {
    cluster.add(node("n1", 1), pod("big", 2));
    cluster.start();
    String first = cluster.awaitWaiting("big", "");
    cluster.awaitEvent("big", "FailedScheduling", first);

    cluster.add(node("n2", 1), node("n3", 1));

    assertThat(cluster.awaitWaiting("big", "3")).isNotEqualTo(first);
    cluster.add(pod("later", 1));
    cluster.awaitEvent("later", "Scheduled", "");
    assertThat(cluster.events("big")).hasSize(1);
  }

  @Test
  void aRefusedBindingIsUndoneAndTriedAgainLater() throws Exception {
    cluster.refuse("always");
    cluster.add(node("n1", 1), pod("a-stubborn", 1), pod("b", 1));
    cluster.start();

    assertThat(cluster.awaitNode("b")).isEqualTo("n1");
    cluster.awaitEvent("a-stubborn", "FailedScheduling", "the test refuses");

    cluster.refuse(null);
    cluster.succeed("b");
    assertThat(cluster.awaitNode("a-stubborn")).isEqualTo("n1");
  }
}
