package io.gpusched.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.core.Schedulers;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.testkit.Clusters;
import io.gpusched.testkit.Gpus;
import io.gpusched.testkit.InvariantChecker;
import io.gpusched.testkit.Job;
import io.gpusched.testkit.Simulation;
import io.gpusched.testkit.SimulationListener;
import io.gpusched.testkit.Trace;
import io.gpusched.testkit.jqwik.ClusterArbitraries;
import io.gpusched.testkit.jqwik.WorkloadArbitraries;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tuple;

/** Dense little clusters whose jobs never end, and whose victims come back at once. */
@PropertyDefaults(shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
class PreemptionsStopTest {
  private static final int MOST_DECISIONS = 2000;

  private record Ask(int leaf, int priority, int replicas, Request request, int second) {}

  @Provide
  Arbitrary<List<Trace>> batches() {
    return denseTraces().list().ofSize(20);
  }

  Arbitrary<Trace> denseTraces() {
    Arbitrary<Request> requests =
        Arbitraries.frequencyOf(
            Tuple.of(6, Arbitraries.of(1, 1, 2, 2, 3, 4).map(Request::gpus)),
            Tuple.of(1, WorkloadArbitraries.requests()));
    Arbitrary<Ask> asks =
        Combinators.combine(
                Arbitraries.of(0, 1, 2, 3, 4, 5),
                Arbitraries.of(0, 1, 2, 3),
                Arbitraries.of(1, 1, 1, 1, 2),
                requests,
                Arbitraries.of(0, 0, 1, 2, 3, 20, 40, 100))
            .as(Ask::new);
    return Combinators.combine(
            Arbitraries.of(1, 1, 2),
            Arbitraries.of(4, 4, 6, 8),
            ClusterArbitraries.queueTrees(),
            asks.list().ofMinSize(3).ofMaxSize(12))
        .as(
            (nodes, gpus, queues, list) ->
                trace(Clusters.of(nodes, gpus, Gpus.t4()), queues, list));
  }

  private static Trace trace(List<Node> nodes, QueueTree queues, List<Ask> asks) {
    List<String> leaves = queues.asMap().keySet().stream().filter(queues::accepts).toList();
    List<Job> jobs = new ArrayList<>();
    for (Ask ask : asks) {
      Workload workload =
          Workload.builder("w" + jobs.size())
              .queue(leaves.get(ask.leaf % leaves.size()))
              .priority(ask.priority)
              .replicas(ask.replicas, ask.request)
              .build();
      jobs.add(Job.of(workload).submittedAt(Duration.ofSeconds(ask.second)));
    }
    return Trace.of(nodes, queues, jobs);
  }

  @Property(seed = "7")
  void withDemandFixedPreemptionsStop(@ForAll("batches") List<Trace> traces) {
    traces.forEach(PreemptionsStopTest::check);
  }

  static void check(Trace trace) {
    for (Duration grace : List.of(Duration.ZERO, Duration.ofSeconds(30))) {
      Journal journal = new Journal();
      SimulationListener watchdog =
          new SimulationListener() {
            @Override
            public void onProgress(Duration time, double percent, int done) {
              assertThat(journal.decisions().size())
                  .as("preemptions must stop")
                  .isLessThan(MOST_DECISIONS);
              journal.note("was at", time.toSeconds());
            }
          };
      journal.explaining(
          () ->
              Simulation.of(
                      clock ->
                          InvariantChecker.wrap(
                              journal.recording(Schedulers.builder().clock(clock).build())))
                  .withGrace(grace)
                  .withListener(watchdog)
                  .runTimed(trace));
    }
  }
}
