package io.gpusched.kubernetes;

import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.ownedBy;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static io.gpusched.kubernetes.rig.Specs.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.kubernetes.devices.DeviceClaim;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.rig.Cluster;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.resource.Limits;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Dynamic resource allocation, under Kubernetes' own controller of claims. The test plays NVIDIA's
 * driver.
 */
final class DevicesTest {
  private static final String ATTRIBUTES = "device.attributes['gpu.nvidia.com']";
  private static final Kind TEMPLATE = Kind.CLAIM_TEMPLATE;

  @RegisterExtension final Cluster cluster = new Cluster();

  @BeforeEach
  void installTheDriver() {
    cluster.startControllers();
    for (String type : List.of("gpu", "mig")) {
      cluster.create(
          Kind.DEVICE_CLASS,
          """
          metadata: {name: %s.nvidia.com}
          spec:
            selectors: [{cel: {expression: "device.driver == 'gpu.nvidia.com' && %s.type == '%1$s'"}}]
            config: [{opaque: {driver: gpu.nvidia.com, parameters: {of: class}}}]
          """
              .formatted(type, ATTRIBUTES));
    }
  }

  @Test
  void aClaimGetsLinkedCardsThatPassItsSelectorAndIsReservedBeforeThePodIsBound() throws Exception {
    addNode("small", card(0, 16, "a"), card(1, 16, "a"));
    addNode("large", card(0, 80, "a"), card(1, 80, "b"), card(2, 80, "b"));
    addTemplate(
        "two",
        "gpu",
        2,
        "device.capacity['gpu.nvidia.com'].memory.isGreaterThan(quantity('40Gi'))");
    cluster.add(pod("first", 0, fromTemplate("two")));
    cluster.start();

    assertThat(cluster.awaitNode("first")).isEqualTo("large");
    JsonNode claim = claimOf("first");
    assertThat(DeviceClaim.devicesIn(claim.at("/status/allocation")))
        .containsExactly("large/gpu-1", "large/gpu-2");
    assertThat(claim.at("/status/reservedFor/0/name").asString()).isEqualTo("first");
    assertThat(claim.at("/status/allocation/devices/config/0/source").asString())
        .isEqualTo("FromClass");
    assertThat(claim.at("/metadata/finalizers/0").asString()).endsWith("delete-protection");

    cluster.add(pod("second", 0, fromTemplate("two")));
    cluster.awaitWaiting("second", "room");
    cluster.succeed("first");
    assertThat(cluster.awaitNode("second")).isEqualTo("large");
  }

  @Test
  void instancesAreChargedTheirShareAndAVictimsDevicesGoToItsPreemptor() throws Exception {
    addNode("n1", instance(0, "1g.10gb"), instance(1, "3g.40gb"), instance(2, "3g.40gb"));
    addTemplate("large", "mig", 1, ATTRIBUTES + ".profile == '3g.40gb'");
    cluster.add(pod("a", 0, fromTemplate("large")));
    cluster.start(
        builder ->
            builder.queues(
                QueueTree.of(
                    QueueSpec.builder("default").max(Limits.of("gpu", "0.5")).build(),
                    QueueSpec.of("other"))));
    cluster.awaitNode("a");
    cluster.add(pod("b", 0, fromTemplate("large")));
    cluster.awaitWaiting("b", "max");
    cluster.add(
        pod(
            "c",
            0,
            fromTemplate("large"),
            queue("other"),
            label("gpu-sched.io/preemptible", "false")));
    cluster.awaitNode("c");
    List<String> ofVictim = DeviceClaim.devicesIn(claimOf("a").at("/status/allocation"));

    cluster.add(pod("urgent", 0, fromTemplate("large"), queue("other"), Cluster.URGENT));
    cluster.awaitEvicted("a");
    cluster.remove("a");
    cluster.awaitNode("urgent");
    assertThat(DeviceClaim.devicesIn(claimOf("urgent").at("/status/allocation")))
        .isEqualTo(ofVictim);
  }

  @Test
  void podsThatShareAClaimShareItsCardAndARefusedBindingGivesItsCardBack() throws Exception {
    cluster.refuse("for-real");
    addNode("n1", card(0, 80, "a"));
    addNode("n2", card(0, 80, "a"));
    for (String name : List.of("shared", "own")) {
      cluster.create(
          Kind.DEVICE_CLAIM,
          "{metadata: {name: " + name + "}, spec: " + asking("gpu", 1, "true") + "}");
    }
    String named = "spec: {resourceClaims: [{name: gpu, resourceClaimName: %s}]}";
    cluster.add(
        pod("a", 0, named.formatted("shared")),
        pod("b", 0, named.formatted("shared")),
        pod("c", 0, named.formatted("shared")));
    cluster.start();
    assertThat(cluster.awaitNodes("b", "c")).containsOnly(cluster.awaitNode("a"));

    cluster.add(pod("stubborn", 0, named.formatted("own")));
    cluster.awaitEvent("stubborn", "FailedScheduling", "the test refuses");
    Cluster.await("a free claim")
        .until(
            () -> cluster.read(Kind.DEVICE_CLAIM, "own").at("/status/allocation").isMissingNode());
    cluster.refuse(null);
    assertThat(cluster.awaitNode("stubborn")).isNotEqualTo(cluster.nodeOf("a"));
  }

  @Test
  void whatIsNotImplementedIsRefusedByName() throws Exception {
    addNode("n1", card(0, 80, "a"));
    cluster.create(
        Kind.DEVICE_CLASS,
        "{metadata: {name: nic.nvidia.com}, spec: {selectors: [{cel: {expression: \"device.driver == 'nic'\"}}]}}");
    addTemplate("nic", "nic", 1, "true");
    addTemplate("typo", "gpu", 1, ATTRIBUTES + ".nmae == 'x'");
    cluster.create(
        TEMPLATE,
        "{metadata: {name: either}, spec: {spec: {devices: {requests: [{name: gpu, firstAvailable: [{name: a, deviceClassName: gpu.nvidia.com}]}]}}}}");
    Stream.of("nic", "typo", "either")
        .forEach(name -> cluster.add(pod(name, 0, fromTemplate(name))));
    cluster.start();

    cluster.awaitEvent("nic", "FailedScheduling", "does not implement other drivers");
    cluster.awaitEvent("typo", "FailedScheduling", "nmae");
    cluster.awaitEvent("either", "FailedScheduling", "does not implement firstAvailable");
  }

  @Test
  void aGangKeepsCardsForALaterWorkerAndForAReplacementWhoseClaimIsNotMadeYet() throws Exception {
    addNode("n1", card(0, 80, "a"), card(1, 80, "a"));
    addTemplate("one", "gpu", 1, "true");
    cluster.create(
        cluster.define("leaderworkerset.x-k8s.io", "v1", "LeaderWorkerSet"),
        "{metadata: {name: s}, spec: {startupPolicy: LeaderReady, leaderWorkerTemplate: {workerTemplate: {"
            + fromTemplate("one")
            + "}}}}");
    String group =
        "metadata: {labels: {%1$sname: s, %1$sgroup-key: k, %1$ssize: '2', %1$sworker-index: '%2$d'}}";
    String worker = group.formatted("leaderworkerset.sigs.k8s.io/", 1);
    String owned = ownedBy("apps/v1", "StatefulSet", "s");
    cluster.add(
        pod("leader", 0, fromTemplate("one"), group.formatted("leaderworkerset.sigs.k8s.io/", 0)));
    cluster.start();
    cluster.awaitNode("leader");
    cluster.add(pod("backlog", 0, fromTemplate("one"), queue("idle")));
    cluster.awaitWaiting("backlog", "room");

    cluster.add(pod("first", 0, fromTemplate("one"), worker, owned));
    cluster.awaitNode("first");
    cluster.fail("first");
    cluster.add(pod("second", 0, fromTemplate("one"), worker, owned));
    assertThat(cluster.awaitNode("second")).isEqualTo("n1");
  }

  /** So it looks when the watch of claims is ahead of the watch of pods. */
  @Test
  void aPodKeepsItsCardUntilItIsSeenToEndThoughItsClaimIsFreedFirst() throws Exception {
    addNode("n1", card(0, 80, "a"));
    addTemplate("one", "gpu", 1, "true");
    cluster.add(pod("ends", 0, fromTemplate("one")));
    cluster.start();
    cluster.awaitNode("ends");
    cluster.add(pod("early", 0, fromTemplate("one")));
    cluster.awaitWaiting("early", "room");

    ObjectNode freed = claimOf("ends").asObject();
    freed.putObject("status");
    String path = Kind.DEVICE_CLAIM.path(cluster.namespace(), Json.name(freed));
    cluster.admin().raw("/" + path + "/status", "PUT", freed.toString());
    cluster.add(pod("late", 0, fromTemplate("one")));
    cluster.awaitWaiting("late", "room");
    assertThat(cluster.nodeOf("early")).isNull();

    cluster.fail("ends");
    assertThat(cluster.awaitNode("early")).isEqualTo("n1");
  }

  @Test
  void aDeviceThatIsNoLongerPublishedStaysCharged() throws Exception {
    addNode("n1", card(0, 80, "left"));
    addTemplate("one", "gpu", 1, "true");
    cluster.add(pod("runs", 0, fromTemplate("one")));
    cluster.start(
        builder ->
            builder.queues(
                QueueTree.of(QueueSpec.builder("default").max(Limits.of("gpu", "1")).build())));
    cluster.awaitNode("runs");

    cluster.change(Kind.SLICE, "n1", "spec: {pool: {generation: 2}, devices: []}");
    addNode("n2", card(0, 80, "left"));
    cluster.add(pod("waits", 0, fromTemplate("one")));

    cluster.awaitWaiting("waits", "max");
  }

  private void addNode(String name, String... devices) {
    cluster.add(node(name, 0));
    cluster.create(
        Kind.SLICE,
        "{metadata: {name: %s}, spec: {driver: gpu.nvidia.com, nodeName: %1$s, pool: {name: %1$s, generation: 1, resourceSliceCount: 1}, devices: %s}}"
            .formatted(name, List.of(devices)));
  }

  private static String card(int minor, int gibibytes, String root) {
    return "{name: gpu-%d, attributes: {type: {string: gpu}, resource.kubernetes.io/pcieRoot: {string: %s}}, capacity: {memory: {value: %dGi}}}"
        .formatted(minor, root, gibibytes);
  }

  private static String instance(int number, String profile) {
    return "{name: mig-%d, attributes: {type: {string: mig}, profile: {string: %s}}}"
        .formatted(number, profile);
  }

  private void addTemplate(String name, String type, int count, String selector) {
    cluster.create(
        TEMPLATE,
        "{metadata: {name: " + name + "}, spec: {spec: " + asking(type, count, selector) + "}}");
  }

  private static String asking(String type, int count, String selector) {
    return "{devices: {requests: [{name: gpu, exactly: {deviceClassName: %s.nvidia.com, count: %d, selectors: [{cel: {expression: \"%s\"}}]}}]}}"
        .formatted(type, count, selector);
  }

  private static String fromTemplate(String name) {
    return "spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: " + name + "}]}";
  }

  private JsonNode claimOf(String pod) {
    return cluster.read(
        Kind.DEVICE_CLAIM,
        cluster.pod(pod).getStatus().getResourceClaimStatuses().get(0).getResourceClaimName());
  }
}
