package io.gpusched.micrometer;

import io.gpusched.scheduler.Scheduler;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;

/**
 * The meters of a {@link Scheduler}. That is not thread-safe, so the thread that calls it also
 * calls {@link #update} now and then. Thread-safe.
 */
public final class SchedulerMetrics implements MeterBinder, AutoCloseable {
  private final Readings readings;

  /** Creates the meters at 0, each with some tags, given as keys and values in turn. */
  public SchedulerMetrics(String... tags) {
    readings = new Readings(Tags.of(tags), null);
    clear();
  }

  /** Reads a scheduler, in time that is in proportion to its workloads. */
  public void update(Scheduler scheduler) {
    readings.set(
        SchedulerSeries.read(scheduler.stats(), scheduler.queueStats(), scheduler.gpuTime()));
  }

  /** Sets the meters to 0 and drops those of queues and users, as for a standby. */
  public void clear() {
    readings.set(SchedulerSeries.none());
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    readings.bindTo(registry);
  }

  /** Removes its meters from the registries. */
  @Override
  public void close() {
    readings.close();
  }
}
