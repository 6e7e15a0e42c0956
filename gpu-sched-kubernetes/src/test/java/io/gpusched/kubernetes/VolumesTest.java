package io.gpusched.kubernetes;

import static io.gpusched.kubernetes.rig.Specs.gang;
import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static io.gpusched.kubernetes.rig.Storage.mounting;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.gpusched.core.Policies;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.rig.Cluster;
import io.gpusched.kubernetes.rig.Storage;
import io.gpusched.kubernetes.volumes.Volumes;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Volumes that wait for their first consumer, under Kubernetes' own binder. The test plays the
 * provisioner.
 */
final class VolumesTest {
  private static final String HOSTNAME = "kubernetes.io/hostname";

  @RegisterExtension final Cluster cluster = new Cluster();

  private final Storage storage = new Storage(cluster);

  @Test
  void eachMemberOfAGangGetsTheSmallestFreeLocalVolumeThatIsEnough() throws Exception {
    cluster.startControllers();
    cluster.add(node("n1", 8), node("n2", 8), node("n3", 8));
    storage.addClass("local");
    storage.addVolume("tiny", "local", 1, HOSTNAME, "n1", "");
    storage.addVolume("n2", "local", 10, HOSTNAME, "n2", "");
    storage.addVolume("n3", "local", 10, HOSTNAME, "n3", "");
    for (String name : List.of("w1", "w2", "x")) {
      storage.addClaim(name, "local", 5);
      cluster.add(
          name.equals("x")
              ? pod(name, 1, mounting(name))
              : pod(name, 1, mounting(name), gang("train", 2), Cluster.PATIENT));
    }
    Cluster.await("free volumes")
        .until(
            () ->
                Stream.of("n2", "n3")
                    .allMatch(
                        name ->
                            cluster
                                .read(Kind.VOLUME, storage.global(name))
                                .at("/status/phase")
                                .asString("")
                                .equals("Available")));
    cluster.start(builder -> builder.policy(Policies.packed()));

    assertThat(cluster.awaitNodes("w1", "w2")).containsExactlyInAnyOrder("n2", "n3");
    assertThat(cluster.read(Kind.VOLUME_CLAIM, "w1").at("/spec/volumeName").asString())
        .isEqualTo(storage.global(cluster.nodeOf("w1")));
    cluster.awaitWaiting("x", "has no free volume");
  }

  @Test
  void theRoomIsHeldWhileAVolumeIsMadeAndThePodIsPlacedAgainIfThatFails() throws Exception {
    cluster.startControllers();
    cluster.add(
        node("a", 1, label("zone", "a")),
        node("b", 1, label("zone", "b")),
        node("c", 1, label("zone", "c")));
    storage.addClass("disks", "b", "c");
    cluster.create(
        Kind.CSI_DRIVER,
        "{metadata: {name: " + storage.global("disks") + "}, spec: {storageCapacity: true}}");
    addCapacity("c");
    storage.addClaim("data", "disks", 5);
    cluster.add(pod("reader", 1, mounting("data")));
    cluster.start();
    Cluster.await("a node").until(() -> storage.selectedNode("data"), "c"::equals);
    cluster.add(pod("rival", 1, "spec: {nodeSelector: {zone: c}}"));
    cluster.awaitPending("rival");
    assertThat(cluster.nodeOf("reader")).isNull();

    addCapacity("b");
    cluster
        .admin()
        .persistentVolumeClaims()
        .inNamespace(cluster.namespace())
        .withName("data")
        .patch(
            PatchContext.of(PatchType.JSON_MERGE),
            "{\"metadata\": {\"annotations\": {\"" + Volumes.SELECTED_NODE + "\": null}}}");
    assertThat(cluster.awaitNode("rival")).isEqualTo("c");
    Cluster.await("another node").until(() -> storage.selectedNode("data"), "b"::equals);

    storage.addVolume("made", "disks", 5, "zone", "b", "data");
    assertThat(cluster.awaitNode("reader")).isEqualTo("b");
  }

  private void addCapacity(String zone) {
    cluster.create(
        Kind.CAPACITY,
        "{metadata: {name: %s}, storageClassName: %s, capacity: 10Gi, nodeTopology: {matchLabels: {zone: %1$s}}}"
            .formatted(zone, storage.global("disks")));
  }
}
