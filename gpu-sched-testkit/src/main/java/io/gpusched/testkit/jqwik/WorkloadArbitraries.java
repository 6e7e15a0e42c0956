package io.gpusched.testkit.jqwik;

import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.testkit.Clusters;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Tuple;

/**
 * Arbitraries of work that is sized for the clusters of {@link ClusterArbitraries}. Values shrink
 * towards one replica of one whole GPU. A later release may generate more kinds.
 */
@SuppressWarnings("exports") // Whoever calls this has jqwik.
public final class WorkloadArbitraries {
  private WorkloadArbitraries() {}

  /** Returns claims on whole GPUs, and on slices by share, by memory, by both and by slot. */
  public static Arbitrary<GpuClaim> claims() {
    Arbitrary<GpuClaim> whole = Choices.mostly(4, 1, 2, 2, 3, 4).map(GpuClaim::whole);
    Arbitrary<GpuClaim> slices =
        Choices.mostly(
            2,
            GpuClaim.share(0.5),
            GpuClaim.share(0.25),
            GpuClaim.share(0.6),
            GpuClaim.memory("4Gi"),
            GpuClaim.memory("12Gi"),
            GpuClaim.slot(),
            GpuClaim.builder().share(0.3).memory("8Gi").build(),
            GpuClaim.builder().share(0.4).count(2).build(),
            GpuClaim.builder().memoryShareMillis(500).vendor("nvidia").build());
    return Arbitraries.frequencyOf(Tuple.of(3, whole), Tuple.of(2, slices));
  }

  /** Returns requests. Most have one claim; some have none, or a second in any stage. */
  public static Arbitrary<Request> requests() {
    return Combinators.combine(
            Choices.mostly(3, "0", "1", "2", "4"),
            Choices.mostly(4, "0", "16Gi", "40Gi"),
            Choices.mostly(14, 1, 0, 2),
            claims(),
            claims(),
            Arbitraries.of(GpuClaim.Stage.class))
        .as(
            (cpu, memory, count, main, other, stage) -> {
              List<GpuClaim> both = List.of(other.toBuilder().stage(stage).build(), main);
              return Request.builder()
                  .cpu(cpu)
                  .memory(memory)
                  .claims(both.subList(2 - count, 2))
                  .build();
            });
  }

  /** Returns constraints. Most allow anything; the rest are of every kind. */
  public static Arbitrary<Constraints> constraints() {
    return Choices.mostly(
        16,
        Constraints.none(),
        Constraints.builder().gpuModels("T4").build(),
        Constraints.builder().nodeLabel(Clusters.RACK, "r1").build(),
        Constraints.builder().sameLabel(Clusters.RACK).build(),
        Constraints.builder().sameLabel(Clusters.RACK).maxPerNode(1).build(),
        Constraints.builder().group("web").maxPerNode(2).build(),
        Constraints.builder().group("web").maxPerNode(1).build(),
        Constraints.builder().group("web").build(),
        Constraints.builder().nodeFilter(node -> !node.name().equals("n1")).build(),
        Constraints.builder().multiProcess(true).build(),
        Constraints.builder().mixedModels(true).build());
  }

  /**
   * Returns workloads of one to three replicas, mostly equal ones, in the leaves of a tree. Their
   * ids are drawn from a million, so use {@code uniqueElements(Workload::id)} on a list of them.
   */
  public static Arbitrary<Workload> workloads(QueueTree queues) {
    List<String> leaves =
        queues.isAutomatic()
            ? List.of("default", "other")
            : queues.asMap().keySet().stream().filter(queues::accepts).toList();
    Arbitrary<List<Request>> replicas =
        Combinators.combine(
                Choices.mostly(6, 1, 2, 2, 3),
                requests(),
                Choices.mostly(4, false, true),
                requests())
            .as(
                (count, request, mixed, driver) -> {
                  List<Request> all = new ArrayList<>(Collections.nCopies(count, request));
                  all.set(0, mixed ? driver : request);
                  return all;
                });
    return Combinators.combine(
            Arbitraries.integers().between(1, 1_000_000),
            Arbitraries.of(leaves),
            Arbitraries.of(0, 1, 2, 3),
            replicas,
            constraints(),
            Choices.mostly(9, true, false),
            Choices.mostly(9, true, false),
            Choices.mostly(3, 0, 1, 10, 30, 60))
        .as(
            (id, queue, priority, requests, constraints, preemptible, mayPreempt, minutes) -> {
              Workload.Builder workload =
                  Workload.builder("w" + id)
                      .queue(queue)
                      .priority(priority)
                      .replicas(requests)
                      .constraints(constraints)
                      .preemptible(preemptible)
                      .mayPreempt(mayPreempt);
              if (id % 3 != 1) {
                workload.user("u" + id % 3);
              }
              return (minutes == 0 ? workload : workload.timeLimit(Duration.ofMinutes(minutes)))
                  .build();
            });
  }
}
