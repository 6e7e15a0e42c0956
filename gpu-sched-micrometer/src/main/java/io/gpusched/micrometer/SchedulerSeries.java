package io.gpusched.micrometer;

import static io.gpusched.micrometer.Series.counter;
import static io.gpusched.micrometer.Series.gauge;

import io.gpusched.resource.Resources;
import io.gpusched.scheduler.GpuTime;
import io.gpusched.scheduler.QueueStats;
import io.gpusched.scheduler.SchedulerStats;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;

/** The series of a scheduler. */
final class SchedulerSeries {
  private static final Map<Series, ToDoubleFunction<SchedulerStats>> OF_THE_CLUSTER =
      Map.ofEntries(
          of(gauge("nodes", "Nodes"), SchedulerStats::nodes),
          of(gauge("gpus.capacity", "GPUs"), stats -> gpus(stats.capacity())),
          of(gauge("gpus.allocated", "GPUs in use"), stats -> gpus(stats.allocated())),
          of(gauge("workloads.waiting", "Workloads that wait"), SchedulerStats::waiting),
          of(gauge("workloads.running", "Workloads that run"), SchedulerStats::running),
          of(gauge("workloads.stopping", "Workloads that are stopping"), SchedulerStats::stopping),
          of(gauge("reservations", "Reservations"), SchedulerStats::reservations),
          of(counter("submissions", "Workloads submitted"), SchedulerStats::submittedTotal),
          of(counter("starts", "Workloads started"), SchedulerStats::startedTotal),
          of(
              counter("waited", "The waits that starts have ended").in("seconds"),
              stats -> seconds(stats.waitedTotal())),
          of(counter("backfills", "Starts that were backfill"), SchedulerStats::backfilledTotal),
          of(counter("preemptions", "Victims told to stop"), SchedulerStats::preemptedTotal),
          of(counter("releases", "Allocations released"), SchedulerStats::releasedTotal),
          of(
              counter("failed.launches", "Launches that failed"),
              SchedulerStats::failedLaunchesTotal));

  private static final Series QUEUE_GPUS = gauge("queue.gpus", "GPUs charged to a queue");
  private static final Series QUEUE_WAITING =
      gauge("queue.waiting", "Workloads that wait in a queue");
  private static final Series QUEUE_WAIT =
      gauge("queue.longest.wait", "The longest wait in a queue").in("seconds");
  private static final Series GPU_HOURS = counter("gpu.hours", "GPU-hours used");

  private SchedulerSeries() {}

  private static Map.Entry<Series, ToDoubleFunction<SchedulerStats>> of(
      Series series, ToDoubleFunction<SchedulerStats> value) {
    return Map.entry(series, value);
  }

  /** Returns the values of no scheduler, which are 0. */
  static Map<Series, Double> none() {
    return OF_THE_CLUSTER.keySet().stream()
        .collect(Collectors.toMap(series -> series, series -> 0.0));
  }

  static Map<Series, Double> read(
      SchedulerStats stats, Map<String, QueueStats> queues, List<GpuTime> gpuTime) {
    Map<Series, Double> values = new HashMap<>();
    OF_THE_CLUSTER.forEach((series, value) -> values.put(series, value.applyAsDouble(stats)));
    queues.forEach(
        (path, queue) -> {
          values.put(QUEUE_GPUS.with("queue", path, "state", "allocated"), gpus(queue.allocated()));
          values.put(QUEUE_GPUS.with("queue", path, "state", "reserved"), gpus(queue.reserved()));
          values.put(QUEUE_WAITING.with("queue", path), (double) queue.waiting());
          values.put(QUEUE_WAIT.with("queue", path), seconds(queue.longestWait()));
        });
    for (GpuTime time : gpuTime) {
      values.put(
          GPU_HOURS.with("queue", time.queue(), "user", time.user(), "model", time.model()),
          time.gpuHours());
    }
    return values;
  }

  private static double gpus(Resources resources) {
    return (double) resources.gpuMillis() / 1000;
  }

  static double seconds(Duration time) {
    return (double) time.toMillis() / 1000;
  }
}
