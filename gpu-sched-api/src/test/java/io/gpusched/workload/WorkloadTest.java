package io.gpusched.workload;

import static io.gpusched.ValueAssertions.assertDistinctValues;
import static io.gpusched.ValueAssertions.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.policy.DeviceCandidate;
import io.gpusched.policy.DevicePolicy;
import io.gpusched.policy.NodeCandidate;
import io.gpusched.policy.NodePolicy;
import io.gpusched.policy.Policy;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WorkloadTest {
  private final NodePolicy nodePolicy = candidate -> 0;
  private final DevicePolicy devicePolicy = candidate -> 0;

  private static Workload.Builder job() {
    return Workload.builder("job").replica(Request.gpus(1));
  }

  @Test
  void isPreemptibleAndInTheDefaultQueueUnlessTold() {
    assertThat(Workload.of("job", Request.gpus(1)))
        .returns("default", Workload::queue)
        .returns(0, Workload::priority)
        .returns(true, Workload::isPreemptible)
        .returns(true, Workload::mayPreempt)
        .returns(false, Workload::wasPreemptedBefore)
        .returns(Constraints.none(), Workload::constraints)
        .hasToString(
            "Workload[job, queue default, priority 0, 1 of [Request[{}, GPUs [1 x whole]]]]");
  }

  @Test
  void keepsWhatItWasGiven() {
    assertThat(
            job()
                .queue("root.a.b")
                .priority(-3)
                .preemptible(false)
                .mayPreempt(false)
                .preemptedBefore(true)
                .timeLimit(Duration.ofHours(1))
                .nodePolicy(nodePolicy)
                .devicePolicy(devicePolicy)
                .label("user", "u1")
                .build())
        .returns("a.b", Workload::queue)
        .returns(-3, Workload::priority)
        .returns(false, Workload::isPreemptible)
        .returns(false, Workload::mayPreempt)
        .returns(true, Workload::wasPreemptedBefore)
        .returns(Optional.of(Duration.ofHours(1)), Workload::timeLimit)
        .returns(Optional.of(nodePolicy), Workload::nodePolicy)
        .returns(Optional.of(devicePolicy), Workload::devicePolicy)
        .returns(Map.of("user", "u1"), Workload::labels);
  }

  @Test
  void onePolicySetsBothLevels() {
    Policy flat =
        new Policy() {
          @Override
          public double scoreNode(NodeCandidate candidate) {
            return 0;
          }

          @Override
          public double scoreDevice(DeviceCandidate candidate) {
            return 0;
          }
        };
    assertThat(job().policy(flat).build())
        .isEqualTo(job().nodePolicy(flat).devicePolicy(flat).build());
  }

  @Test
  void totalsCoverReplicasThatDiffer() {
    Request driver = Request.builder().cpu("4").build();
    Request worker = Request.builder().cpu("1").gpus(2).build();
    Workload gang = job().replicas(List.of(driver)).replicas(8, worker).build();
    assertThat(gang.replicas()).hasSize(9).startsWith(driver, worker);
    assertThat(gang.resources()).isEqualTo(Resources.of("cpu", "12"));
    assertThat(gang.gpuMillis()).isEqualTo(16_000);
  }

  @Test
  void replicasThatOverflowTogetherAreRefused() {
    Request largest = Request.builder().memory(Long.toString(Long.MAX_VALUE)).build();
    assertRefused(Workload.builder("big").replicas(2, largest)::build, "workload big", "memory");
  }

  @Test
  void badArgumentsNameTheFieldAndTheValue() {
    assertRefused(() -> Workload.builder(" "), "workload id");
    assertRefused(Workload.builder("job")::build, "workload job has no replicas");
    assertRefused(() -> job().replicas(0, Request.gpus(1)), "replicas", "0");
    assertRefused(() -> job().replicas(Workload.MAX_REPLICAS, Request.gpus(1)), "100001");
    assertRefused(() -> job().replicas(Integer.MAX_VALUE, Request.gpus(1)), "2147483647");
    assertRefused(() -> job().timeLimit(Duration.ZERO), "timeLimit must be above zero");
    assertRefused(() -> job().queue("a..b"), "queue", "'a..b'");
    assertRefused(() -> job().label("", "x"), "label key");
    assertRefused(() -> Constraints.builder().maxPerNode(0), "maxPerNode", "0");
    assertRefused(() -> Constraints.builder().gpuModels("T4", ""), "GPU model");
    assertRefused(() -> Constraints.builder().sameLabel(""), "sameLabel");
    assertRefused(() -> Constraints.builder().group(""), "group");
  }

  @Test
  void constraintsKeepWhatTheyWereGiven() {
    Predicate<Node> filter = Node::isCordoned;
    Constraints constraints =
        Constraints.builder()
            .gpuModels("T4", "A100", "T4")
            .nodeLabel("zone", "a")
            .group("web")
            .maxPerNode(2)
            .sameLabel("rack")
            .nodeFilter(filter)
            .multiProcess(true)
            .build();
    assertThat(constraints)
        .returns(Set.of("A100", "T4"), Constraints::gpuModels)
        .returns(Map.of("zone", "a"), Constraints::nodeLabels)
        .returns(Optional.of("web"), Constraints::group)
        .returns(OptionalInt.of(2), Constraints::maxPerNode)
        .returns(Optional.of("rack"), Constraints::sameLabel)
        .returns(Optional.of(filter), Constraints::nodeFilter)
        .returns(true, Constraints::isMultiProcess)
        .hasToString(
            "Constraints[models [A100, T4], zone=a, group web, 2 per node, same rack, filtered,"
                + " multi-process]");
    assertThat(Constraints.none())
        .returns(false, Constraints::isMultiProcess)
        .hasToString("Constraints[]");
  }

  @Test
  void everyFieldCountsInEqualityAndSurvivesACopy() {
    assertDistinctValues(
        value -> value.toBuilder().build(),
        Stream.of(
                job(),
                job().id("other"),
                job().queue("a"),
                job().priority(1),
                job().preemptible(false),
                job().mayPreempt(false),
                job().preemptedBefore(true),
                job().timeLimit(Duration.ofSeconds(1)),
                job().replica(Request.gpus(1)),
                job().constraints(Constraints.builder().group("g").build()),
                job().nodePolicy(nodePolicy),
                job().devicePolicy(devicePolicy),
                job().label("a", ""))
            .map(Workload.Builder::build)
            .toList());
    assertDistinctValues(
        value -> value.toBuilder().build(),
        List.of(
            Constraints.none(),
            Constraints.builder().gpuModels("T4").build(),
            Constraints.builder().nodeLabel("a", "b").build(),
            Constraints.builder().group("a").build(),
            Constraints.builder().maxPerNode(1).build(),
            Constraints.builder().sameLabel("a").build(),
            Constraints.builder().nodeFilter(Node::isCordoned).build(),
            Constraints.builder().multiProcess(true).build()));
  }
}
