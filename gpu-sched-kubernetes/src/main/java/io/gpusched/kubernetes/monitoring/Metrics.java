package io.gpusched.kubernetes.monitoring;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import io.gpusched.kubernetes.writes.Bind;
import io.gpusched.kubernetes.writes.Evictor;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.QueueStats;
import io.gpusched.scheduler.SchedulerStats;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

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
  private final MultiGauge queueGpus = gauges("gpusched.queue.gpus", "GPUs charged to a queue");
  private final MultiGauge queueWaiting =
      gauges("gpusched.queue.waiting", "Workloads that wait in a queue");

  private volatile @Nullable SchedulerStats stats;
  private volatile Map<String, QueueStats> queues = Map.of();

  /** Creates the meters, with every gauge at 0. */
  public Metrics() {
    gauge("gpusched.leader", "1 while this replica schedules", stats -> 1);
    gauge("gpusched.nodes", "Nodes", SchedulerStats::nodes);
    gauge("gpusched.gpus.capacity", "GPUs", stats -> gpus(stats.capacity()));
    gauge("gpusched.gpus.allocated", "GPUs in use", stats -> gpus(stats.allocated()));
    gauge("gpusched.workloads.waiting", "Pods and gangs that wait", SchedulerStats::waiting);
    gauge(
        "gpusched.workloads.running",
        "Pods and gangs that run, whoever placed them",
        SchedulerStats::running);
    gauge(
        "gpusched.workloads.stopping",
        "Pods and gangs that are stopping",
        SchedulerStats::stopping);
    gauge("gpusched.reservations", "Reservations", SchedulerStats::reservations);
    counters("gpusched.bindings", "Pods whose binding has ended", Bind.Result.values());
    counters("gpusched.evictions", "Pods that were chosen for eviction", Evictor.Result.values());
    new JvmMemoryMetrics().bindTo(registry);
  }

  private void gauge(String name, String description, ToDoubleFunction<SchedulerStats> value) {
    Gauge.builder(name, () -> Optional.ofNullable(stats).map(value::applyAsDouble).orElse(0.0))
        .description(description)
        .register(registry);
  }

  private MultiGauge gauges(String name, String description) {
    return MultiGauge.builder(name).description(description).register(registry);
  }

  private void counters(String name, String description, Enum<?>[] results) {
    for (Enum<?> result : results) {
      Counter.Builder counter =
          Counter.builder(name).tag("result", Ascii.toLowerCase(result.name()));
      counters.put(result, counter.description(description).register(registry));
    }
  }

  private static double gpus(Resources resources) {
    return resources.gpuMillis() / 1000.0;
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
  public void publish(SchedulerStats stats, Map<String, QueueStats> queues) {
    this.stats = stats;
    this.queues = queues;
  }

  /** Sets the gauges of a replica that does not. */
  public void withdraw() {
    stats = null;
    queues = Map.of();
  }

  synchronized String scrape() {
    List<MultiGauge.Row<?>> gpus = new ArrayList<>();
    List<MultiGauge.Row<?>> waiting = new ArrayList<>();
    for (QueueStats queue : queues.values()) {
      Tags tags = Tags.of("queue", queue.path());
      gpus.add(MultiGauge.Row.of(tags.and("state", "allocated"), gpus(queue.allocated())));
      gpus.add(MultiGauge.Row.of(tags.and("state", "reserved"), gpus(queue.reserved())));
      waiting.add(MultiGauge.Row.of(tags, queue.waiting()));
    }
    queueGpus.register(gpus, true);
    queueWaiting.register(waiting, true);
    return registry.scrape();
  }
}
