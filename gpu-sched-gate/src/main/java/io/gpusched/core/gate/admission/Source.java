package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Rank;
import io.gpusched.gate.Permit;
import io.gpusched.gate.PermitSource;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The forms of acquiring, for one GPU or several. Each tries at once, and only then queues. */
abstract class Source implements PermitSource {
  /** Returns one for each GPU. */
  abstract List<Access> accesses();

  /** Returns a permit if a request of this rank may have one now. */
  abstract @Nullable Permit tryGrant(long rank);

  @Override
  public final Permit acquire() throws InterruptedException {
    checkNotInterrupted();
    Permit permit = tryGrant(Rank.NONE);
    if (permit != null) {
      return permit;
    }
    Request request = new Request(this);
    if (!request.enqueue()) {
      throw queueFull();
    }
    return request.await();
  }

  @Override
  public final Optional<Permit> tryAcquire() {
    return Optional.ofNullable(tryGrant(Rank.NONE));
  }

  @Override
  public final Optional<Permit> tryAcquire(Duration timeout) throws InterruptedException {
    Objects.requireNonNull(timeout, "timeout");
    checkNotInterrupted();
    Permit permit = tryGrant(Rank.NONE);
    if (permit != null || timeout.isNegative() || timeout.isZero()) {
      return Optional.ofNullable(permit);
    }
    Request request = new Request(this);
    return request.enqueue() ? request.await(Pace.nanos(timeout)) : Optional.empty();
  }

  @Override
  public final <T> CompletableFuture<T> submit(
      Function<? super Permit, ? extends CompletionStage<T>> work) {
    Objects.requireNonNull(work, "work");
    Request request = new Request(this);
    if (!request.grantNow() && !request.enqueue()) {
      return CompletableFuture.failedFuture(queueFull());
    }
    return Submission.start(request, work);
  }

  private static RejectedExecutionException queueFull() {
    return new RejectedExecutionException("the gate client already has maxWaiters waiters");
  }

  private static void checkNotInterrupted() throws InterruptedException {
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
  }
}
