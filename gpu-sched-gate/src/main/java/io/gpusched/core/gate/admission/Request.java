package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Rank;
import io.gpusched.gate.GateException;
import io.gpusched.gate.Permit;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A wish for a permit that has to wait. Once queued, it is granted, failed or withdrawn under the
 * dispatcher's lock, so exactly one of them happens and a permit always has an owner.
 */
final class Request {
  private final Source source;
  private final List<Access> accesses;
  private final Dispatcher dispatcher;
  private final CompletableFuture<Permit> outcome = new CompletableFuture<>();

  // Guarded by the dispatcher's lock.
  private long since;

  Request(Source source) {
    this.source = source;
    this.accesses = source.accesses();
    this.dispatcher = accesses.get(0).dispatcher();
  }

  /** Settles it as a newcomer, if it need not wait. */
  boolean grantNow() {
    return trySettle(Rank.NONE, () -> {});
  }

  /** Puts it in line. Returns false if a queue is full. */
  boolean enqueue() {
    return dispatcher.enqueue(this);
  }

  /** Takes it out of line. Returns false if it has already been settled. */
  boolean withdraw() {
    return dispatcher.withdraw(this);
  }

  Permit await() throws InterruptedException {
    try {
      return outcome.get();
    } catch (InterruptedException e) {
      abandon();
      throw e;
    } catch (ExecutionException e) {
      throw rethrown(e);
    }
  }

  Optional<Permit> await(long nanos) throws InterruptedException {
    try {
      return Optional.of(outcome.get(nanos, TimeUnit.NANOSECONDS));
    } catch (TimeoutException e) {
      return withdraw() ? Optional.empty() : Optional.of(await());
    } catch (InterruptedException e) {
      abandon();
      throw e;
    } catch (ExecutionException e) {
      throw rethrown(e);
    }
  }

  CompletableFuture<Permit> outcome() {
    return outcome;
  }

  Dispatcher dispatcher() {
    return dispatcher;
  }

  List<Access> accesses() {
    return accesses;
  }

  /** Returns whether it is for one GPU. Then what holds it back holds back all behind it. */
  boolean isSingle() {
    return accesses.size() == 1;
  }

  long since() {
    return since;
  }

  void startWaiting(long since) {
    this.since = since;
  }

  /** Returns its place in line, which is none while a client of it rests for its share. */
  long rank(long now) {
    for (Access access : accesses) {
      if (access.isOverShare()) {
        access.turns().restart(now);
        return Rank.NONE;
      }
    }
    return Rank.of(since, dueAt() <= now);
  }

  /**
   * Grants or fails it if either can be done now. It leaves the line before its owner hears, so
   * that the owner never finds itself still listed as waiting.
   */
  boolean trySettle(long rank, Runnable leaveLine) {
    Permit permit;
    try {
      permit = source.tryGrant(rank);
    } catch (RuntimeException e) {
      leaveLine.run();
      outcome.completeExceptionally(e);
      return true;
    }
    if (permit != null) {
      leaveLine.run();
      outcome.complete(permit);
    }
    return permit != null;
  }

  /** Returns the earliest time at which a refusal could turn into a grant with nobody saying so. */
  long nextLook(long now) {
    long next = now;
    for (Access access : accesses) {
      next = Math.max(next, access.nextLook(now, now - since));
    }
    long due = dueAt();
    return Math.min(next, due > now ? due : now + Pace.backOff(now - due));
  }

  private long dueAt() {
    long due = 0;
    for (Access access : accesses) {
      due = Math.max(due, access.turns().dueAt(since));
    }
    return due;
  }

  private void abandon() {
    if (!withdraw() && !outcome.isCompletedExceptionally()) {
      outcome.join().close();
    }
  }

  /** Returns the dispatcher's failure with the waiting thread's stack. */
  private static RuntimeException rethrown(ExecutionException failure) {
    @Nullable Throwable cause = failure.getCause();
    if (cause instanceof GateException lost) {
      return new GateException(String.valueOf(lost.getMessage()), lost);
    }
    return new IllegalStateException(cause == null ? null : cause.getMessage(), cause);
  }
}
