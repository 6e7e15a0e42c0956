package io.gpusched.kubernetes.monitoring;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import io.gpusched.kubernetes.writes.Bind;
import io.gpusched.kubernetes.writes.Evictor;
import io.gpusched.micrometer.SchedulerMetrics;
import io.gpusched.scheduler.Scheduler;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** The meters of one process. They outlast its terms of leadership. Thread-safe. */
public final class Metrics {
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final Timer rounds =
      Timer.builder("gpusched.rounds").description("Rounds of scheduling").register(registry);
  private final Counter faults =
      Counter.builder("gpusched.faults")
          .description("Times that the state was rebuilt after a fault")
          .register(registry);
  private final Map<Enum<?>, Counter> counters = new HashMap<>();
  private final SchedulerMetrics scheduler = new SchedulerMetrics();
  private volatile boolean leads;

  /** Creates the meters, with every gauge at 0. */
  public Metrics() {
    Gauge.builder("gpusched.leader", () -> leads ? 1 : 0)
        .description("1 while this replica schedules")
        .register(registry);
    scheduler.bindTo(registry);
    counters("gpusched.bindings", "Pods whose binding has ended", Bind.Result.values());
    counters("gpusched.evictions", "Pods that were chosen for eviction", Evictor.Result.values());
    new JvmMemoryMetrics().bindTo(registry);
  }

  private void counters(String name, String description, Enum<?>[] results) {
    for (Enum<?> result : results) {
      Counter.Builder counter =
          Counter.builder(name).tag("result", Ascii.toLowerCase(result.name()));
      counters.put(result, counter.description(description).register(registry));
    }
  }

  /** Runs a round of scheduling, and records how long it took. */
  public <T> T timeRound(Supplier<T> round) {
    return requireNonNull(rounds.record(round));
  }

  /** Counts a fault that ended a term. */
  public void faulted() {
    faults.increment();
  }

  /** Counts one pod's binding. */
  public void bindingEnded(Bind.Result result) {
    requireNonNull(counters.get(result)).increment();
  }

  /** Counts the pods of one victim. */
  public void evictionEnded(Evictor.Result result, int pods) {
    requireNonNull(counters.get(result)).increment(pods);
  }

  /** Sets the gauges of a replica that schedules. */
  public void publish(Scheduler leader) {
    leads = true;
    scheduler.update(leader);
  }

  /** Sets the gauges of a replica that does not. */
  public void withdraw() {
    leads = false;
    scheduler.clear();
  }

  String scrape() {
    return registry.scrape();
  }
}
