package io.gpusched.kubernetes;

import static io.gpusched.kubernetes.rig.Specs.annotation;
import static io.gpusched.kubernetes.rig.Specs.container;
import static io.gpusched.kubernetes.rig.Specs.gang;
import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.on;
import static io.gpusched.kubernetes.rig.Specs.ownedBy;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static io.gpusched.kubernetes.rig.Specs.queue;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ObjectArrays;
import io.gpusched.core.Policies;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.rig.Cluster;
import io.gpusched.kubernetes.rig.Storage;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * The pods of other tools, with no labels of ours, on a real API server. The test plays each tool.
 */
final class ToolsTest {
  private static final String LWS = "leaderworkerset.sigs.k8s.io/";

  @RegisterExtension final Cluster cluster = new Cluster();

  @Test
  void aPodGroupHoldsNothingUntilItCanBeReadAndAllItsPodsFit() throws Exception {
    String group = annotation("scheduling.k8s.io/group-name", "train");
    cluster.add(
        node("n1", 8),
        node("n2", 8),
        pod("w1", 8, group),
        pod("w2", 8, group),
        pod("w3", 8, group));
    cluster.start();
    cluster.awaitWaiting("w1", "The cluster has no podgroups.scheduling.volcano.sh");

    Kind podGroup = cluster.define("scheduling.volcano.sh", "v1beta1", "PodGroup");
    cluster.awaitWaiting("w1", "/train does not exist");
    cluster.create(podGroup, "{metadata: {name: train}, spec: {minMember: 3}}");
    cluster.awaitWaiting("w1", "gpu");
    assertThat(cluster.nodeOf("w1")).isNull();

    cluster.add(node("n3", 8));
    assertThat(cluster.awaitNodes("w1", "w2", "w3")).doesNotHaveDuplicates();
  }

  @Test
  void aStatefulSetUnderKueueStartsPodByPodOnceAllOfItHasRoom() throws Exception {
    String[] member = {
      label("kueue.x-k8s.io/pod-group-name", "db"),
      annotation("kueue.x-k8s.io/pod-group-total-count", "3"),
      annotation("kueue.x-k8s.io/pod-group-fast-admission", "true")
    };
    cluster.add(node("n1", 2), pod("db-0", 1, member));
    cluster.start();
    cluster.awaitWaiting("db-0", "gpu");

    cluster.add(node("n2", 1));
    cluster.awaitNode("db-0");
    cluster.add(pod("backlog", 1));
    for (String next : List.of("db-1", "db-2")) {
      cluster.add(pod(next, 1, member));
      cluster.awaitNode(next);
    }
    cluster.awaitPending("backlog");
  }

  @Test
  void aStatefulSetComesBackPodByPodAndEachPodsVolumeBindsOnlyThatPod() throws Exception {
    String[] member = {
      label("kueue.x-k8s.io/pod-group-name", "db"),
      annotation("kueue.x-k8s.io/pod-group-total-count", "3"),
      annotation("kueue.x-k8s.io/pod-group-fast-admission", "true")
    };
    Storage storage = new Storage(cluster);
    cluster.startControllers();
    storage.addClass("local");
    storage.addClaim("data", "local", 1);
    storage.addVolume("disk", "local", 1, "kubernetes.io/hostname", "n0", "data");
    cluster.add(
        node("n0", 1),
        node("n1", 2),
        pod("db-0", 1, ObjectArrays.concat(member, Storage.mounting("data"))));
    cluster.start();
    assertThat(cluster.awaitNode("db-0")).isEqualTo("n0");
    cluster.add(pod("db-1", 1, member), pod("db-2", 1, member));
    cluster.awaitNodes("db-1", "db-2");

    cluster.remove("db-1", "db-2");
    cluster.add(pod("db-1-again", 1, member));

    assertThat(cluster.awaitNode("db-1-again")).isEqualTo("n1");
  }

  @Test
  void anAutoscaledRayClusterStartsOnlyWithTheMinimumOfEachGroup() throws Exception {
    cluster.create(
        cluster.define("ray.io", "v1", "RayCluster"),
        "{metadata: {name: r}, spec: {enableInTreeAutoscaling: true, workerGroupSpecs: [{groupName: cpu, minReplicas: 1}, {groupName: gpu, minReplicas: 1}]}}");
    String ray = label("ray.io/cluster", "r");
    cluster.add(
        node("n1", 0),
        pod("head", 0, ray, label("ray.io/node-type", "head")),
        pod("cpu1", 0, ray, label("ray.io/group", "cpu")),
        pod("cpu2", 0, ray, label("ray.io/group", "cpu")));
    cluster.start();
    cluster.awaitWaiting("head", "lacks pods of its minimum: gpu");

    cluster.add(pod("gpu1", 8, ray, label("ray.io/group", "gpu")));

    cluster.awaitWaiting("head", "would not fit");
  }

  @Test
  void theReplicasOfALeaderWorkerSetAreGangsOfTheirOwnEvenUnderOneLabelOfOurs() throws Exception {
    cluster.add(node("n1", 3));
    for (String name : List.of("a0", "b0", "b1", "a1")) {
      cluster.add(pod(name, 1, member(name, 2), gang("serve", 2)));
    }
    cluster.start();

    cluster.awaitNodes("a0", "a1");
    cluster.awaitPending("b0", "b1");
  }

  @Test
  void aLeaderThatMustBeReadyStartsOnlyWithRoomForItsWorkersWhichTheBacklogDoesNotGet()
      throws Exception {
    cluster.create(
        cluster.define("leaderworkerset.x-k8s.io", "v1", "LeaderWorkerSet"),
        """
        metadata: {name: serve}
        spec:
          startupPolicy: LeaderReady
          leaderWorkerTemplate: {workerTemplate: {spec: {containers: [%s]}}}
        """
            .formatted(container("app", "nvidia.com/gpu: 4")));
    cluster.add(
        node("n1", 5),
        pod("a0", 1, member("a0", 3), "metadata: {labels: {" + LWS + "name: serve}}"));
    cluster.start();
    cluster.awaitWaiting("a0", "gpu");

    cluster.add(node("n2", 4));
    assertThat(cluster.awaitNode("a0")).isEqualTo("n1");
    cluster.add(pod("backlog", 4, queue("idle")));
    cluster.awaitPending("backlog");

    for (String worker : List.of("a1", "a2")) {
      cluster.add(pod(worker, 4, member(worker, 3), label(LWS + "name", "serve")));
      cluster.awaitNode(worker);
    }
    assertThat(cluster.nodeOf("backlog")).isNull();
  }

  @Test
  void withExclusiveTopologyEachLeaderGetsARackOfItsOwnThatHoldsItsGroup() throws Exception {
    cluster.add(
        node("small", 1, label("rack", "r1")),
        node("n2", 4, label("rack", "r2")),
        node("n3", 1, label("rack", "r3")),
        node("n4", 1, label("rack", "r3")));
    for (String leader : List.of("a0", "b0", "c0")) {
      cluster.add(pod(leader, 1, member(leader, 2), exclusive(leader.substring(0, 1))));
    }
    cluster.start(builder -> builder.policy(Policies.packed()));

    assertThat(cluster.awaitNodes("a0", "b0")).containsOnlyOnce("n2").doesNotContain("small");
    cluster.awaitPending("c0");
    for (String group : List.of("a", "b")) {
      cluster.add(pod(group + 1, 1, member(group + 1, 2), exclusive(group)));
      assertThat(cluster.awaitNode(group + 1).equals("n2"))
          .isEqualTo(cluster.nodeOf(group + 0).equals("n2"));
    }
  }

  @Test
  void aTrainersInitializerRunsAloneAlthoughItsPodGroupCountsTheLaterPods() throws Exception {
    cluster.create(
        cluster.define("scheduling.x-k8s.io", "v1alpha1", "PodGroup"),
        "{metadata: {name: train}, spec: {minMember: 3}}");
    cluster.create(
        cluster.define("jobset.x-k8s.io", "v1alpha2", "JobSet"),
        """
        metadata: {name: train}
        spec:
          replicatedJobs:
            - {name: init}
            - {name: node, template: {spec: {parallelism: 2}}, dependsOn: [{name: init, status: Complete}]}
        """);
    String labels =
        "metadata: {labels: {scheduling.x-k8s.io/pod-group: train, jobset.sigs.k8s.io/jobset-name: train, jobset.sigs.k8s.io/replicatedjob-name: %s}}";
    cluster.add(node("n1", 8), pod("init", 0, labels.formatted("init")));
    cluster.start();
    cluster.awaitNode("init");

    cluster.succeed("init");
    cluster.add(pod("node0", 4, labels.formatted("node")));
    cluster.awaitWaiting("node0", "needs 2 pods");
    cluster.add(pod("node1", 4, labels.formatted("node")));
    assertThat(cluster.awaitNodes("node0", "node1")).containsOnly("n1");
  }

  @Test
  void aRayClustersHeadIsInItsMinimumAndScalingUpEvictsNothing() throws Exception {
    Kind ray = cluster.define("ray.io", "v1", "RayCluster");
    cluster.create(
        ray,
        "{metadata: {name: auto}, spec: {enableInTreeAutoscaling: true, workerGroupSpecs: [{groupName: g, minReplicas: 1, replicas: 2}]}}");
    cluster.create(ray, "{metadata: {name: fixed}, spec: {workerGroupSpecs: [{replicas: 1}]}}");
    String auto = label("ray.io/cluster", "auto");
    String fixed = label("ray.io/cluster", "fixed");
    cluster.add(
        node("n1", 2),
        pod("a1", 1, auto, label("ray.io/group", "g")),
        pod("a2", 1, auto, label("ray.io/group", "g")),
        pod("a3", 1, auto, label("ray.io/group", "g")),
        pod("head", 0, auto, label("ray.io/node-type", "head")),
        pod("f0", 0, fixed),
        pod("f1", 1, fixed));
    cluster.start(builder -> builder.gangTimeout(Duration.ofSeconds(1)));
    cluster.awaitNodes("head", "a1", "f0", "f1");
    cluster.awaitEvent("f1", "Scheduled", "");

    cluster.change(ray, "fixed", "spec: {workerGroupSpecs: [{replicas: 2}]}");
    cluster.add(pod("f2", 1, fixed));
    assertThat(cluster.awaitWaiting("f2", "gpu")).doesNotContain("The rest of");
    assertThat(cluster.ended()).isEmpty();
  }

  @Test
  void aNewLeaderKeepsRoomForTheLaterStagesOfAJobSet() throws Exception {
    String job =
        "{name: %s, template: {spec: {template: {spec: {containers: ["
            + container("app", "nvidia.com/gpu: 1")
            + "]}}}}}";
    cluster.create(
        cluster.define("jobset.x-k8s.io", "v1alpha2", "JobSet"),
        "{metadata: {name: s}, spec: {startupPolicy: {startupPolicyOrder: InOrder}, replicatedJobs: %s}}"
            .formatted(Stream.of("a", "b", "c").map(job::formatted).toList()));
    String labels =
        "metadata: {labels: {jobset.sigs.k8s.io/jobset-name: s, jobset.sigs.k8s.io/replicatedjob-name: %s}}";
    cluster.add(
        node("n1", 3),
        pod("a", 1, labels.formatted("a"), on("n1")),
        pod("backlog", 1, queue("idle")));
    AtomicInteger choices = new AtomicInteger();
    cluster.start(builder -> builder.devicePolicy(device -> choices.incrementAndGet()));
    cluster.awaitPending("backlog");
    int made = choices.get();
    cluster.add(pod("too-large", 8));
    cluster.awaitPending("too-large");
    assertThat(choices).as("the room is found once").hasPositiveValue().hasValue(made);

    for (String name : List.of("b", "c")) {
      cluster.add(pod(name, 1, labels.formatted(name)));
      assertThat(cluster.awaitNode(name)).isEqualTo("n1");
    }
  }

  @Test
  void aJobOfAJobSetThatHasSucceededIsNotWaitedForOnceItsPodIsDeleted() throws Exception {
    cluster.create(
        cluster.define("jobset.x-k8s.io", "v1alpha2", "JobSet"),
        "{metadata: {name: s}, spec: {replicatedJobs: [{name: prep}, {name: w}]}}");
    String job =
        "apiVersion: batch/v1\nkind: Job\nmetadata: {name: %s}\nspec: {managedBy: example.com/test, template: {spec: {restartPolicy: Never, containers: [%s]}}}\nstatus: {succeeded: %d}";
    cluster.add(job.formatted("s-prep-0", container("app", ""), 1));
    cluster.add(job.formatted("s-w-0", container("app", ""), 0));
    cluster.add(
        node("n1", 1),
        pod(
            "w",
            1,
            ownedBy("batch/v1", "Job", "s-w-0"),
            "metadata: {labels: {jobset.sigs.k8s.io/jobset-name: s, jobset.sigs.k8s.io/replicatedjob-name: w}}"));
    cluster.start();

    assertThat(cluster.awaitNode("w")).isEqualTo("n1");
  }

  private static String member(String name, int size) {
    return "metadata: {labels: {%1$sgroup-key: %2$s, %1$sworker-index: '%3$s'}, annotations: {%1$ssize: '%4$d'}}"
        .formatted(LWS, name.charAt(0), name.charAt(1), size);
  }

  /** Returns what the tool's webhook gives the pods of a group. */
  private static String exclusive(String group) {
    return """
        metadata: {annotations: {%1$sexclusive-topology: rack}}
        spec:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {topologyKey: rack, labelSelector: {matchLabels: {%1$sgroup-key: %2$s}}}
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: rack
                  labelSelector:
                    matchExpressions:
                      - {key: %1$sgroup-key, operator: Exists}
                      - {key: %1$sgroup-key, operator: NotIn, values: [%2$s]}
        """
        .formatted(LWS, group);
  }
}
