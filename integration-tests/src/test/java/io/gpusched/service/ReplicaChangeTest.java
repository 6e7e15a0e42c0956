package io.gpusched.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Decision;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** A lease follows the growth, shrinking and repair of its workload, and a moved one comes back. */
class ReplicaChangeTest extends ServiceScenario {
  private static final Duration KEEP = Duration.ofMinutes(5);

  @Test
  void anElasticLeaseGivesBackAReplicaAndGetsItAgain() throws Exception {
    Lease train =
        service.acquire(Workload.builder("train").elasticReplicas(1, 2, Request.gpus(1)).build());
    assertThat(train.allocation().assignments()).hasSize(2);
    train.onReplicasChanged(now -> now.stoppingReplicas().keySet().forEach(train::releaseReplica));

    try (Lease other = service.acquire(job("other", 1))) {
      assertThat(train.allocation().assignments()).hasSize(1);
      assertThat(train.stopRequest()).isEmpty();
    }

    eventually(() -> train.allocation().assignments().size() == 2);
    train.close();
    assertIdle(service);
  }

  @Test
  void aLostReplicaIsReplacedAndTheRequestToStopIsGone() throws Exception {
    Lease train = gangThatHasLostANode();
    CompletableFuture<Allocation> whole = new CompletableFuture<>();

    train.replaceReplica(1, KEEP);
    train.onReplicasChanged(
        now ->
            Optional.of(now)
                .filter(all -> all.assignments().size() == 2)
                .ifPresent(whole::complete));
    service.putNode(Node.builder("n3").gpus(2).build());

    assertThat(whole.get().assignments().get(1).node()).isEqualTo("n3");
    assertThat(train.stopRequest()).isEmpty();
  }

  @Test
  void aRepairThatFindsNoRoomInTimeAsksTheLeaseToStop() throws Exception {
    Lease train = gangThatHasLostANode();
    train.replaceReplica(1, KEEP);
    CompletableFuture<StopRequest> stop = firstStopOf(train);

    clock.advance(KEEP);

    assertThat(stop.get().decision()).containsInstanceOf(Decision.RepairFailed.class);
  }

  @Test
  void aMovedWorkloadFindsItsNewRoomWhenItAsksAgain() throws Exception {
    Workload small = job("small", 1).toBuilder().movable(true).build();
    Lease first = service.acquire(small);
    service.putNode(Node.builder("n2").gpus(1).build());
    Future<Lease> large = waitInLine(job("large", 2));

    assertThat(firstStopOf(first).get().message()).contains("moved for workload large");
    first.close();

    assertThat(large.get().assignment().node()).isEqualTo("n1");
    assertThat(service.tryAcquire(job("thief", 1))).isEmpty();
    assertThat(service.tryAcquire(small).orElseThrow().assignment().node()).isEqualTo("n2");
  }

  private Lease gangThatHasLostANode() throws Exception {
    service.putNode(Node.builder("n2").gpus(2).build());
    Lease train = service.acquire(Workload.builder("train").replicas(2, Request.gpus(2)).build());
    service.removeNode("n2");
    firstStopOf(train).get();
    return train;
  }
}
