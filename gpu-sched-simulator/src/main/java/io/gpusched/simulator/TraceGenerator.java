package io.gpusched.simulator;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.Function;

/** Makes up a cluster, its teams, and their work. */
final class TraceGenerator {
  private static final int MAX_NODES = 20_000;
  private static final int NODES_PER_RACK = 8;
  private static final String RACK = "rack";
  private static final int CORES_PER_GPU = 16;
  private static final int GIB_PER_GPU = 128;
  private static final long DAY_SECONDS = Duration.ofDays(1).toSeconds();
  private static final long SPAN_SECONDS = 3 * DAY_SECONDS;
  private static final long SHORTEST_SECONDS = 60;
  private static final long LONGEST_SECONDS = Duration.ofHours(8).toSeconds();
  private static final long LIMIT_STEP_SECONDS = Duration.ofMinutes(30).toSeconds();

  private final Random random;
  private final List<Node> nodes = new ArrayList<>();
  private final List<TraceJob> jobs = new ArrayList<>();
  private final int nodesPerRack;
  private long gpus;

  private TraceGenerator(int nodeCount, long seed) {
    random = new Random(seed);
    nodesPerRack = Math.max(1, Math.min(NODES_PER_RACK, nodeCount / 5));
    for (int i = 0; i < nodeCount; i++) {
      nodes.add(node(i));
      gpus += nodes.get(i).gpus().size();
    }
  }

  static ClusterTrace generate(int nodeCount, long seed) {
    Checks.range("nodes", nodeCount, 1, MAX_NODES);
    TraceGenerator generator = new TraceGenerator(nodeCount, seed);
    generator.addAllWork();
    return ClusterTrace.of(generator.nodes, generator.queues(), generator.jobs);
  }

  /** Of every five racks, two hold H100s, and one each A100s, L40Ss and T4s. */
  private Node node(int index) {
    int rack = index / nodesPerRack;
    String name = "rack" + (rack + 1) + "-node" + (index % nodesPerRack + 1);
    Gpu.Builder gpu = Gpu.builder("0", 0);
    int kind = rack % 5;
    switch (kind) {
      case 1 -> gpu.model("A100").memory("40Gi").linkGroup("nvlink");
      case 2 -> gpu.model("L40S").memory("48Gi");
      case 4 -> gpu.model("T4").memory("16Gi");
      default -> gpu.model("H100").memory("80Gi").linkGroup("nvlink");
    }
    int count = kind == 2 || kind == 4 ? 4 : 8;
    return Node.builder(name)
        .gpus(count, gpu.build())
        .cpu(Integer.toString(CORES_PER_GPU * count))
        .memory(GIB_PER_GPU * count + "Gi")
        .label(RACK, "rack" + (rack + 1))
        .build();
  }

  private QueueTree queues() {
    return QueueTree.of(
        guaranteed("research", 0.6)
            .weight(2)
            .minRuntime(Duration.ofMinutes(10))
            .child(guaranteed("language", 0.35).build())
            .child(guaranteed("vision", 0.25).build())
            .build(),
        guaranteed("serving", 0.2).build(),
        guaranteed("notebooks", 0.05)
            .max(Limits.of(Resources.GPU, Long.toString(Math.max(1, gpus / 5))))
            .preemptionDelay(Duration.ofMinutes(1))
            .build(),
        QueueSpec.of("batch"));
  }

  private QueueSpec.Builder guaranteed(String name, double part) {
    return QueueSpec.builder(name)
        .guaranteed(Resources.of(Resources.GPU, Long.toString((long) (gpus * part))));
  }

  private void addAllWork() {
    addWork("pretrain", 0.2, Duration.ofHours(3), this::pretraining);
    addWork("finetune", 0.13, Duration.ofMinutes(90), id -> training(id, "research.language"));
    addWork("train", 0.22, Duration.ofHours(2), id -> training(id, "research.vision"));
    addWork("serve", 0.12, Duration.ofHours(4), this::serving);
    addWork("notebook", 0.05, Duration.ofHours(2), this::notebook);
    addWork("sweep", 0.16, Duration.ofMinutes(50), this::sweep);
    jobs.sort(Comparator.comparing(TraceJob::submitTime));
  }

  /** Adds jobs of one kind until they ask for {@code load} of the cluster's GPU time. */
  private void addWork(
      String kind, double load, Duration median, Function<String, Workload.Builder> shape) {
    double gpuSeconds = load * gpus * SPAN_SECONDS;
    for (int number = 1; gpuSeconds > 0; number++) {
      Workload.Builder builder = shape.apply(kind + "-" + number);
      long seconds = (long) (median.toSeconds() * StrictMath.exp(0.7 * random.nextGaussian()));
      seconds = Math.max(SHORTEST_SECONDS, Math.min(LONGEST_SECONDS, seconds));
      if (random.nextInt(10) > 0) {
        // People round up, and guess high.
        long steps = (long) (seconds * (1 + random.nextDouble())) / LIMIT_STEP_SECONDS + 1;
        builder.timeLimit(Duration.ofSeconds(steps * LIMIT_STEP_SECONDS));
      }
      Workload workload = builder.build();
      jobs.add(TraceJob.of(workload).submittedAt(arrival()).lasting(Duration.ofSeconds(seconds)));
      gpuSeconds -= seconds * Math.max(0.1, workload.gpuMillis() / 1000.0);
    }
  }

  /** Twice as much arrives at noon as at midnight. */
  private Duration arrival() {
    while (true) {
      int second = random.nextInt((int) SPAN_SECONDS);
      if (4 * random.nextDouble() < 3 - StrictMath.cos(2 * Math.PI * second / DAY_SECONDS)) {
        return Duration.ofSeconds(second);
      }
    }
  }

  private Workload.Builder pretraining(String id) {
    return Workload.builder(id)
        .queue("research.language")
        .priority(50)
        .replicas(Math.min(nodesPerRack, oneOf(2, 2, 4)), whole(8))
        .constraints(Constraints.builder().gpuModels("A100", "H100").sameLabel(RACK).build());
  }

  private Workload.Builder training(String id, String queue) {
    return Workload.builder(id)
        .queue(queue)
        .priority(oneOf(10, 10, 10, 30))
        .replicas(Math.min(nodesPerRack, oneOf(1, 1, 1, 2)), whole(oneOf(1, 1, 2, 2, 4, 8)));
  }

  private Workload.Builder serving(String id) {
    return Workload.builder(id)
        .queue("serving")
        .priority(100)
        .preemptible(false)
        .replicas(Math.min(nodesPerRack, oneOf(1, 2, 3)), slice(oneOf(250, 400, 500, 600, 750)))
        .constraints(Constraints.builder().maxPerNode(1).build());
  }

  private Workload.Builder notebook(String id) {
    Request request =
        random.nextInt(4) == 0
            ? Request.builder().cpu("2").memory("16Gi").claim(GpuClaim.memory("8Gi")).build()
            : slice(oneOf(100, 250, 250, 500));
    return Workload.builder(id).queue("notebooks").priority(20).replica(request);
  }

  private Workload.Builder sweep(String id) {
    Request request = random.nextInt(3) == 0 ? slice(oneOf(300, 500, 700)) : whole(oneOf(1, 1, 2));
    return Workload.builder(id).queue("batch").replica(request);
  }

  private Request whole(int count) {
    return host(1000L * count).gpus(count).build();
  }

  private Request slice(int millis) {
    return host(millis).claim(GpuClaim.builder().shareMillis(millis).build()).build();
  }

  private Request.Builder host(long gpuMillis) {
    return Request.builder()
        .cpu(gpuMillis * oneOf(8, 12, 16) + "m")
        .memory(gpuMillis * oneOf(64, 96) + "Mi");
  }

  private int oneOf(int... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
