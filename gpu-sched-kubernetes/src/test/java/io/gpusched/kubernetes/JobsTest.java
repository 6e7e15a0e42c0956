package io.gpusched.kubernetes;

import static io.gpusched.kubernetes.rig.Specs.container;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.PodCondition;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.rig.Cluster;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Jobs, under Kubernetes' own controller. */
final class JobsTest {
  private static final String IGNORING =
      "podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}";

  @RegisterExtension final Cluster cluster = new Cluster();

  @Test
  void theLastPodOfAGangIsReplacedAfterTheOthersHaveSucceeded() throws Exception {
    cluster.startControllers();
    cluster.add(node("n1", 1));
    cluster.create(Kind.JOB, job("train", 2, "backoffLimit: 6"));
    cluster.start();
    List<String> first = cluster.awaitCreated("train", 2);
    cluster.awaitWaiting(first.get(0), "gpu");

    cluster.add(node("n2", 1));
    cluster.awaitNodes(first.get(0), first.get(1));
    Cluster.await("a warning")
        .until(
            () ->
                first.stream()
                    .flatMap(pod -> cluster.events(pod).stream())
                    .anyMatch(event -> event.startsWith("NoPodFailurePolicy")));
    cluster.succeed(first.get(0));
    cluster.failLongAgo(first.get(1));
    Cluster.await("the failure")
        .until(() -> cluster.read(Kind.JOB, "train").at("/status/failed").asInt(0) == 1);

    assertThat(cluster.awaitNode(cluster.awaitCreated("train", 1).get(0))).startsWith("n");
  }

  @Test
  void aPreemptionOfManyPodsCountsNoFailureAndTheGangStartsAgain() throws Exception {
    cluster.startControllers();
    cluster.add(node("n1", 8));
    cluster.create(Kind.JOB, job("train", 8, IGNORING));
    cluster.start();
    String[] first = cluster.awaitCreated("train", 8).toArray(String[]::new);
    cluster.awaitNodes(first);

    cluster.add(pod("urgent", 1, Cluster.URGENT));
    cluster.awaitEvicted(first);
    for (String name : first) {
      assertThat(cluster.pod(name).getStatus().getConditions())
          .extracting(PodCondition::getType)
          .contains("DisruptionTarget");
      assertThat(cluster.events(name)).noneMatch(event -> event.startsWith("NoPodFailurePolicy"));
      cluster.failLongAgo(name);
    }
    cluster.awaitNode("urgent");
    String[] second = cluster.awaitCreated("train", 8).toArray(String[]::new);
    cluster.succeed("urgent");

    assertThat(cluster.awaitNodes(second)).containsOnly("n1");
    assertThat(cluster.read(Kind.JOB, "train").at("/status/failed").asInt(0)).isZero();
  }

  private static String job(String name, int pods, String more) {
    return """
        metadata: {name: %s}
        spec:
          parallelism: %d
          completions: %2$d
          %s
          template: {spec: {schedulerName: gpu-sched, restartPolicy: Never, containers: [%s]}}
        """
        .formatted(name, pods, more, container("app", "nvidia.com/gpu: 1"));
  }
}
