package io.gpusched.gate;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;

/**
 * Hands out permits for one GPU, or for several together. Permits are not reentrant: each acquire
 * is a new request, even from a thread that holds one. A call that is interrupted, times out or is
 * cancelled leaves nothing behind.
 *
 * <p>Every form fails with {@link IllegalStateException} if a client is closed before the grant,
 * and with {@link GateException} if a client has lost its place in a shared gate.
 *
 * <p>Thread-safe. Only this library implements it, and methods may be added.
 */
public interface PermitSource {
  /**
   * Waits for a permit.
   *
   * @throws InterruptedException if the thread is interrupted before or during the wait
   * @throws RejectedExecutionException if it would have to wait and the wait queue is full
   */
  Permit acquire() throws InterruptedException;

  /** Returns a permit if one can be granted now. Under a permit limit, it passes no waiter. */
  Optional<Permit> tryAcquire();

  /**
   * Waits up to {@code timeout} for a permit. Returns empty if none came in time, and at once if
   * the wait queue is full. A timeout of zero or less does not wait.
   *
   * @throws InterruptedException if the thread is interrupted before or during the wait
   */
  Optional<Permit> tryAcquire(Duration timeout) throws InterruptedException;

  /**
   * Calls {@code work} on a thread of the library once a permit is granted, and closes the permit
   * when the stage that it returns completes, or when it throws. No thread is held while waiting.
   *
   * <p>Cancelling or otherwise completing the returned future, as {@link
   * CompletableFuture#orTimeout} does, withdraws work that has not started. Work that has started
   * keeps its permit until its own stage completes, because the GPU is still busy with it.
   *
   * @return the work's outcome, completed after the permit is closed; it fails with {@link
   *     RejectedExecutionException} if the wait queue is full
   */
  <T> CompletableFuture<T> submit(Function<? super Permit, ? extends CompletionStage<T>> work);
}
