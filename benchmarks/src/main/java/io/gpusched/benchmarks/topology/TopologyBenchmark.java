package io.gpusched.benchmarks.topology;

import static io.gpusched.benchmarks.topology.PooledTrace.NODES_IN_A_RACK;

import io.gpusched.benchmarks.Figures;
import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.core.Schedulers;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.simulator.Replay;
import io.gpusched.simulator.ReplayResult;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.ReplayListener;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Placement with and without the cluster's levels. */
@Command(name = "benchmarks/run topology", mixinStandardHelpOptions = true)
public final class TopologyBenchmark implements Callable<Integer> {
  private static final int NODES = 10_000;
  private static final int SAMPLES = 300;

  private record Run(double tooWidePercent, double waitMinutes) {}

  @Parameters(paramLabel = "TRACE")
  private List<Path> folders = List.of();

  @Option(names = "--runs", description = "How many runs with changed durations to average.")
  private int runs = 60;

  public static void main(String[] args) {
    Figures.run(new TopologyBenchmark(), args);
  }

  @Override
  public Integer call() {
    for (int replicas : new int[] {512, 2}) {
      timePlacing(replicas);
    }
    for (Path folder : folders) {
      ClusterTrace trace = PooledTrace.read(folder);
      System.out.println(folder.getFileName() + ", as one pool with racks of 8 nodes");
      for (Topology topology : List.of(Topology.none(), Topology.of("rack"))) {
        print("as recorded", Stream.of(trace), topology);
        print(runs + " changed runs", PooledTrace.perturbed(trace, runs), topology);
      }
    }
    return 0;
  }

  /** The two schedulers take turns, on a cluster in which a random half of the nodes are in use. */
  private static void timePlacing(int replicas) {
    List<Scheduler> schedulers =
        Stream.of(Topology.none(), Topology.of("zone", "block", "rack"))
            .map(TopologyBenchmark::halfFull)
            .toList();
    double[][] micros = new double[2][SAMPLES];
    for (int sample = -SAMPLES; sample < SAMPLES; sample++) {
      for (int side = 0; side < 2; side++) {
        Scheduler scheduler = schedulers.get(side);
        Workload gang = Workload.builder("gang").replicas(replicas, Request.gpus(8)).build();
        long start = System.nanoTime();
        scheduler.submit(gang);
        scheduler.schedule();
        micros[side][Math.max(0, sample)] = (double) (System.nanoTime() - start) / 1000;
        scheduler.release(scheduler.allocation("gang").orElseThrow().id());
      }
    }
    double without = Figures.median(micros[0]);
    double with = Figures.median(micros[1]);
    System.out.printf(
        Locale.ROOT,
        "Placing %d replicas of 8 GPUs on 10,000 nodes: %.0f us with no levels, %.0f with three (%.1fx)%n",
        replicas,
        without,
        with,
        with / without);
  }

  private static Scheduler halfFull(Topology topology) {
    Scheduler scheduler = Schedulers.builder().topology(topology).build();
    for (int n = 0; n < NODES; n++) {
      scheduler.putNode(
          Node.builder("n" + n)
              .gpus(8)
              .label("zone", "z" + n / 2560)
              .label("block", "b" + n / 256)
              .label("rack", "r" + n / NODES_IN_A_RACK)
              .build());
      scheduler.submit(Workload.of("job" + n, Request.gpus(8)));
    }
    Random random = new Random(1);
    for (Decision decision : scheduler.schedule()) {
      if (decision instanceof Decision.Allocated start && random.nextBoolean()) {
        scheduler.release(start.allocation().id());
      }
    }
    return scheduler;
  }

  private static void print(String what, Stream<ClusterTrace> traces, Topology topology) {
    List<Run> runs = traces.map(trace -> replay(trace, topology)).toList();
    if (!runs.isEmpty()) {
      System.out.printf(
          "  levels %-6s %-16s %s%% of multi-node starts too wide; mean wait %s minutes%n",
          topology.levels(),
          what,
          PooledTrace.mean(runs, Run::tooWidePercent),
          PooledTrace.mean(runs, Run::waitMinutes));
    }
  }

  private static Run replay(ClusterTrace trace, Topology topology) {
    Spread spread = new Spread(trace.nodes());
    ReplayResult result =
        Replay.of(clock -> Schedulers.builder().topology(topology).clock(clock).build())
            .withListener(spread)
            .runTimed(trace);
    return new Run(
        100.0 * spread.tooWide / Math.max(1, spread.multiNode),
        PooledTrace.waitMinutes(result.total()));
  }

  private static final class Spread implements ReplayListener {
    int multiNode;
    int tooWide;
    private final Map<String, Node> nodes = new HashMap<>();
    private final int largestNode;

    Spread(List<Node> all) {
      all.forEach(node -> nodes.put(node.name(), node));
      largestNode = all.stream().mapToInt(node -> node.gpus().size()).max().orElseThrow();
    }

    @Override
    public void onDecision(Duration time, Decision decision) {
      if (decision instanceof Decision.Allocated start) {
        List<Assignment> places = start.allocation().assignments();
        List<Node> used = places.stream().map(Assignment::node).distinct().map(nodes::get).toList();
        long racks = used.stream().map(node -> node.labels().get("rack")).distinct().count();
        int gpus = places.stream().mapToInt(place -> place.gpuIds().size()).sum();
        multiNode += used.size() > 1 ? 1 : 0;
        tooWide += (racks - 1) * NODES_IN_A_RACK * largestNode >= gpus && racks > 1 ? 1 : 0;
      }
    }
  }
}
