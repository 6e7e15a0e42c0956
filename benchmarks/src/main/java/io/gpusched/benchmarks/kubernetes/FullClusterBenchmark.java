package io.gpusched.benchmarks.kubernetes;

import io.gpusched.benchmarks.Figures;
import io.gpusched.cluster.Node;
import io.gpusched.request.Request;
import io.gpusched.workload.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * Times how soon a freed GPU is bound again, on a full cluster with a backlog. Each node runs a pod
 * of 7 GPUs and one of 1, and each pending pod asks for 1 and its own amount of memory.
 */
public final class FullClusterBenchmark {
  private static final int NODES = 5000;
  private static final int PENDING = 20_000;
  private static final int WARM_UP = 20;
  private static final int SAMPLES = 300;
  private static final Duration PAUSE = Duration.ofMillis(100);
  private static final Duration LIMIT = Duration.ofSeconds(90);

  private final ThrowawayCluster cluster;
  private final BlockingQueue<Long> events = new LinkedBlockingQueue<>();
  private int freed;

  private FullClusterBenchmark(ThrowawayCluster cluster) {
    this.cluster = cluster;
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    List<Node> nodes = new ArrayList<>();
    List<Workload> pods = new ArrayList<>();
    for (int n = 0; n < NODES; n++) {
      nodes.add(Node.builder("n" + n).cpu("128").memory("1Ti").gpus(8).build());
      pods.add(
          Workload.builder("large-" + n).replica(Request.gpus(7)).label("node", "n" + n).build());
      pods.add(
          Workload.builder("small-" + n).replica(Request.gpus(1)).label("node", "n" + n).build());
    }
    for (int n = 0; n < PENDING; n++) {
      pods.add(
          Workload.of("pending-" + n, Request.builder().gpus(1).memory((1024 + n) + "Mi").build()));
    }
    try (ThrowawayCluster cluster = new ThrowawayCluster()) {
      cluster.load(nodes, pods);
      FullClusterBenchmark benchmark = new FullClusterBenchmark(cluster);
      cluster.watchBindings(() -> benchmark.events.add(System.nanoTime()));
      System.out.println("| Scheduler | GPUs freed | p50, ms | p99, ms | Most resident memory |");
      System.out.println("|---|---|---|---|---|");
      benchmark.run(Contender.GPU_SCHED);
      benchmark.run(Contender.KUBE_SCHEDULER);
    }
  }

  private void run(Contender contender) throws IOException, InterruptedException {
    Process scheduler = contender.start(cluster);
    time(WARM_UP);
    double[] millis = time(SAMPLES);
    String memory =
        Files.readAllLines(Path.of("/proc/" + scheduler.pid() + "/status")).stream()
            .filter(line -> line.startsWith("VmHWM"))
            .findFirst()
            .orElseThrow()
            .replaceAll("\\D", "");
    scheduler.destroyForcibly().waitFor();
    System.out.printf(
        Locale.ROOT,
        "| %s | %d | %.0f | %.0f | %d MiB |%n",
        contender.title,
        millis.length,
        Figures.median(millis),
        Figures.percentile(millis, 99),
        Long.parseLong(memory) / 1024);
  }

  /** Each time runs from before the request that deletes a pod until the watch shows a binding. */
  private double[] time(int samples) throws IOException, InterruptedException {
    List<Double> millis = new ArrayList<>();
    Instant end = Instant.now().plus(LIMIT);
    while (millis.size() < samples && Instant.now().isBefore(end)) {
      events.clear();
      long began = System.nanoTime();
      cluster
          .admin
          .pods()
          .inNamespace("default")
          .withName("small-" + freed++)
          .withGracePeriod(0)
          .delete();
      Long bound = events.poll(5, TimeUnit.MINUTES);
      if (bound == null) {
        throw new IOException("nothing was bound:\n" + Files.readString(cluster.log()));
      }
      millis.add((bound - began) / 1e6);
      Thread.sleep(PAUSE.toMillis());
    }
    return millis.stream().mapToDouble(Double::doubleValue).toArray();
  }
}
