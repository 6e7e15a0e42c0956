package io.gpusched.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.Schedulers;
import io.gpusched.placement.Reason;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.InvariantChecker;
import io.gpusched.testkit.Job;
import io.gpusched.testkit.Simulation;
import io.gpusched.testkit.Trace;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.InstantSource;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** Busy clusters, where work waits through hundreds of changes, which no short script reaches. */
class LongWaitTest {
  private static final int JOBS = 150;

  @Property(seed = "12", tries = 10, shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void noRoundLeavesWaitingWhatAFreshSearchWouldServe(@ForAll long seed) {
    Trace trace = Trace.generate(5, seed);
    // Arrivals come twice as fast as the cluster was sized for.
    List<Job> jobs =
        trace.jobs().stream()
            .limit(JOBS)
            .map(job -> job.submittedAt(job.submitTime().dividedBy(2)))
            .toList();
    Simulation.of(LongWaitTest::doubted).runTimed(Trace.of(trace.nodes(), trace.queues(), jobs));
  }

  static Scheduler doubted(InstantSource clock) {
    Scheduler scheduler =
        Schedulers.builder().reserveAfter(Duration.ofMinutes(10)).clock(clock).build();
    Set<String> waiting = new LinkedHashSet<>();
    return Intercepted.scheduler(
        InvariantChecker.wrap(scheduler),
        (method, arguments, call) -> {
          Object result = call.get();
          if (method.equals("submit")) {
            waiting.add(((Workload) arguments.get(0)).id());
          } else if (method.equals("schedule")) {
            waiting.removeIf(id -> scheduler.allocation(id).isPresent());
            assertThat(waiting)
                .as("what waits at %s", clock.instant())
                .noneMatch(id -> scheduler.explain(id).reason().equals(Reason.READY));
          }
          return result;
        });
  }
}
