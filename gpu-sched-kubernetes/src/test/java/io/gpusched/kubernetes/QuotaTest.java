package io.gpusched.kubernetes;

import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.limits;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static io.gpusched.kubernetes.rig.Specs.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.kubernetes.rig.Cluster;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.resource.Limits;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What pods are charged, and to whom, on a real API server. */
final class QuotaTest {
  @RegisterExtension final Cluster cluster = new Cluster();

  @Test
  void instancesAndTimeSlicesAreChargedTheirShareOfACard() throws Exception {
    cluster.add(
        node("mig", 0, "status: {allocatable: {nvidia.com/mig-3g.20gb: '4'}}"),
        node(
            "renamed",
            0,
            "status: {allocatable: {nvidia.com/gpu.shared: '8'}}",
            label("nvidia.com/gpu.replicas", "4")),
        node("sliced", 4, label("nvidia.com/gpu.replicas", "2")));
    for (int i = 0; i < 5; i++) {
      cluster.add(
          pod("m" + i, 0, limits("nvidia.com/mig-3g.20gb: 1"), queue("m")),
          pod("r" + i, 0, limits("nvidia.com/gpu.shared: 1"), queue("r")),
          pod("s" + i, 1, queue("s")));
    }
    QueueTree queues =
        QueueTree.of(
            Stream.of("m", "r", "s")
                .map(name -> QueueSpec.builder(name).max(Limits.of("gpu", "1")).build())
                .toList());
    cluster.start(builder -> builder.queues(queues));

    cluster.awaitNodes("m0", "m1", "r0", "r1", "r2", "r3", "s0", "s1");
    Stream.of("m2", "r4", "s2").forEach(name -> cluster.awaitWaiting(name, "max"));
  }

  @Test
  void aPodWithNoLabelsIsChargedToItsNamespacesQueueAsAUserOfThatNameAndByModel() throws Exception {
    QueueSpec team =
        QueueSpec.builder("team")
            .max(Limits.of("gpu/H100", "1"))
            .maxPerUser(Limits.of("gpu", "2"))
            .build();
    cluster
        .admin()
        .namespaces()
        .withName(cluster.namespace())
        .edit(
            namespace ->
                namespace
                    .edit()
                    .editMetadata()
                    .addToLabels("gpu-sched.io/queue", "team")
                    .endMetadata()
                    .build());
    cluster.add(
        node("h100", 4, label("nvidia.com/gpu.product", "H100")),
        node("t4", 2, label("nvidia.com/gpu.product", "T4")));
    cluster.add(
        pod("a", 1), pod("b", 1), pod("c", 1), pod("d", 1, label("gpu-sched.io/user", "other")));
    cluster.start(builder -> builder.queues(QueueTree.of(team)));

    assertThat(cluster.awaitNodes("a", "b", "d")).containsExactlyInAnyOrder("h100", "t4", "t4");
    cluster.awaitWaiting("c", cluster.namespace());
  }
}
