package io.gpusched.workload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.request.Request;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReplicaGroupTest {
  private static final Request DRIVER = Request.builder().cpu("1").build();
  private static final Request WORKER = Request.gpus(8);

  @Test
  void equalReplicasInARowAreOneGroupHoweverTheyWereAdded() {
    Workload workload =
        Workload.builder("w")
            .replica(DRIVER)
            .replicas(511, WORKER)
            .replica(WORKER)
            .replica(DRIVER)
            .build();
    assertThat(workload.replicaGroups())
        .map(group -> List.of(group.first(), group.count(), group.request()))
        .containsExactly(List.of(0, 1, DRIVER), List.of(1, 512, WORKER), List.of(513, 1, DRIVER));
    assertThat(workload)
        .isEqualTo(workload.toBuilder().replicas(List.copyOf(workload.replicas())).build());
  }

  @Test
  void theGroupsReadAsOneRequestForEachReplica() {
    Workload workload =
        Workload.builder("w").replicas(2, DRIVER).replicas(2, WORKER).replica(DRIVER).build();
    assertThat(workload.replicas()).containsExactly(DRIVER, DRIVER, WORKER, WORKER, DRIVER);
    assertThatThrownBy(() -> workload.replicas().get(5))
        .isInstanceOf(IndexOutOfBoundsException.class);
    assertThat(workload.resources().cpuMillis()).isEqualTo(3000);
    assertThat(workload.gpuMillis()).isEqualTo(16_000);
  }
}
