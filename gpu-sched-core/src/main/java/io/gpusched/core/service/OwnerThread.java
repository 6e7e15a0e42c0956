package io.gpusched.core.service;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one thread that touches the scheduler. It runs tasks in the order given. Callers park on a
 * future and never on a lock, so a slow policy cannot hold up a timeout or an interrupt.
 *
 * <p>A scheduled executor would nearly do, but it can strand a task that races with its shutdown.
 */
final class OwnerThread {
  private static final Logger LOG = LoggerFactory.getLogger(OwnerThread.class);

  private final BlockingQueue<Runnable> mailbox = new LinkedBlockingQueue<>();
  private final Thread thread;
  private volatile boolean ended;

  // These are touched only on the thread itself.
  private @Nullable Runnable alarm;
  private long alarmNanos;
  private @Nullable IllegalStateException reentry;

  OwnerThread(ThreadFactory threads, Runnable afterLastTask) {
    thread = requireNonNull(threads.newThread(() -> run(afterLastTask)), "the new thread");
  }

  void start() {
    thread.start();
  }

  /**
   * Runs a task and returns its result, or throws what it threw. An interrupt is kept for later.
   */
  <T> T call(Supplier<T> task) {
    return tryCall(task).orElseThrow(OwnerThread::refusal);
  }

  /** Does as {@link #call}, but returns empty if the thread has ended. */
  <T> Optional<T> tryCall(Supplier<T> task) {
    refuseReentry();
    FutureTask<Optional<T>> result = new FutureTask<>(() -> Optional.of(task.get()));
    try {
      return post(result)
          ? requireNonNull(Uninterruptibles.getUninterruptibly(result))
          : Optional.empty();
    } catch (ExecutionException e) {
      throw unchecked(e);
    }
  }

  /** Queues a task without waiting for it. Returns false if it will never run. */
  boolean post(Runnable task) {
    mailbox.add(task);
    return !(ended && recall(task));
  }

  /** Takes back a task that was posted. Returns false if the thread has already taken it. */
  boolean recall(Runnable task) {
    return mailbox.remove(task);
  }

  /** Runs a task after a delay, in place of the last one set. Call it on the thread itself. */
  void setAlarm(Duration delay, Runnable task) {
    alarm = task;
    alarmNanos = System.nanoTime() + delay.toNanos();
  }

  /** Refuses further tasks, and ends the thread once those already queued have run. */
  void end() {
    ended = true;
  }

  /** Throws if the caller is a policy or hook, which would wait for itself. */
  void refuseReentry() {
    if (Thread.currentThread().equals(thread)) {
      reentry =
          new IllegalStateException(
              "a policy, filter or hook may not call the service that is running it");
      throw reentry;
    }
  }

  /** Returns the last refusal of a policy or hook, and forgets it. */
  Optional<IllegalStateException> takeReentry() {
    Optional<IllegalStateException> last = Optional.ofNullable(reentry);
    reentry = null;
    return last;
  }

  static IllegalStateException refusal() {
    return new IllegalStateException("the service has shut down");
  }

  /** Returns what a task threw, for its caller to throw. */
  static RuntimeException unchecked(ExecutionException failure) {
    Throwable cause = requireNonNull(failure.getCause());
    Throwables.throwIfUnchecked(cause);
    return new IllegalStateException(cause);
  }

  private void run(Runnable afterLastTask) {
    while (!ended || !mailbox.isEmpty()) {
      try {
        Runnable task = ended ? mailbox.poll() : awaitTask();
        if (task != null) {
          task.run();
        }
      } catch (InterruptedException e) {
        LOG.debug("Only a shutdown ends the scheduler's thread", e);
      } catch (RuntimeException | Error e) {
        LOG.error("A task failed on the scheduler's thread", e);
      }
    }
    afterLastTask.run();
  }

  private @Nullable Runnable awaitTask() throws InterruptedException {
    Runnable due = alarm;
    if (due == null) {
      return mailbox.take();
    }
    long leftNanos = alarmNanos - System.nanoTime();
    if (leftNanos > 0) {
      return mailbox.poll(leftNanos, NANOSECONDS);
    }
    alarm = null;
    return due;
  }
}
