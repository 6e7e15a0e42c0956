package io.gpusched.examples.policy;

import static java.util.Objects.requireNonNull;

import io.gpusched.cluster.Node;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.policy.NodePolicy;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Decision;
import io.gpusched.testkit.Clusters;
import io.gpusched.testkit.Gpus;
import io.gpusched.testkit.Job;
import io.gpusched.testkit.Simulation;
import io.gpusched.testkit.SimulationListener;
import io.gpusched.testkit.SimulationResult;
import io.gpusched.testkit.Trace;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Sets a policy of one's own beside a built-in one, in the testkit's simulation. */
public final class CustomPolicy {
  private static final List<String> DATASETS = List.of("images", "speech", "text");

  private CustomPolicy() {}

  public static void main(String[] args) {
    Trace trace = trace();
    System.out.printf(
        "packed:     %d%% of starts are warm%n", warmPercent(Policies.packed(), trace));
    System.out.printf(
        "warm cache: %d%% of starts are warm%n", warmPercent(new WarmCachePolicy(), trace));
  }

  /** Returns six nodes that each cache a dataset, and jobs that each read one. */
  static Trace trace() {
    List<Node> nodes = new ArrayList<>();
    for (Node node : Clusters.of(6, 8, Gpus.h100())) {
      String cached = DATASETS.get(nodes.size() % DATASETS.size());
      nodes.add(node.toBuilder().label(WarmCachePolicy.DATASET, cached).build());
    }
    Random random = new Random(1);
    List<Job> jobs = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      Workload workload =
          Workload.builder("job-" + i)
              .replica(Request.gpus(1 << random.nextInt(3)))
              .label(WarmCachePolicy.DATASET, DATASETS.get(random.nextInt(DATASETS.size())))
              .build();
      jobs.add(
          Job.of(workload)
              .submittedAt(Duration.ofMinutes(2L * i))
              .lasting(Duration.ofMinutes(10 + random.nextInt(40))));
    }
    return Trace.of(nodes, jobs);
  }

  /** Returns the percentage of the trace's jobs that start on a node which has their dataset. */
  static int warmPercent(NodePolicy policy, Trace trace) {
    Map<String, Node> nodes = new HashMap<>();
    trace.nodes().forEach(node -> nodes.put(node.name(), node));
    List<Decision> warmStarts = new ArrayList<>();
    SimulationListener counter =
        new SimulationListener() {
          @Override
          public void onDecision(Duration time, Decision decision) {
            if (decision instanceof Decision.Allocated start) {
              Node node = requireNonNull(nodes.get(start.allocation().assignments().get(0).node()));
              if (WarmCachePolicy.isWarm(node, start.workload().labels())) {
                warmStarts.add(start);
              }
            }
          }
        };
    SimulationResult result =
        Simulation.of(clock -> Schedulers.builder().clock(clock).nodePolicy(policy).build())
            .withListener(counter)
            .runTimed(trace);
    return 100 * warmStarts.size() / result.total().starts();
  }
}
