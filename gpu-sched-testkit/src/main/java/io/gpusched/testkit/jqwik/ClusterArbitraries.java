package io.gpusched.testkit.jqwik;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueTree;
import io.gpusched.resource.Resources;
import io.gpusched.testkit.Clusters;
import io.gpusched.testkit.Gpus;
import io.gpusched.testkit.Job;
import io.gpusched.testkit.Trace;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;

/**
 * Arbitraries of small clusters and their queues. Values come from short lists, so that work from
 * {@link WorkloadArbitraries} collides on them, and they shrink towards the plainest. A later
 * release may generate more kinds.
 */
@SuppressWarnings("exports") // Whoever calls this has jqwik.
public final class ClusterArbitraries {
  private ClusterArbitraries() {}

  /** Returns amounts of a few names, from 0 to the largest that can be held. */
  public static Arbitrary<Resources> resources() {
    Arbitrary<Long> amounts =
        Arbitraries.oneOf(
            Arbitraries.longs().between(0, 8000), Arbitraries.longs().greaterOrEqual(0));
    Arbitrary<String> names =
        Arbitraries.of(Resources.CPU, Resources.MEMORY, Resources.GPU, "rdma/hca");
    return Arbitraries.maps(names, amounts)
        .ofMaxSize(4)
        .map(
            map -> {
              Resources.Builder resources = Resources.builder();
              map.forEach(resources::amount);
              return resources.build();
            });
  }

  /**
   * Returns devices with id "0". Most are sound. Some are unhealthy, used from outside, limited in
   * slots, of unknown size or in another compute mode.
   */
  public static Arbitrary<Gpu> gpus() {
    return Combinators.combine(models(), conditions()).as(ClusterArbitraries::inCondition);
  }

  private static Arbitrary<Gpu> models() {
    return Choices.mostly(
        2,
        Gpus.t4(),
        Gpus.a100(),
        Gpus.a100(),
        Gpus.t4().toBuilder().slots(3).build(),
        Gpus.flex140(),
        Gpu.builder("0", 0).build());
  }

  private static Arbitrary<UnaryOperator<Gpu.Builder>> conditions() {
    return Choices.<UnaryOperator<Gpu.Builder>>mostly(
        30,
        gpu -> gpu,
        gpu -> gpu.healthy(false),
        gpu -> gpu.computeMode(ComputeMode.EXCLUSIVE_PROCESS),
        gpu -> gpu.computeMode(ComputeMode.PROHIBITED),
        gpu -> gpu.outsideProcesses(1).outsideMemoryBytes(4L << 30),
        gpu -> gpu.linkGroup("bridge"));
  }

  private static Gpu inCondition(Gpu model, UnaryOperator<Gpu.Builder> condition) {
    return condition.apply(model.toBuilder()).build();
  }

  /**
   * Returns nodes of this name with up to four GPUs of one model, 4 to 16 cores and 64 GiB. Most
   * have the label {@link Clusters#RACK}, and a few are cordoned.
   */
  public static Arbitrary<Node> nodes(String name) {
    Arbitrary<List<UnaryOperator<Gpu.Builder>>> devices =
        Arbitraries.of(2, 4, 4, 4, 3, 1, 0).flatMap(count -> conditions().list().ofSize(count));
    return Combinators.combine(
            models(),
            devices,
            Arbitraries.of("16", "8", "4"),
            Choices.mostly(3, "r1", "r2", "r2", ""),
            Choices.mostly(20, false, true))
        .as(
            (model, conditions, cpu, rack, cordoned) -> {
              Node.Builder node = Node.builder(name).cpu(cpu).memory("64Gi").cordoned(cordoned);
              for (int i = 0; i < conditions.size(); i++) {
                Gpu numbered = model.toBuilder().id(Integer.toString(i)).index(i).build();
                node.putGpu(inCondition(numbered, conditions.get(i)));
              }
              return (rack.isEmpty() ? node : node.label(Clusters.RACK, rack)).build();
            });
  }

  /** Returns one to {@code maxNodes} nodes, named {@code n1}, {@code n2} and so on. */
  public static Arbitrary<List<Node>> clusters(int maxNodes) {
    return nodes("n")
        .list()
        .ofMinSize(1)
        .ofMaxSize(maxNodes)
        .map(
            nodes ->
                IntStream.range(0, nodes.size())
                    .mapToObj(i -> nodes.get(i).toBuilder().name("n" + (i + 1)).build())
                    .toList());
  }

  /**
   * Returns valid trees of one or two levels, with every setting that a queue can have. All trees
   * draw on the same few names, so one can replace another.
   */
  public static Arbitrary<QueueTree> queueTrees() {
    return QueueTrees.arbitrary();
  }

  /** Returns up to {@code maxJobs} jobs that arrive within an hour, on a cluster with queues. */
  public static Arbitrary<Trace> traces(int maxNodes, int maxJobs) {
    Arbitrary<Duration> times = Arbitraries.integers().between(0, 60).map(Duration::ofMinutes);
    return queueTrees()
        .flatMap(
            queues -> {
              Arbitrary<Job> jobs =
                  Combinators.combine(WorkloadArbitraries.workloads(queues), times, times)
                      .as((work, at, length) -> Job.of(work).submittedAt(at).lasting(length));
              return Combinators.combine(
                      clusters(maxNodes),
                      jobs.list().ofMaxSize(maxJobs).uniqueElements(job -> job.workload().id()))
                  .as((nodes, list) -> Trace.of(nodes, queues, list));
            });
  }
}
