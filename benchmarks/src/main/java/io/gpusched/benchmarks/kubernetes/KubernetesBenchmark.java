package io.gpusched.benchmarks.kubernetes;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Ints;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import io.gpusched.cluster.Node;
import io.gpusched.io.csv.NodeFile;
import io.gpusched.io.csv.WorkloadFile;
import io.gpusched.queue.QueueTree;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Workload;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;

/**
 * Lets kube-scheduler and gpu-sched each bind the first pods of the openb trace, which are created
 * before they start, to its nodes.
 */
public final class KubernetesBenchmark {
  private static final int PODS = 4000;
  private static final Duration START_LIMIT = Duration.ofMinutes(5);

  /** A run ends this long after its last binding, which leaves time for its events. */
  private static final Duration QUIET = Duration.ofSeconds(20);

  private KubernetesBenchmark() {}

  /**
   * What one contender did.
   *
   * @param firstSeconds from the start of its process to the first binding
   * @param lastSeconds from the start of its process to the last binding
   */
  private record Result(
      int bound,
      int pending,
      int events,
      double firstSeconds,
      double lastSeconds,
      double cpuSeconds) {
    double whileBinding() {
      return bound / (lastSeconds - firstSeconds);
    }

    double fromStart() {
      return bound / lastSeconds;
    }
  }

  /** Takes the folder of the openb files, and optionally a number of pods. */
  public static void main(String[] args) throws IOException, InterruptedException {
    Integer count = args.length == 2 ? Ints.tryParse(args[1]) : Integer.valueOf(PODS);
    if (args.length < 1
        || args.length > 2
        || count == null
        || count < 2
        || !Files.isDirectory(Path.of(args[0]))) {
      System.err.println("usage: benchmarks/run kubernetes OPENB_DIR [PODS]");
      System.exit(2);
      return;
    }
    List<Node> nodes =
        NodeFile.read(Path.of(args[0], "openb_node_list_gpu_node.csv"), System.err::println);
    List<Workload> pods =
        WorkloadFile.read(
                Path.of(args[0], "openb_pod_list_default.csv"),
                QueueTree.automatic(),
                System.err::println)
            .stream()
            .limit(count)
            .map(TraceJob::workload)
            .toList();
    System.err.println("The servers are in " + ThrowawayCluster.servers());
    System.out.printf(Locale.ROOT, "%,d pods on %,d nodes%n%n", pods.size(), nodes.size());
    System.out.println(
        "| Scheduler | Bound | Pending | Events | First binding | Last binding | Pods/s, first to last | Pods/s, from process start | CPU a pod |");
    System.out.println("|---|---|---|---|---|---|---|---|---|");
    Result peer = report(Contender.KUBE_SCHEDULER, nodes, pods);
    Result ours = report(Contender.GPU_SCHED, nodes, pods);
    System.out.printf(
        Locale.ROOT,
        "%ngpu-sched binds %.2f times as many a second from first to last, and %.2f times from process start.%n",
        ours.whileBinding() / peer.whileBinding(),
        ours.fromStart() / peer.fromStart());
    for (Contender contender : Contender.values()) {
      try (ThrowawayCluster cluster = new ThrowawayCluster()) {
        cluster.load(nodes, pods);
        System.out.printf(
            Locale.ROOT,
            "%s as a standby binds %.2f s after it takes the lease.%n",
            contender.title,
            Takeover.seconds(contender, cluster));
      }
    }
  }

  private static Result report(Contender contender, List<Node> nodes, List<Workload> pods)
      throws IOException, InterruptedException {
    try (ThrowawayCluster cluster = new ThrowawayCluster()) {
      cluster.load(nodes, pods);
      Result result = run(contender, cluster);
      System.out.printf(
          Locale.ROOT,
          "| %s | %d | %d | %d | %.1f s | %.1f s | %.0f | %.0f | %.1f ms |%n",
          contender.title,
          result.bound,
          result.pending,
          result.events,
          result.firstSeconds,
          result.lastSeconds,
          result.whileBinding(),
          result.fromStart(),
          1000 * result.cpuSeconds / result.bound);
      return result;
    }
  }

  private static Result run(Contender contender, ThrowawayCluster cluster)
      throws IOException, InterruptedException {
    Deque<Long> bindings = new ConcurrentLinkedDeque<>();
    cluster.watchBindings(() -> bindings.add(System.nanoTime()));
    long began = System.nanoTime();
    Process scheduler = contender.start(cluster);
    while (bindings.isEmpty() || System.nanoTime() - bindings.getLast() < QUIET.toNanos()) {
      if (scheduler.waitFor(1, TimeUnit.SECONDS)
          || (bindings.isEmpty() && System.nanoTime() - began > START_LIMIT.toNanos())) {
        throw new IOException(
            contender.title + " ended or bound nothing:\n" + Files.readString(cluster.log()));
      }
    }
    Duration cpu = scheduler.info().totalCpuDuration().orElseThrow();
    scheduler.destroyForcibly().waitFor();

    List<Pod> pods = cluster.admin.pods().inNamespace("default").list().getItems();
    List<Pod> bound = pods.stream().filter(pod -> pod.getSpec().getNodeName() != null).toList();
    if (bound.size() != bindings.size()) {
      throw new IllegalStateException(
          "the watch saw " + bindings.size() + " of " + bound.size() + " bindings");
    }
    requireRoom(bound, cluster);
    int events =
        cluster
            .admin
            .v1()
            .events()
            .inNamespace("default")
            .withField("reason", "Scheduled")
            .list()
            .getItems()
            .size();
    return new Result(
        bound.size(),
        pods.size() - bound.size(),
        events,
        (bindings.getFirst() - began) / 1e9,
        (bindings.getLast() - began) / 1e9,
        cpu.toMillis() / 1e3);
  }

  /** Checks from what the API server holds that no node was given more than it has. */
  private static void requireRoom(List<Pod> bound, ThrowawayCluster cluster) {
    Map<String, Map<String, Quantity>> free = new HashMap<>();
    cluster
        .admin
        .nodes()
        .list()
        .getItems()
        .forEach(node -> free.put(node.getMetadata().getName(), node.getStatus().getAllocatable()));
    for (Pod pod : bound) {
      Map<String, Quantity> room = requireNonNull(free.get(pod.getSpec().getNodeName()));
      pod.getSpec()
          .getContainers()
          .get(0)
          .getResources()
          .getRequests()
          .forEach(
              (name, amount) -> {
                BigDecimal left =
                    room.getOrDefault(name, new Quantity("0"))
                        .getNumericalAmount()
                        .subtract(amount.getNumericalAmount());
                if (left.signum() < 0) {
                  throw new IllegalStateException(
                      pod.getSpec().getNodeName() + " is over its " + name);
                }
                room.put(name, new Quantity(left.toPlainString()));
              });
    }
  }
}
