package io.gpusched.model;

import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.Node;
import io.gpusched.core.Schedulers;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.Clusters;
import io.gpusched.testkit.Gpus;
import io.gpusched.testkit.InvariantChecker;
import io.gpusched.testkit.ManualClock;
import io.gpusched.workload.Workload;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

/** Each test tells a sound scheduler something false, so that what it then decides is wrong. */
class InvariantCheckerTest {
  private static final Node NODE = Clusters.node("n1", 2, Gpus.t4());

  private final ManualClock clock = new ManualClock();
  private final Scheduler real = Schedulers.builder().clock(clock).build();
  private Predicate<Decision> hidden = decision -> false;
  private final Scheduler checked =
      InvariantChecker.wrap(
          Intercepted.scheduler(
              real,
              (method, arguments, call) ->
                  method.equals("schedule")
                      ? real.schedule().stream().filter(hidden.negate()).toList()
                      : call.get()));

  InvariantCheckerTest() {
    checked.putNode(NODE);
  }

  private static Workload.Builder gpus(String id, int gpus) {
    return Workload.builder(id).replica(Request.gpus(gpus));
  }

  private void start(Workload.Builder workload) {
    checked.submit(workload.build());
    checked.schedule();
  }

  private void assertCaught(Workload.Builder workload, String rule) {
    assertThatThrownBy(() -> start(workload))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining(rule);
  }

  @Test
  void aDeviceGrantedTwiceIsCaught() {
    start(gpus("a", 2));
    real.release(real.allocation("a").orElseThrow().id());

    assertCaught(gpus("b", 1), "is granted whole and also shared");
  }

  @Test
  void overcommittedHostResourcesAreCaught() {
    real.putNode(NODE.toBuilder().cpu("100").build());

    assertCaught(
        Workload.builder("a").replica(Request.builder().cpu("33").build()), "cpu is overcommitted");
  }

  @Test
  void overcommittedDeviceMemoryIsCaught() {
    real.putNode(NODE.toBuilder().gpus(2, Gpus.h100()).build());

    assertCaught(
        Workload.builder("a").replica(Request.of(GpuClaim.memory("17Gi"))), "memory overcommitted");
  }

  @Test
  void aPassedMaximumIsCaught() {
    checked.setQueues(
        QueueTree.of(QueueSpec.builder("default").max(Limits.of("gpu", "1")).build()));
    real.setQueues(QueueTree.automatic());

    assertCaught(gpus("a", 2), "passes the max of gpu of queue default");
  }

  @Test
  void aProtectedVictimIsCaught() {
    QueueSpec owner = QueueSpec.builder("a").guaranteed(Resources.of("gpu", "2")).build();
    checked.setQueues(QueueTree.of(owner, QueueSpec.of("b")));
    start(gpus("low", 2).queue("a"));
    real.setQueues(QueueTree.automatic());

    assertCaught(gpus("high", 1).queue("b").priority(1), "victim low is protected");
  }

  @Test
  void aPreemptionWithNoReservationIsCaught() {
    start(gpus("low", 2));
    hidden = Decision.Reserved.class::isInstance;

    assertCaught(gpus("high", 1).priority(1), "a preemption must come with a reservation");
  }

  @Test
  void reservedRoomGivenToAnotherIsCaught() {
    start(gpus("low", 1));
    start(gpus("high", 2).priority(1));
    real.withdraw("high");
    hidden = Decision.Unreserved.class::isInstance;

    assertCaught(gpus("third", 1), "reserved room must go to no one else");
  }

  @Test
  void anUnreportedLossIsCaught() {
    start(gpus("a", 1));
    checked.removeNode("n1");
    hidden = Decision.Lost.class::isInstance;

    assertCaught(gpus("b", 1), "a lost node or device must be reported");
  }

  @Test
  void aSchedulerInWhichWorkWaitsCannotBeWrapped() {
    real.submit(gpus("a", 1).build());

    assertThatIllegalArgumentException().isThrownBy(() -> InvariantChecker.wrap(real));
  }
}
