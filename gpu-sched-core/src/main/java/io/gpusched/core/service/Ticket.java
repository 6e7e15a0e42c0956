package io.gpusched.core.service;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gpusched.service.Lease;
import io.gpusched.workload.Workload;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One wait for room. The grant and the giving up race on one future, so that exactly one of them
 * wins and a lease always has an owner.
 */
final class Ticket {
  private final Workload workload;
  private final boolean submitted;
  private final Deadline deadline;
  private final LeaseDesk desk;
  private final CompletableFuture<HeldLease> grant = new CompletableFuture<>();
  private volatile @Nullable Runnable admission;

  Ticket(Workload workload, boolean submitted, Deadline deadline, LeaseDesk desk) {
    this.workload = requireNonNull(workload, "workload");
    this.submitted = submitted;
    this.deadline = deadline;
    this.desk = desk;
  }

  Workload workload() {
    return workload;
  }

  /** Returns whether the lease will go to submitted work and not to a blocked caller. */
  boolean isSubmitted() {
    return submitted;
  }

  Deadline deadline() {
    return deadline;
  }

  CompletableFuture<HeldLease> grant() {
    return grant;
  }

  /** Puts this ticket in line for a first start. */
  void sendAdmission() {
    admission = send(() -> desk.admit(this));
  }

  /** Puts this ticket in line for the start after one that failed. */
  void sendRetry(HeldLease failed) {
    send(() -> desk.launchFailed(failed, this));
  }

  /** Sends a step whose failure becomes the ticket's, and returns the task that was posted. */
  private Runnable send(Runnable step) {
    Runnable guarded =
        () -> {
          try {
            step.run();
          } catch (RuntimeException | Error e) {
            grant.completeExceptionally(e);
          }
        };
    if (!desk.owner().post(guarded)) {
      grant.completeExceptionally(OwnerThread.refusal());
    }
    return guarded;
  }

  /** Waits for the lease. On any other outcome, the workload neither waits nor holds room. */
  Optional<Lease> await() throws InterruptedException {
    try {
      try {
        return Optional.of(grant.get(deadline.nanosLeft(), NANOSECONDS));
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
    // Calls that time out behind a stuck hook must not pile up in the owner's mailbox.
    Runnable sent = admission;
    if (inTime && (sent == null || !desk.owner().recall(sent))) {
      desk.abandon(this);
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
