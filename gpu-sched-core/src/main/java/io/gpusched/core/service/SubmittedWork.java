package io.gpusched.core.service;

import static java.util.Objects.requireNonNull;

import io.gpusched.service.LaunchFailedException;
import io.gpusched.service.Lease;
import io.gpusched.service.StopRequest;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Work that is run on a lease, which is closed however the work ends. */
final class SubmittedWork<T extends @Nullable Object> {
  private static final Logger LOG = LoggerFactory.getLogger(SubmittedWork.class);

  private final Function<? super Lease, ? extends CompletionStage<T>> work;
  private final LeaseDesk desk;
  private final CompletableFuture<T> result = new CompletableFuture<>();
  private volatile Ticket ticket;

  private SubmittedWork(
      Ticket ticket, Function<? super Lease, ? extends CompletionStage<T>> work, LeaseDesk desk) {
    this.ticket = ticket;
    this.work = work;
    this.desk = desk;
  }

  /** Runs the work once a ticket that is in line is granted, and returns its outcome. */
  @SuppressWarnings("FutureReturnValueIgnored") // The action throws nothing.
  static <T extends @Nullable Object> CompletableFuture<T> start(
      Ticket ticket, Function<? super Lease, ? extends CompletionStage<T>> work, LeaseDesk desk) {
    SubmittedWork<T> submitted = new SubmittedWork<>(ticket, work, desk);
    submitted.result.whenComplete((value, failure) -> submitted.abandon());
    submitted.runWhenGranted(ticket);
    return submitted.result;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Every failure goes to the result.
  private void runWhenGranted(Ticket next) {
    next.grant()
        .whenCompleteAsync(
            (lease, failure) -> {
              if (failure == null) {
                run(lease);
              } else {
                result.completeExceptionally(failure);
              }
            },
            desk.callbacks())
        .whenComplete(
            (lease, failure) -> {
              if (failure != null) { // With a lease, this means that no thread could be started.
                next.granted().ifPresent(granted -> failed(granted, failure));
              }
            });
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Every failure goes to the result.
  private void run(HeldLease lease) {
    if (result.isDone()) {
      lease.close();
      return;
    }
    try {
      requireNonNull(work.apply(lease), "the work returned null and not a stage")
          .whenComplete(
              (value, failure) -> {
                if (failure == null) {
                  lease.close();
                  result.complete(value);
                } else {
                  failed(lease, failure);
                }
              });
    } catch (Throwable e) {
      failed(lease, e);
    }
  }

  private void failed(HeldLease lease, Throwable failure) {
    Throwable cause =
        failure instanceof CompletionException && failure.getCause() != null
            ? failure.getCause()
            : failure;
    Optional<Ticket> next =
        cause instanceof LaunchFailedException && !result.isDone()
            ? lease.requeue(Deadline.NEVER)
            : Optional.empty();
    if (next.isEmpty()) {
      lease.close();
      result.completeExceptionally(cause);
      return;
    }
    LOG.debug("The launch of {} failed", lease.allocation().id(), cause);
    ticket = next.get();
    runWhenGranted(next.get());
    if (result.isDone()) {
      abandon();
    }
  }

  /** No one wants the outcome any more. It does nothing if the work has ended by itself. */
  private void abandon() {
    Ticket current = ticket;
    if (!current.giveUp()) {
      Stop request = Stop.of(StopRequest.Cause.CANCELLED, "its future was cancelled or completed");
      current
          .granted()
          .filter(Lease::isOpen)
          .ifPresent(lease -> desk.change(() -> desk.stop(lease, request)));
    }
  }
}
