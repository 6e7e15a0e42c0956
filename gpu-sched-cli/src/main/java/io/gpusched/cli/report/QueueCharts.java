package io.gpusched.cli.report;

import io.gpusched.simulator.outcome.QueueUsage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Lays out a small chart for each queue: the GPUs that it holds and waits for, and its guarantee.
 */
final class QueueCharts {
  private static final int MAX_CHARTS = 200;
  private static final int POINTS = 100;

  /** Leaves room above the usage and the guarantee, in which waiting work shows. */
  private static final double HEADROOM = 1.15;

  private record Queue(String path, double guarantee, double mean, QueueUsage.Series series) {}

  private QueueCharts() {}

  static Map<String, Object> model(QueueUsage usage, Plot plot) {
    List<Queue> queues = new ArrayList<>();
    usage
        .byQueue()
        .forEach(
            (path, series) -> {
              double[] used = plot.averages(series.used(), POINTS);
              queues.add(
                  new Queue(
                      path,
                      usage.guaranteeOf(path),
                      Arrays.stream(used).average().orElse(0),
                      series));
            });
    queues.sort(Comparator.comparingDouble(queue -> -Math.max(queue.guarantee, queue.mean)));
    return Map.of(
        "any", !queues.isEmpty(),
        "anyGuarantee", queues.stream().anyMatch(queue -> queue.guarantee > 0),
        "xTitle", plot.title(),
        "xTicks", plot.timeTicks(6),
        "parts",
            Folds.of(
                queues,
                MAX_CHARTS,
                "queue",
                part -> part.stream().map(queue -> chart(queue, plot)).toList()));
  }

  private static Map<String, Object> chart(Queue queue, Plot plot) {
    double[] used = plot.averages(queue.series.used(), POINTS);
    double[] wanted = plot.averages(queue.series.waiting(), POINTS);
    Arrays.setAll(wanted, i -> wanted[i] + used[i]);
    double highest = Arrays.stream(used).reduce(queue.guarantee, Math::max);
    double top = Plot.top(Math.max(1, HEADROOM * highest), 4);
    return Map.of(
        "path", queue.path,
        "figures",
            "uses %s on average%s"
                .formatted(
                    gpus(queue.mean),
                    queue.guarantee > 0 ? ", guaranteed " + gpus(queue.guarantee) : ""),
        "used", Plot.area(used, top),
        "wanted", Plot.area(wanted, top),
        "guarantee", queue.guarantee > 0 ? Plot.height(queue.guarantee, top) : "",
        "yTicks", Plot.ticks(top, 4));
  }

  private static String gpus(double count) {
    return String.format(Locale.ROOT, "%,.1f", count).replaceFirst("\\.0$", "");
  }
}
