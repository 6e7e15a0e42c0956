package io.gpusched.model;

import io.gpusched.queue.QueueTree;
import io.gpusched.testkit.jqwik.ClusterArbitraries;
import io.gpusched.testkit.jqwik.WorkloadArbitraries;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Tuple;

/**
 * One thing that a host does, and whether it schedules afterwards. A step picks what it acts on by
 * a number, so it makes sense in any state.
 */
record Step(Consumer<Host> action, boolean thenSchedule) {
  private static final Arbitrary<Integer> PICKS =
      Arbitraries.of(IntStream.range(0, 120).boxed().toList());
  private static final Arbitrary<Workload> WORKLOADS =
      WorkloadArbitraries.workloads(QueueTree.automatic());
  private static final Arbitrary<Duration> JUMPS =
      Arbitraries.of(1, 10, 30, 60, 299, 300, 600, 600, 1800, -1, -60, -900)
          .map(Duration::ofSeconds);

  static Arbitrary<Step> arbitrary() {
    Arbitrary<Consumer<Host>> actions =
        Arbitraries.frequencyOf(
            Tuple.of(64, pickWith(WORKLOADS, (host, pick, work) -> host.submit(work, pick))),
            Tuple.of(14, pick(Host::withdraw)),
            Tuple.of(2, pick(Host::submitAgain)),
            Tuple.of(18, pick(Host::release)),
            Tuple.of(20, pick(Host::releaseStopping)),
            Tuple.of(4, pick(Host::releaseReplica)),
            Tuple.of(4, pick(Host::reportLate)),
            Tuple.of(3, pick(Host::failLaunch)),
            Tuple.of(3, pick(Host::checkpoint)),
            Tuple.of(4, pick(Host::markStopping)),
            Tuple.of(2, pick(Host::failStop)),
            Tuple.of(1, pick(Host::reconcile)),
            Tuple.of(2, pick(Host::removeNode)),
            Tuple.of(4, pick(Host::repairNode)),
            Tuple.of(2, pick(Host::flipGpuHealth)),
            Tuple.of(1, pick(Host::flipCordon)),
            Tuple.of(2, pickWith(ClusterArbitraries.nodes("n"), Host::replaceNode)),
            Tuple.of(3, ClusterArbitraries.queueTrees().map(tree -> host -> host.setQueues(tree))),
            Tuple.of(18, JUMPS.map(jump -> host -> host.advance(jump))),
            Tuple.of(6, Arbitraries.just(Host::wakeUp)),
            Tuple.of(2, pick(Host::restart)));
    return Combinators.combine(actions, Arbitraries.of(true, true, false)).as(Step::new);
  }

  private interface Action<T> {
    void apply(Host host, int pick, T value);
  }

  private static <T> Arbitrary<Consumer<Host>> pickWith(Arbitrary<T> values, Action<T> action) {
    return Combinators.combine(PICKS, values)
        .as((pick, value) -> host -> action.apply(host, pick, value));
  }

  private static Arbitrary<Consumer<Host>> pick(BiConsumer<Host, Integer> action) {
    return PICKS.map(pick -> host -> action.accept(host, pick));
  }
}
