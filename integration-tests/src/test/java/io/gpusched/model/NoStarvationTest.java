package io.gpusched.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.core.Schedulers;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.ManualClock;
import io.gpusched.testkit.jqwik.ClusterArbitraries;
import io.gpusched.testkit.jqwik.WorkloadArbitraries;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Assume;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

/**
 * If all work ends, every workload that can fit starts, however much else keeps arriving at its
 * priority or below.
 */
@PropertyDefaults(shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
class NoStarvationTest {
  private static final int BACKLOG = 12;
  private static final int MOST_MINUTES = 3000;

  @Provide
  Arbitrary<List<Node>> clusters() {
    return ClusterArbitraries.clusters(3);
  }

  @Provide
  Arbitrary<List<Workload>> patterns() {
    return WorkloadArbitraries.workloads(QueueTree.automatic()).list().ofSize(8);
  }

  @Property(seed = "13")
  void eachOfTheFirstWorkloadsStartsUnderAnEndlessStream(
      @ForAll("clusters") List<Node> nodes,
      @ForAll("patterns") List<Workload> patterns,
      @ForAll long seed) {
    ManualClock clock = new ManualClock();
    Scheduler scheduler =
        Schedulers.builder()
            .clock(clock)
            .reserveAfter(Duration.ofMinutes(10))
            .halfLife(Duration.ofMinutes(30))
            .build();
    nodes.forEach(scheduler::putNode);
    List<Workload> fitting =
        patterns.stream().filter(pattern -> scheduler.preview(pattern).isFeasible()).toList();
    Assume.that(!fitting.isEmpty());

    Random random = new Random(seed);
    Set<String> watched = new HashSet<>();
    Map<AllocationId, Integer> ends = new LinkedHashMap<>();
    // A stream of one kind can pass its room on for ever, with no gap for any other.
    int kindsInStream =
        1 + random.nextInt(random.nextBoolean() ? fitting.size() : Math.min(2, fitting.size()));
    int made = 0;
    for (int minute = 0; minute < MOST_MINUTES && (minute <= 5 || !watched.isEmpty()); minute++) {
      for (Allocation live : scheduler.snapshot().allocations()) {
        if (live.isStopping() || ends.get(live.id()) <= minute) {
          scheduler.release(live.id());
          if (live.isStopping()) {
            scheduler.submit(live.workload());
          }
        }
      }
      for (int i = 0; minute == 5 && i < fitting.size(); i++) {
        watched.add("watched" + i);
        scheduler.submit(fitting.get(i).toBuilder().id("watched" + i).priority(1).build());
      }
      while (scheduler.stats().waiting() < BACKLOG + watched.size()) {
        Workload next = fitting.get(random.nextInt(kindsInStream));
        scheduler.submit(
            next.toBuilder()
                .id("stream" + made++)
                .user("u" + random.nextInt(50))
                .priority(random.nextInt(2))
                .build());
      }
      for (Decision decision : scheduler.schedule()) {
        if (decision instanceof Decision.Allocated start) {
          ends.put(start.allocation().id(), minute + 1 + random.nextInt(25));
          watched.remove(start.workload().id());
        }
      }
      clock.advance(Duration.ofMinutes(1));
    }
    assertThat(watched.stream().map(id -> id + ": " + scheduler.explain(id)))
        .as("what still waits")
        .isEmpty();
  }
}
