package io.gpusched.service;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.resource.Limits;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Fair share, quota by user and provisional starts, as the holder of a lease sees them. */
class FairnessTest extends ServiceScenario {
  private static Workload of(String user, String id) {
    return job(id, 1).toBuilder().user(user).build();
  }

  @Test
  void aFreedGpuGoesToTheUserWhoHasHadLess() throws Exception {
    Lease first = service.acquire(of("heavy", "first"));
    service.acquire(of("heavy", "second"));
    Future<Lease> third = waitInLine(of("heavy", "third"));
    Future<Lease> light = waitInLine(of("light", "late"));
    clock.advance(Duration.ofHours(1));
    assertThat(service.explain("third").message()).contains("user light");

    first.close();

    assertThat(light.get().isOpen()).isTrue();
    assertThat(third).isNotDone();
  }

  @Test
  void aUserAtTheirCapWaitsForTheirOwnLeaseWhileAnotherStarts() throws Exception {
    service.setQueues(
        QueueTree.of(QueueSpec.builder("default").maxPerUser(Limits.of("gpu", "1")).build()));
    Lease first = service.acquire(of("u1", "first"));
    Future<Lease> second = waitInLine(of("u1", "second"));
    assertThat(service.explain("second").message()).contains("u1");

    service.acquire(of("u2", "other")).close();
    assertThat(second).isNotDone();
    first.close();

    assertThat(second.get().isOpen()).isTrue();
  }

  @Test
  void aQueueBelowItsShareReclaimsIt() throws Exception {
    service.setQueues(
        QueueTree.of(
            QueueSpec.builder("root")
                .reclaim(QueueSpec.Reclaim.FAIR_SHARE)
                .child(QueueSpec.builder("a").build())
                .child(QueueSpec.builder("b").build())
                .build()));
    for (String id : new String[] {"a1", "a2"}) {
      Lease lease = service.acquire(job(id, 1).toBuilder().queue("a").build());
      lease.onStopRequest(request -> lease.close());
    }

    service.acquire(job("b1", 1).toBuilder().queue("b").build());

    assertThat(service.tryAcquire(job("b2", 1).toBuilder().queue("b").build())).isEmpty();
    assertThat(service.snapshot().allocations())
        .extracting(allocation -> allocation.workload().queue())
        .containsExactlyInAnyOrder("a", "b");
  }

  @Test
  void aLeaseInReservedRoomIsProvisionalAndIsToldWhenTheOwnerCanStart() throws Exception {
    Lease old = service.acquire(job("old", 1));
    Future<Lease> large = waitInLine(job("large", 2));
    clock.advance(Duration.ofDays(1));
    service.reconsider();
    eventually(() -> !service.snapshot().reservations().isEmpty());

    Lease filler = service.acquire(job("filler", 1));
    assertThat(filler.allocation().isProvisional()).isTrue();
    CompletableFuture<StopRequest> stop = firstStopOf(filler);
    assertThat(filler.stopRequest()).isEmpty();
    old.close();

    assertThat(stop.get().cause()).isEqualTo(StopRequest.Cause.PREEMPTED);
    filler.close();
    assertThat(large.get().allocation().isProvisional()).isFalse();
  }
}
