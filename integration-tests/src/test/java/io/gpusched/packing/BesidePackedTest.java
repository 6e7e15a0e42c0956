package io.gpusched.packing;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.policy.Policy;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.Job;
import io.gpusched.testkit.Simulation;
import io.gpusched.testkit.Trace;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.function.ToDoubleBiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The default policy beside {@code packed}, on workloads that it was not made for. A lead is in
 * percentage points of GPU capacity allocated, as a mean over seeds.
 */
class BesidePackedTest {
  private static final double NOT_CLEARLY_WORSE = -1;
  private static final int SEEDS = 3;

  @ParameterizedTest
  @EnumSource
  void isNotClearlyWorseOnASteadyMix(Mix mix) {
    assertThat(lead((policy, seed) -> fill(policy, Fleets.mixed(), mix, mix, seed)))
        .isGreaterThan(NOT_CLEARLY_WORSE);
  }

  @Test
  void isAheadWhenEveryRequestIsDifferent() {
    Mix mix = Mix.ALL_DIFFERENT;

    assertThat(lead((policy, seed) -> fill(policy, Fleets.uniform(), mix, mix, seed))).isPositive();
  }

  @ParameterizedTest
  @CsvSource({
    "SINGLE_GPUS, WHOLE_NODES",
    "SHARES, WHOLE_NODES",
    "SHARES, GANGS",
    "WHOLE_NODES, SHARES",
    "SHARES, SINGLE_GPUS",
    "EVERYTHING, CHOOSY"
  })
  void isNotClearlyWorseWhenTheMixShiftsMidway(Mix early, Mix late) {
    for (List<Node> nodes : List.of(Fleets.uniform(), Fleets.mixed())) {
      assertThat(lead((policy, seed) -> fill(policy, nodes, early, late, seed)))
          .isGreaterThan(NOT_CLEARLY_WORSE);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"EVERYTHING", "GANGS", "CHOOSY", "ALL_DIFFERENT"})
  void isNotClearlyWorseWhenJobsEnd(Mix mix) {
    for (List<Node> nodes : List.of(Fleets.uniform(), Fleets.mixed())) {
      assertThat(lead((policy, seed) -> churn(policy, nodes, mix, seed)))
          .isGreaterThan(NOT_CLEARLY_WORSE);
    }
  }

  private static double lead(ToDoubleBiFunction<Policy, Integer> allocated) {
    return IntStream.range(0, SEEDS)
        .mapToDouble(
            seed ->
                allocated.applyAsDouble(Policies.leastFragmentation(), seed)
                    - allocated.applyAsDouble(Policies.packed(), seed))
        .average()
        .orElseThrow();
  }

  /** Offers jobs until they have asked for the whole cluster, the second half from the late mix. */
  private static double fill(Policy policy, List<Node> nodes, Mix early, Mix late, int seed) {
    Random random = new Random(seed);
    long capacity = gpuMillis(nodes);
    List<Job> jobs = new ArrayList<>();
    for (long asked = 0; asked < capacity; ) {
      Workload workload =
          (asked < capacity / 2 ? early : late).draw(random).id("job" + jobs.size()).build();
      asked += workload.gpuMillis();
      jobs.add(Job.of(workload));
    }
    return Simulation.of(clock -> Schedulers.builder().clock(clock).policy(policy).build())
        .runFill(Trace.of(nodes, jobs))
        .gpuAllocationPercent();
  }

  /**
   * Offers the cluster as much work as it has GPUs, for five mean lifetimes, and turns away what
   * does not fit. Time is counted in GPUs asked for. Returns the mean allocation after the first
   * two.
   */
  private static double churn(Policy policy, List<Node> nodes, Mix mix, int seed) {
    record Running(double end, Workload workload) {}
    Random random = new Random(seed);
    Scheduler scheduler =
        Schedulers.builder().clock(() -> Instant.EPOCH).policy(policy).preemption(false).build();
    nodes.forEach(scheduler::putNode);
    PriorityQueue<Running> running = new PriorityQueue<>(Comparator.comparingDouble(Running::end));
    double capacity = (double) gpuMillis(nodes);
    double sum = 0;
    int samples = 0;
    long time = 0;
    for (int job = 0; time < 5 * capacity; job++) {
      while (!running.isEmpty() && running.peek().end() < time) {
        scheduler.release(scheduler.allocation(running.poll().workload().id()).orElseThrow().id());
      }
      Workload workload = mix.draw(random).id("job" + job).build();
      double end = time + capacity * random.nextExponential();
      time += workload.gpuMillis();
      scheduler.submit(workload);
      scheduler.schedule();
      if (!scheduler.withdraw(workload.id())) {
        running.add(new Running(end, workload));
      }
      if (time > 2 * capacity) {
        sum += 100 * scheduler.stats().allocated().gpuMillis() / capacity;
        samples++;
      }
    }
    return sum / samples;
  }

  private static long gpuMillis(List<Node> nodes) {
    return nodes.stream().mapToLong(node -> node.capacity().gpuMillis()).sum();
  }
}
