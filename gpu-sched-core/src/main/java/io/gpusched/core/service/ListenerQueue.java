package io.gpusched.core.service;

import com.google.common.util.concurrent.Uninterruptibles;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.DecisionListener;
import io.gpusched.service.SchedulerService;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The decisions that one listener has yet to hear, and their delivery in order on its executor.
 * Thread-safe. The lock guards only the fields, and no user code runs under it.
 *
 * <p>A full backlog is dropped whole. If only the oldest decision went, a slow listener would stay
 * at the limit, and would have to recover from a new gap after every decision.
 */
final class ListenerQueue implements SchedulerService.Subscription {
  private static final Logger LOG = LoggerFactory.getLogger(ListenerQueue.class);
  private static final Duration RETRY_PAUSE = Duration.ofMillis(50);

  private final DecisionListener listener;
  private final Executor executor;
  private final ExecutorService callbacks;
  private final int maxBacklog;

  private final Deque<Decision> backlog = new ArrayDeque<>();
  private long missed;
  private boolean delivering;
  private volatile boolean closed;

  ListenerQueue(
      DecisionListener listener, Executor executor, ExecutorService callbacks, int maxBacklog) {
    this.listener = listener;
    this.executor = executor;
    this.callbacks = callbacks;
    this.maxBacklog = maxBacklog;
  }

  /** Queues a round's decisions, and never waits for the listener. */
  void add(List<Decision> round) {
    if (endIfTerminated()) {
      return;
    }
    int dropped = 0;
    boolean idle;
    synchronized (this) {
      if (closed) {
        return;
      }
      // The round is in memory already, so one that is larger than the limit is kept whole.
      if (round.size() > maxBacklog - backlog.size()) {
        dropped = backlog.size();
        missed += dropped;
        backlog.clear();
      }
      backlog.addAll(round);
      idle = !delivering;
      delivering = true;
    }
    if (dropped > 0) {
      LOG.warn(
          "The listener {} misses {} decisions, as it may fall no more than {} behind",
          name(),
          dropped,
          maxBacklog);
    }
    if (idle) {
      // The user's executor may block, or run the task in place, so the owner never gives it one.
      callbacks.execute(this::handOver);
    }
  }

  boolean isClosed() {
    return closed;
  }

  @Override
  public synchronized void close() {
    closed = true;
    backlog.clear();
    missed = 0;
  }

  /** An executor that refuses may only be full, so it is asked again while the service lasts. */
  private void handOver() {
    for (boolean first = true; !closed && !endIfTerminated(); first = false) {
      try {
        executor.execute(this::deliver);
        return;
      } catch (RuntimeException | Error e) {
        if (callbacks.isShutdown()) {
          LOG.warn("The listener {} misses the last decisions: its executor refused", name(), e);
          close();
          return;
        }
        if (first) {
          LOG.warn("The executor of the listener {} refused, and will be asked again", name(), e);
        }
        Uninterruptibles.sleepUninterruptibly(RETRY_PAUSE);
      }
    }
  }

  private void deliver() {
    // An interrupt that one call leaves behind must not fail every later one.
    boolean interrupted = false;
    for (Runnable call = nextCall(); call != null; call = nextCall()) {
      interrupted |= Thread.interrupted();
      try {
        call.run();
      } catch (Throwable e) {
        LOG.warn("The listener {} failed", name(), e);
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private synchronized @Nullable Runnable nextCall() {
    if (missed > 0) {
      long count = missed;
      missed = 0;
      return () -> listener.onMissed(count);
    }
    Decision decision = backlog.poll();
    delivering = decision != null;
    return decision == null ? null : () -> decision.accept(listener);
  }

  /** An executor that is shut down can drop a task without refusing it, so it has to be asked. */
  private boolean endIfTerminated() {
    try {
      if (!(executor instanceof ExecutorService service && service.isTerminated())) {
        return false;
      }
    } catch (RuntimeException e) {
      return false; // An application server's executors forbid the question.
    }
    LOG.warn("The listener {} hears no more decisions: its executor was shut down", name());
    close();
    return true;
  }

  private String name() {
    return listener.getClass().getName();
  }
}
