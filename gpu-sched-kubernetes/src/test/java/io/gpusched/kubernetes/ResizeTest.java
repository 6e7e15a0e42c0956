package io.gpusched.kubernetes;

import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.ownedBy;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.rig.Cluster;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A gang that is scaled while it runs is never taken for one that is half bound. */
final class ResizeTest {
  private static final String REPAIR = "The rest of";

  @RegisterExtension final Cluster cluster = new Cluster();
  private Kind ray;

  @BeforeEach
  void defineRay() {
    ray = cluster.define("ray.io", "v1", "RayCluster");
  }

  @Test
  void aHeadAloneThatGetsAWorkerRunsOn() throws Exception {
    cluster.create(ray, "{metadata: {name: r}, " + workers(0) + "}");
    cluster.add(node("n1", 0), member("head"));
    cluster.start();
    cluster.awaitNode("head");

    cluster.change(ray, "r", workers(1));
    cluster.add(member("w1"));

    assertThat(cluster.awaitWaiting("w1", "gpu")).doesNotContain(REPAIR);
  }

  @Test
  void aNewLeaderRepairsItUpToTheSizeAtWhichItLastRan() throws Exception {
    cluster.create(ray, "{metadata: {name: r}, " + workers(2) + "}");
    cluster.add(node("n1", 2), member("head"), member("w1"), member("w2"));
    try (KubernetesScheduler first = cluster.start()) {
      cluster.awaitNodes("head", "w1", "w2");
      cluster.change(ray, "r", workers(1));
      cluster.remove("w2");
      cluster.add(pod("backlog", 1));
      cluster.awaitNode("backlog");
      cluster.awaitPod(
          "head",
          "the new size",
          head -> "2".equals(head.getMetadata().getAnnotations().get("gpu-sched.io/running-size")));
    }
    cluster.change(ray, "r", workers(2));
    cluster.remove("w1");
    cluster.add(member("w3"), member("w4"));
    cluster.start();

    cluster.awaitNode("w3");
    assertThat(cluster.awaitWaiting("w4", "gpu")).doesNotContain(REPAIR);
  }

  private static String workers(int count) {
    return "spec: {workerGroupSpecs: [{groupName: g, replicas: " + count + "}]}";
  }

  private static Pod member(String name) {
    boolean head = name.equals("head");
    return pod(
        name,
        head ? 0 : 1,
        label("ray.io/cluster", "r"),
        label("ray.io/node-type", head ? "head" : "worker"),
        ownedBy("ray.io/v1", "RayCluster", "r"));
  }
}
