package io.gpusched.model;

import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.queue.QueueTree;
import io.gpusched.testkit.Clusters;
import io.gpusched.testkit.jqwik.ClusterArbitraries;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Tuple;

/** A scheduler's settings, its first cluster, and what its host then does. */
record Script(
    String policy,
    boolean preemption,
    boolean reserveByWaiting,
    Topology topology,
    List<Node> nodes,
    QueueTree queues,
    List<Step> steps) {

  static final Duration RESERVE_AFTER = Duration.ofMinutes(10);
  static final Duration LONGEST_BACKOFF = Duration.ofMinutes(1);

  /** Returns scripts of this many steps that mix every operation. */
  static Arbitrary<Script> arbitrary(int steps) {
    return Combinators.combine(
            Arbitraries.of(List.copyOf(Policies.names())),
            Arbitraries.of(true, true, true, true, true, false),
            Arbitraries.of(true, true, true, false),
            Arbitraries.of(Topology.none(), Topology.of(Clusters.RACK)),
            ClusterArbitraries.clusters(3),
            Arbitraries.frequencyOf(
                Tuple.of(1, Arbitraries.just(QueueTree.automatic())),
                Tuple.of(7, ClusterArbitraries.queueTrees())),
            Step.arbitrary().list().ofSize(steps))
        .as(Script::new);
  }

  Schedulers.Builder settings() {
    return Schedulers.builder()
        .policy(Policies.named(policy))
        .preemption(preemption)
        .reserveByWaiting(reserveByWaiting)
        .topology(topology)
        .reserveAfter(RESERVE_AFTER)
        .launchBackoff(Duration.ofSeconds(10), LONGEST_BACKOFF)
        .victimTimeout(BruteForce.VICTIM_TIMEOUT);
  }

  /**
   * Runs a check on this script. If it fails, the error is that of the shortest script that still
   * fails, since jqwik cannot shorten a list of fixed size.
   */
  void verify(Consumer<Script> check) {
    Optional<Throwable> failure = failureOf(check);
    if (failure.isEmpty()) {
      return;
    }
    if ("OFF".equals(System.getProperty("jqwik.shrinking.default"))) {
      throw new AssertionError(failure.get());
    }
    Script shortest = this;
    for (int chunk : new int[] {32, 8, 2, 1, 1}) {
      for (int end = shortest.steps.size(); end > 0; end -= chunk) {
        Script shorter = shortest.withoutSteps(Math.max(0, end - chunk), end);
        Optional<Throwable> again = shorter.failureOf(check);
        if (again.isPresent()) {
          shortest = shorter;
          failure = again;
        }
      }
    }
    throw new AssertionError(failure.get().getMessage() + "\nin " + shortest, failure.get());
  }

  private Script withoutSteps(int from, int to) {
    List<Step> rest = new ArrayList<>(steps);
    rest.subList(from, to).clear();
    return new Script(policy, preemption, reserveByWaiting, topology, nodes, queues, rest);
  }

  private Optional<Throwable> failureOf(Consumer<Script> check) {
    try {
      check.accept(this);
      return Optional.empty();
    } catch (AssertionError | RuntimeException e) {
      return Optional.of(e);
    }
  }

  @Override
  public String toString() {
    return "Script[%s, preemption %s, reserve by waiting %s, %d steps]"
        .formatted(policy, preemption, reserveByWaiting, steps.size());
  }
}
