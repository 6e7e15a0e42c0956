package io.gpusched.kubernetes.writes;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A few threads that run tasks in the order given. Closing waits for requests in flight. */
final class Workers implements Executor, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Workers.class);

  private final ScheduledThreadPoolExecutor pool;

  Workers(String name, int threads) {
    pool =
        new ScheduledThreadPoolExecutor(
            threads,
            new ThreadFactoryBuilder()
                .setNameFormat("gpu-sched-" + name + "-%d")
                .setDaemon(true)
                .build(),
            new ThreadPoolExecutor.DiscardPolicy());
  }

  @Override
  public void execute(Runnable task) {
    later(Duration.ZERO, task);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The task logs its own failure.
  void later(Duration delay, Runnable task) {
    pool.schedule(
        () -> {
          try {
            task.run();
          } catch (CancellationException e) {
            LOG.debug("Dropped a write: {}", e.getMessage());
          } catch (RuntimeException e) {
            LOG.error("A write failed", e);
          }
        },
        delay.toMillis(),
        TimeUnit.MILLISECONDS);
  }

  int backlog() {
    return pool.getQueue().size();
  }

  @Override
  public void close() {
    pool.shutdownNow();
    if (!Uninterruptibles.awaitTerminationUninterruptibly(pool, Duration.ofSeconds(30))) {
      LOG.warn("Gave up waiting for a write to end");
    }
  }
}
