package io.gpusched.micrometer;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The latest value of each of some series, as meters. Queues, users and clients come and go, and
 * their meters with them. Thread-safe.
 */
final class Readings {
  /** One scrape reads many meters, and must not poll the source for each. */
  private static final long FRESH_NANOS = Duration.ofSeconds(1).toNanos();

  private final Tags tags;
  private final @Nullable Supplier<Map<Series, Double>> source;
  private final Map<MeterRegistry, Map<Series, Meter>> meters = new HashMap<>();
  private final AtomicLong polledAt = new AtomicLong();
  private volatile Map<Series, Double> values = Map.of();

  /** Creates some that are polled from a source when they are read or, if that is null, are set. */
  Readings(Tags tags, @Nullable Supplier<Map<Series, Double>> source) {
    this.tags = tags;
    this.source = source;
  }

  void bindTo(MeterRegistry registry) {
    synchronized (this) {
      meters.putIfAbsent(registry, new HashMap<>());
    }
    polledAt.set(registry.config().clock().monotonicTime());
    set(source == null ? values : source.get());
  }

  synchronized void set(Map<Series, Double> latest) {
    values = latest;
    meters.forEach(
        (registry, known) -> {
          List.copyOf(known.keySet()).stream()
              .filter(series -> !latest.containsKey(series))
              .forEach(series -> registry.remove(requireNonNull(known.remove(series))));
          latest
              .keySet()
              .forEach(
                  series -> known.computeIfAbsent(series, absent -> register(series, registry)));
        });
  }

  synchronized void close() {
    set(Map.of());
    meters.clear();
  }

  /** A counter refers to this only weakly, so it is the gauges that keep it alive. */
  private Meter register(Series series, MeterRegistry registry) {
    Tags all = tags.and(series.tags());
    return series.isCounter()
        ? FunctionCounter.builder(series.name(), this, readings -> readings.read(series, registry))
            .description(series.description())
            .baseUnit(series.unit())
            .tags(all)
            .register(registry)
        : Gauge.builder(series.name(), () -> read(series, registry))
            .description(series.description())
            .baseUnit(series.unit())
            .tags(all)
            .register(registry);
  }

  private double read(Series series, MeterRegistry registry) {
    long now = registry.config().clock().monotonicTime();
    long last = polledAt.get();
    if (source != null && now - last >= FRESH_NANOS && polledAt.compareAndSet(last, now)) {
      set(source.get());
    }
    return values.getOrDefault(series, 0.0);
  }
}
