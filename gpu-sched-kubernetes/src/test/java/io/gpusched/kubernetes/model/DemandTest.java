package io.gpusched.kubernetes.model;

import static io.gpusched.kubernetes.model.NodeRulesTest.demand;
import static io.gpusched.kubernetes.rig.Specs.avoiding;
import static io.gpusched.kubernetes.rig.Specs.container;
import static io.gpusched.kubernetes.rig.Specs.gang;
import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.limits;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static io.gpusched.kubernetes.rig.Specs.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is read from a pod. */
final class DemandTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      spec: {resourceClaims: [{name: gpu}]}                            | has not been made from its template
      spec: {volumes: [{name: d, iscsi: {}}]}                          | inline disks
      metadata: {annotations: {nvidia.com/use-gputype: A100}}          | nvidia.com/use-gputype
      metadata: {labels: {gpu-sched.io/queue: a..b}}                   | single dots
      metadata: {labels: {gpu-sched.io/preemptible: never}}            | true or false
      spec: {containers: [{resources: {limits: {nvidia.com/gpumem: 1}}}]} | must also ask for nvidia.com/gpu
      spec: {containers: [{resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpucores: 101}}}]} | at most 100
      spec: {containers: [{resources: {limits: {nvidia.com/gpu: 1P}}}]} | GPU count
      """)
  void whatCannotBeHonouredIsNamed(String change, String words) {
    assertThat(demand(change).obstacles()).singleElement().asString().contains(words);
  }

  @Test
  void aPodWithSenselessSlicesStillCountsForWhatItHolds() {
    Request request =
        demand(limits("cpu: 2, nvidia.com/gpu: 1, nvidia.com/gpucores: 150")).resources().request();

    assertThat(request.gpuMillis()).isEqualTo(1000);
    assertThat(request.resources().cpuMillis()).isEqualTo(2000);
  }

  @Test
  void softConstraintsAreNoObstacle() {
    assertThat(
            demand(
                    "spec: {topologySpreadConstraints: [{whenUnsatisfiable: ScheduleAnyway}]}",
                    "spec: {affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{}]}}}")
                .obstacles())
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"true, 5", "false, 4"})
  void aSidecarCountsAgainstOnlyTheInitContainersAfterIt(boolean sidecarFirst, int gpus) {
    String sidecar = "{name: s, restartPolicy: Always, resources: {limits: {nvidia.com/gpu: 1}}}";
    String init = container("i", "nvidia.com/gpu: 4");
    String order = sidecarFirst ? sidecar + ", " + init : init + ", " + sidecar;

    Request request =
        demand(limits("nvidia.com/gpu: 2"), "spec: {initContainers: [" + order + "]}")
            .resources()
            .request();

    assertThat(request.gpuMillis()).isEqualTo(gpus * 1000L);
    assertThat(request.resources().get("nvidia.com/gpu")).isEqualTo(gpus);
  }

  @Test
  void podLevelRequestsAndOverheadCountAndAResizeHoldsTheLargerAmount() {
    Demand demand =
        demand(
            limits("cpu: 1, memory: 1Gi"),
            "spec: {resources: {requests: {memory: 3Gi}}, overhead: {cpu: 250m}}",
            "status: {containerStatuses: [{name: app, allocatedResources: {cpu: 2}}]}");

    assertThat(demand.resources().request().resources())
        .isEqualTo(Resources.parse(Map.of("cpu", "2250m", "memory", "3Gi", "pods", "1")));
  }

  @Test
  void aDeadlineIsATimeLimitAndOurLabelsMeanNothingOnAnotherSchedulersPod() {
    Pod pod =
        pod(
            "p",
            1,
            queue("root.a.b"),
            gang("g", 2),
            "spec: {activeDeadlineSeconds: 60, priority: 7}");

    assertThat(PodView.of(pod, true).demand().standing())
        .isEqualTo(new Standing("a.b", 7, true, true, Duration.ofMinutes(1)));
    assertThat(PodView.of(pod, false).demand().standing().preemptible()).isFalse();
    assertThat(PodView.of(pod, false).demand().marks().values()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {hostPort: 80}                   | {hostPort: 80, protocol: TCP}    | true
      {hostPort: 80}                   | {hostPort: 80, protocol: UDP}    | false
      {hostPort: 80}                   | {hostPort: 80, hostIP: 10.0.0.1} | true
      {hostPort: 80, hostIP: 10.0.0.2} | {hostPort: 80, hostIP: 10.0.0.1} | false
      {containerPort: 80}              | {containerPort: 80}              | false
      """)
  void hostPortsCollideByNumberProtocolAndAddress(String one, String other, boolean collide) {
    String ports = "spec: {containers: [{ports: [%s]}]}";

    assertThat(
            demand(ports.formatted(one))
                .presence()
                .collidesWith(demand(ports.formatted(other)).presence()))
        .isEqualTo(collide);
  }

  @Test
  void antiAffinityLooksInItsOwnNamespaceUnlessItSaysOtherwise() {
    Presence elsewhere = demand(label("app", "web"), "metadata: {namespace: other}").presence();
    String local = avoiding("web", "kubernetes.io/hostname");

    assertThat(demand(local).presence().collidesWith(elsewhere)).isFalse();
    for (String scope : List.of("namespaces: [other]", "namespaceSelector: {}")) {
      assertThat(
              demand(local.replace("topologyKey", scope + ", topologyKey"))
                  .presence()
                  .collidesWith(elsewhere))
          .isTrue();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
    conditions: [{type: PodResizePending, status: 'True', reason: Infeasible}] | 2000
    resize: Infeasible                                                         | 2000
    conditions: [{type: PodResizePending, status: 'True', reason: Deferred}]   | 900000
    """)
  void aResizeThatCanNeverBeMadeIsNotCharged(String status, long millis) {
    Demand demand =
        demand(
            limits("cpu: 900"),
            "status: {containerStatuses: [{name: app, resources: {requests: {cpu: 2}}}], "
                + status
                + "}");

    assertThat(demand.resources().request().resources().cpuMillis()).isEqualTo(millis);
  }
}
