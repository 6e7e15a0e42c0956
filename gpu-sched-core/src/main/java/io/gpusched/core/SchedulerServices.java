package io.gpusched.core;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.gpusched.check.Checks;
import io.gpusched.core.service.ServiceSettings;
import io.gpusched.core.service.ThreadedService;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.scheduler.SchedulerStats;
import io.gpusched.service.SchedulerService;
import java.time.Duration;
import java.util.concurrent.ThreadFactory;

/** Starts a {@link SchedulerService}: a scheduler for many threads, which hands out leases. */
public final class SchedulerServices {
  private SchedulerServices() {}

  /** Starts a service with every default. See {@link Builder#start}. */
  public static SchedulerService start(Scheduler scheduler) {
    return builder().start(scheduler);
  }

  /** Returns a builder with every default. */
  public static Builder builder() {
    return new Builder();
  }

  /** Configures services, and may start several. Not thread-safe. */
  public static final class Builder {
    private Duration devicePollInterval = Duration.ofSeconds(2);
    private Duration victimStopTime = Duration.ofMillis(250);
    private int maxListenerBacklog = 200_000;
    private ThreadFactory threads =
        new ThreadFactoryBuilder().setDaemon(true).setNameFormat("gpu-sched-%d").build();

    private Builder() {}

    /** Sets how often a followed device source is read. The default is 2 seconds. */
    public Builder devicePollInterval(Duration interval) {
      devicePollInterval = Checks.positiveDuration("devicePollInterval", interval);
      return this;
    }

    /**
     * Sets how long a victim is assumed to need, from the request to stop until its lease is
     * closed. A call with no more than this left of its timeout preempts no one. The default is 250
     * ms, which suits work that stops at once. Raise it if victims first save their state.
     */
    public Builder victimStopTime(Duration time) {
      victimStopTime = Checks.duration("victimStopTime", time);
      return this;
    }

    /**
     * Sets how many decisions a listener may fall behind before it {@linkplain
     * io.gpusched.scheduler.DecisionListener#onMissed misses} them. The default is 200,000.
     */
    public Builder maxListenerBacklog(int decisions) {
      Checks.range("maxListenerBacklog", decisions, 1, Integer.MAX_VALUE);
      maxListenerBacklog = decisions;
      return this;
    }

    /**
     * Sets what makes the service's threads: one for the scheduler, and one for each callback or
     * piece of submitted work that runs at a time. It may make virtual threads. The default makes
     * daemon threads.
     */
    public Builder threadFactory(ThreadFactory threads) {
      this.threads = requireNonNull(threads, "threads");
      return this;
    }

    /**
     * Starts a service that owns {@code scheduler} from now on: do not call the scheduler again. It
     * may already have nodes and queues.
     *
     * @throws IllegalArgumentException if it has workloads, which no lease would own
     */
    public SchedulerService start(Scheduler scheduler) {
      SchedulerStats stats = scheduler.stats();
      int workloads = stats.waiting() + stats.running() + stats.stopping();
      if (workloads > 0) {
        throw new IllegalArgumentException(
            "the scheduler must have no workloads, but has "
                + workloads
                + ": restore and submit them through the service, or call resume");
      }
      return resume(scheduler);
    }

    /**
     * Starts a service on a scheduler that was loaded from a saved state. Claim each of the state's
     * allocations with {@link SchedulerService#restore}, and each of its pending workloads by
     * submitting or acquiring it again. Until then they keep their room and their place in line,
     * and any room that they are given. Withdraw those that are no longer wanted.
     */
    public SchedulerService resume(Scheduler scheduler) {
      return new ThreadedService(
          scheduler,
          new ServiceSettings(threads, devicePollInterval, victimStopTime, maxListenerBacklog));
    }
  }
}
