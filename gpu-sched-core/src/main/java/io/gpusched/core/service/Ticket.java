package io.gpusched.core.service;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gpusched.service.Lease;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/**
 * One wait for room. The grant and the giving up race on one future, so that exactly one of them
 * wins and a lease always has an owner.
 */
final class Ticket {
  private final Workload workload;
  private final boolean submitted;
  private final LeaseDesk desk;
  private final CompletableFuture<HeldLease> grant = new CompletableFuture<>();

  Ticket(Workload workload, boolean submitted, LeaseDesk desk) {
    this.workload = requireNonNull(workload, "workload");
    this.submitted = submitted;
    this.desk = desk;
  }

  Workload workload() {
    return workload;
  }

  /** Returns whether the lease will go to submitted work and not to a blocked caller. */
  boolean isSubmitted() {
    return submitted;
  }

  CompletableFuture<HeldLease> grant() {
    return grant;
  }

  /** Sends the step that puts this ticket in line. Its failure becomes the ticket's. */
  void send(Consumer<Ticket> step) {
    Runnable guarded =
        () -> {
          try {
            step.accept(this);
          } catch (RuntimeException | Error e) {
            grant.completeExceptionally(e);
          }
        };
    if (!desk.owner().post(guarded)) {
      grant.completeExceptionally(OwnerThread.refusal());
    }
  }

  /** Waits for the lease. On any other outcome, the workload neither waits nor holds room. */
  Optional<Lease> await(Duration timeout) throws InterruptedException {
    try {
      try {
        return Optional.of(grant.get(NANOSECONDS.convert(timeout), NANOSECONDS));
      } catch (TimeoutException e) {
        return giveUp() ? Optional.empty() : Optional.of(grant.get());
      }
    } catch (InterruptedException e) {
      if (!giveUp()) {
        granted().ifPresent(Lease::close);
      }
      throw e;
    } catch (ExecutionException e) {
      throw OwnerThread.unchecked(e);
    }
  }

  /** Withdraws the workload. Returns false if the wait had already ended. */
  boolean giveUp() {
    boolean inTime = cancel("its caller gave up");
    if (inTime) {
      desk.change(() -> desk.withdraw(this));
    }
    return inTime;
  }

  /** Ends the wait with no lease. Returns false if it had already ended. */
  boolean cancel(String why) {
    return grant.completeExceptionally(
        new CancellationException("workload " + workload.id() + " no longer waits: " + why));
  }

  /** Returns the lease, if it has been granted. */
  Optional<HeldLease> granted() {
    return grant.isDone() && !grant.isCompletedExceptionally()
        ? Optional.of(grant.join())
        : Optional.empty();
  }
}
