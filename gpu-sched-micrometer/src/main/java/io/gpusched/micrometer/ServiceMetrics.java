package io.gpusched.micrometer;

import static java.util.Objects.requireNonNull;

import io.gpusched.service.SchedulerService;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Map;

/**
 * The meters of a {@link SchedulerService}, which are those of {@link SchedulerMetrics}. Reading
 * them asks the service, at most once a second. Thread-safe.
 */
public final class ServiceMetrics implements MeterBinder, AutoCloseable {
  private final Readings readings;

  /** Creates the meters, each with some tags, given as keys and values in turn. */
  public ServiceMetrics(SchedulerService service, String... tags) {
    requireNonNull(service, "service");
    readings = new Readings(Tags.of(tags), () -> read(service));
  }

  private static Map<Series, Double> read(SchedulerService service) {
    try {
      return SchedulerSeries.read(service.stats(), service.queueStats(), service.gpuTime());
    } catch (IllegalStateException ended) {
      return SchedulerSeries.none();
    }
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
