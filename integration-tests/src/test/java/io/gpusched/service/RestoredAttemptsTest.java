package io.gpusched.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Two attempts of one workload survived a restart, and it starts again only once. */
class RestoredAttemptsTest extends ServiceScenario {
  private final Lease earlier = service.restore(attempt("attempt-1", "0"));
  private final Lease later = service.restore(attempt("attempt-2", "1"));

  private static Allocation attempt(String id, String device) {
    return Allocation.builder(AllocationId.of(id), job("job", 1), Instant.EPOCH)
        .assignment(Assignment.of(0, "n1", List.of(device)))
        .build();
  }

  private Future<Optional<Lease>> retry(Lease failed) {
    Future<Optional<Lease>> retry = threads.submit(() -> failed.retryLaunch(PATIENCE));
    eventually(() -> service.stats().failedLaunchesTotal() == 1);
    return retry;
  }

  private void assertStartsOnce(Future<Optional<Lease>> retry) throws Exception {
    assertThat(service.snapshot().allocations()).isEmpty();
    clock.advance(Duration.ofHours(1));
    retry.get().orElseThrow().close();
    assertIdle(service);
    assertThat(service.stats().startedTotal()).isEqualTo(1);
  }

  @Test
  void aRetryStartsOnlyOnceTheOtherAttemptIsClosed() throws Exception {
    Future<Optional<Lease>> retry = retry(later);
    clock.advance(Duration.ofHours(1));
    assertThat(service.snapshot().allocations()).containsExactly(earlier.allocation());
    assertThat(retry).isNotDone();

    earlier.close();

    retry.get().orElseThrow().close();
    assertIdle(service);
    assertThat(service.stats().startedTotal()).isEqualTo(1);
  }

  @Test
  void ifBothRetryTheFirstGetsTheStartAndTheSecondIsTold() throws Exception {
    Future<Optional<Lease>> first = retry(later);

    assertThatThrownBy(() -> earlier.retryLaunch(PATIENCE))
        .isInstanceOf(CancellationException.class)
        .hasMessageContaining("another attempt");

    assertStartsOnce(first);
  }

  @Test
  void aRetryThatTimedOutDoesNotStandInTheWayOfTheOther() throws Exception {
    assertThat(later.retryLaunch(Duration.ZERO)).isEmpty();
    Future<Optional<Lease>> second = threads.submit(() -> earlier.retryLaunch(PATIENCE));
    eventually(() -> service.stats().failedLaunchesTotal() == 2);
    assertStartsOnce(second);
  }

  @Test
  void aRetryThatTimedOutIsNotStartedWhenTheOtherAttemptEnds() throws Exception {
    assertThat(later.retryLaunch(Duration.ofMillis(1))).isEmpty();
    earlier.close();
    clock.advance(Duration.ofHours(1));
    assertIdle(service);
  }

  @Test
  void aRetryThatWaitsForTheOtherAttemptEndsWithTheService() {
    Future<Optional<Lease>> retry = retry(later);
    service.shutdown();
    assertThatThrownBy(retry::get).hasCauseInstanceOf(CancellationException.class);
  }
}
