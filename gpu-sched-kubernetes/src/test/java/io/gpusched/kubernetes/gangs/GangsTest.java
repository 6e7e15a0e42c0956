package io.gpusched.kubernetes.gangs;

import static io.gpusched.kubernetes.rig.Specs.annotation;
import static io.gpusched.kubernetes.rig.Specs.gang;
import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.ownedBy;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.objects.ObjectStore;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** The gang that each tool's pods belong to. */
final class GangsTest {
  private static final String JOB_SET =
      "jobset.sigs.k8s.io/jobset-name: s, jobset.sigs.k8s.io/replicatedjob-name: ";
  private static final String GROUP =
      "leaderworkerset.sigs.k8s.io/group-key: k, leaderworkerset.sigs.k8s.io/name: s, leaderworkerset.sigs.k8s.io/size: '4'";

  private final ObjectStore<Object> store = new ObjectStore<>(kind -> {}, reader -> {});
  private final List<String> obstacles = new ArrayList<>();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      metadata: {labels: {scheduling.x-k8s.io/pod-group: s}} | scheduling.x-k8s.io PodGroup | minMember: 3 | PodGroup/s 3
      metadata: {labels: {scheduling.x-k8s.io/pod-group: s}} | scheduling.x-k8s.io PodGroup | minMember: 1 | alone
      metadata: {annotations: {scheduling.k8s.io/group-name: s}} | scheduling.volcano.sh PodGroup | minMember: 3 | PodGroup/s 3
      metadata: {annotations: {scheduling.volcano.sh/group-name: s}} | scheduling.volcano.sh PodGroup | minMember: 3 | PodGroup/s 3
      spec: {schedulingGroup: {podGroupName: s}} | scheduling.k8s.io PodGroup | schedulingPolicy: {gang: {minCount: 3}} | PodGroup/s 3
      spec: {schedulingGroup: {podGroupName: s}} | scheduling.k8s.io PodGroup | schedulingPolicy: {basic: {}} | alone
      spec: {workloadRef: {name: s, podGroup: g, podGroupReplicaKey: '1'}} | scheduling.k8s.io Workload | podGroups: [{name: g, policy: {gang: {minCount: 3}}}] | Workload/s/g/1 3
      metadata: {labels: {training.kubeflow.org/job-name: s}} | kubeflow.org PyTorchJob | pytorchReplicaSpecs: {Master: {}, Worker: {replicas: 3}} | PyTorchJob/s 4
      metadata: {labels: {training.kubeflow.org/job-name: s}} | kubeflow.org PyTorchJob | pytorchReplicaSpecs: {Worker: {replicas: 3}}, runPolicy: {schedulingPolicy: {minAvailable: 2}} | PyTorchJob/s 2
      metadata: {labels: {training.kubeflow.org/job-name: s}} | kubeflow.org PyTorchJob | pytorchReplicaSpecs: {Worker: {replicas: 8}}, elasticPolicy: {minReplicas: 2} | PyTorchJob/s 2 or more
      metadata: {labels: {ray.io/cluster: s}} | ray.io RayCluster | workerGroupSpecs: [{replicas: 2, numOfHosts: 2}, {replicas: 5, suspend: true}] | RayCluster/s 5
      metadata: {labels: {ray.io/cluster: s}} | ray.io RayCluster | enableInTreeAutoscaling: true, workerGroupSpecs: [{groupName: g, replicas: 5, minReplicas: 1}] | RayCluster/s 2 or more
      metadata: {labels: {ray.io/cluster: s, ray.io/group: g}} | ray.io RayCluster | enableInTreeAutoscaling: true, workerGroupSpecs: [{groupName: g, replicas: 5}] | alone
      """)
  void theSizeIsInTheObjectThatTheMarkerNames(
      String marker, String kind, String spec, String gang) {
    assertThat(describe(marker)).endsWith(" 0");
    assertThat(obstacles).singleElement().asString().contains("not been read");
    obstacles.clear();

    List<String> words = Splitter.on(' ').splitToList(kind);
    put(Kind.custom(words.get(0), words.get(1)), spec);
    assertThat(describe(marker)).isEqualTo(gang);
    assertThat(obstacles).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      kueue.x-k8s.io/pod-group-name: g, kueue.x-k8s.io/pod-group-total-count: '3' | group/g 3
      yunikorn.apache.org/app-id: a, yunikorn.apache.org/task-group-name: w, yunikorn.apache.org/task-groups: '[{"name": "m", "minMember": 1}, {"name": "w", "minMember": 2}]' | application/a 3
      leaderworkerset.sigs.k8s.io/group-key: k, leaderworkerset.sigs.k8s.io/size: '4' | LeaderWorkerSet/k 4
      leaderworkerset.sigs.k8s.io/group-key: k, leaderworkerset.sigs.k8s.io/size: '4', gpu-sched.io/gang: g, gpu-sched.io/gang-size: '4' | gang/g/k 4
      scheduling.k8s.io/group-name: absent, gpu-sched.io/gang-size: '1' | alone
      gpu-sched.io/gang: g, gpu-sched.io/gang-size: '8', gpu-sched.io/gang-min-size: '2' | gang/g 2 or more
      """)
  void theSizeIsOnThePod(String annotations, String gang) {
    assertThat(describe("metadata: {annotations: {" + annotations + "}}")).isEqualTo(gang);
    assertThat(obstacles).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      gpu-sched.io/gang: g                                | must be set together
      gpu-sched.io/gang-size: '2'                         | must be set together
      gpu-sched.io/gang: g, gpu-sched.io/gang-size: two   | from 1 to 5000
      gpu-sched.io/gang: g, gpu-sched.io/gang-size: '0'   | from 1 to 5000
      gpu-sched.io/gang: g, gpu-sched.io/gang-size: '2', gpu-sched.io/gang-min-size: '3' | is above
      kueue.x-k8s.io/pod-group-name: g                    | pod-group-total-count must be a number
      yunikorn.apache.org/app-id: a, yunikorn.apache.org/task-group-name: w, yunikorn.apache.org/task-groups: '[{' | not a JSON list
      scheduling.k8s.io/group-name: s                     | minMember of its group must be a number
      scheduling.k8s.io/group-name: absent                | The PodGroup default/absent does not exist
      """)
  void aMarkerThatCannotBeResolvedIsNamed(String annotations, String words) {
    put(Kind.custom("scheduling.volcano.sh", "PodGroup"), "minMember: many");
    describe("metadata: {annotations: {" + annotations + "}}");

    assertThat(obstacles).singleElement().asString().contains(words);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      parallelism: 3, completions: 3  | Job/s 3
      parallelism: 8, completions: 3  | Job/s 3
      parallelism: 3, completions: 30 | alone
      parallelism: 3                  | alone
      parallelism: 1, completions: 1  | alone
      """)
  void aJobIsAGangIfAllItsPodsRunAtOnce(String spec, String gang) {
    put(Kind.JOB, spec);

    assertThat(describe(ownedBy("batch/v1", "Job", "s"))).isEqualTo(gang);
  }

  @ParameterizedTest
  @CsvSource({
    "init, alone",
    "node, JobSet/s/phase-2 5 with [launcher] later",
    "launcher, JobSet/s/phase-2 5 with [launcher] later"
  })
  void aJobSetsStagesOutrankAGroupThatCountsThemAll(String job, String gang) {
    put(Kind.custom("scheduling.x-k8s.io", "PodGroup"), "minMember: 6");
    put(
        Kind.custom("jobset.x-k8s.io", "JobSet"),
        """
        replicatedJobs: [
          {name: init},
          {name: node, replicas: 2, template: {spec: {parallelism: 2}}, dependsOn: [{name: init, status: Complete}]},
          {name: launcher, dependsOn: [{name: node, status: Ready}]}]""");

    assertThat(
            describe(
                "metadata: {labels: {scheduling.x-k8s.io/pod-group: s, " + JOB_SET + job + "}}"))
        .isEqualTo(gang);
  }

  @Test
  void eachAttemptOfAJobSetIsAGangAndWithExclusiveTopologyEachJob() {
    put(
        Kind.custom("jobset.x-k8s.io", "JobSet"),
        "replicatedJobs: [{name: w, replicas: 2, template: {spec: {parallelism: 3}}}]");
    String labels = "metadata: {labels: {" + JOB_SET + "w}}";

    assertThat(describe(labels)).isEqualTo("JobSet/s 6");
    assertThat(describe(labels, label("jobset.sigs.k8s.io/restart-attempt", "1")))
        .isEqualTo("JobSet/s/restart-1 6");
    assertThat(
            describe(
                labels,
                label("jobset.sigs.k8s.io/job-index", "1"),
                annotation("alpha.jobset.sigs.k8s.io/exclusive-topology", "rack")))
        .isEqualTo("JobSet/s/w-1 3 with [follower] later");
  }

  @Test
  void aJobWithADomainToItselfIsNotCountedByTheOthers() {
    put(
        Kind.custom("jobset.x-k8s.io", "JobSet"),
        """
        replicatedJobs: [
          {name: w, template: {metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}}},
          {name: head, replicas: 2, dependsOn: [{name: w, status: Ready}]}]""");

    assertThat(describe("metadata: {labels: {" + JOB_SET + "head}}", gang("all", 3)))
        .isEqualTo("JobSet/s/not-exclusive 2 with [head] later");
  }

  @Test
  void helpersThatCarryAGangsMarkersAreNotInIt() {
    assertThat(describe(gang("g", 3), label("ray.io/node-type", "redis-cleanup")))
        .isEqualTo("alone");
    assertThat(
            describe(
                label("training.kubeflow.org/job-name", "s"),
                label("training.kubeflow.org/job-role", "master"),
                label("training.kubeflow.org/replica-type", "launcher")))
        .isEqualTo("alone");
  }

  @ParameterizedTest
  @CsvSource({"0, true", "1, false"})
  void theFirstWorkerHostsTheRendezvousAndSoIsNeverSurplus(String index, boolean leads) {
    String worker = label("training.kubeflow.org/replica-type", "worker");
    PodView pod =
        PodView.of(pod("p", 1, worker, label("training.kubeflow.org/replica-index", index)), true);

    assertThat(Gangs.leads(pod.demand().marks())).isEqualTo(leads);
  }

  @Test
  void workersComeLaterThanALeaderThatMustBeReadyOrASparkDriver() {
    put(Kind.custom("leaderworkerset.x-k8s.io", "LeaderWorkerSet"), "startupPolicy: LeaderReady");
    String groups =
        "[{\"name\": \"driver\", \"minMember\": 1}, {\"name\": \"executor\", \"minMember\": 2}]";

    assertThat(describe("metadata: {annotations: {" + GROUP + "}}", gang("ours", 4)))
        .isEqualTo("LeaderWorkerSet/k 4 with [worker] later");
    assertThat(
            describe(
                "metadata: {labels: {spark-app-selector: a, spark-role: driver}}",
                annotation("yunikorn.apache.org/task-group-name", "driver"),
                annotation("yunikorn.apache.org/task-groups", groups)))
        .isEqualTo("application/a 3 with [executor] later");
  }

  @Test
  void aStagedToolOutranksASizeOfOursAndNoSpecMakesItsSizeNegative() {
    put(Kind.custom("leaderworkerset.x-k8s.io", "LeaderWorkerSet"), "startupPolicy: LeaderReady");
    put(
        Kind.custom("jobset.x-k8s.io", "JobSet"),
        "replicatedJobs: [{name: w, template: {spec: {parallelism: 0}}}]");

    assertThat(
            describe(
                "metadata: {annotations: {" + GROUP + "}}", label("gpu-sched.io/gang-size", "4")))
        .endsWith("with [worker] later");
    assertThat(
            describe(
                "metadata: {labels: {" + JOB_SET + "w}}",
                annotation("alpha.jobset.sigs.k8s.io/exclusive-topology", "rack")))
        .isEqualTo("alone");
    assertThat(describe(label("ray.io/cluster", "s"), label("ray.io/node-type", "redis-cleanup")))
        .isEqualTo("alone");
  }

  @Test
  void theIndexesThatAJobHasGivenUpHaveFinished() {
    assertThat(
            Gangs.finishedPods(
                YAMLMapper.shared().readTree("status: {succeeded: 2, failedIndexes: '0,3-5'}")))
        .isEqualTo(6);
  }

  private void put(Kind kind, String spec) {
    store.setWhyUnknown(kind, "");
    store.update(
        kind,
        YAMLMapper.shared()
            .readTree("{metadata: {namespace: default, name: s}, spec: {" + spec + "}}"),
        true);
  }

  private String describe(String... changes) {
    Gang gang =
        Gangs.of(
            PodView.of(pod("p", 1, changes), true).demand().marks(),
            "default",
            store.peek(),
            obstacles::add);
    return gang.name().isEmpty()
        ? "alone"
        : gang.name()
            + " "
            + gang.size()
            + (gang.elastic() ? " or more" : "")
            + (gang.later().isEmpty() ? "" : " with " + gang.later().keySet() + " later");
  }
}
