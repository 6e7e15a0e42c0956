package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.places;
import static io.gpusched.scenario.Host.withGpu;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.Node;
import io.gpusched.placement.Reason;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ChangeAndRestartTest {
  private static final Node FOUR = node("n1", 4).build();

  private static Allocation withoutDevices(String id, int gpus) {
    return Allocation.of(job(id, gpus).build(), "n1", Instant.EPOCH);
  }

  @Test
  void aFailingLaunchBacksOffForLongerEachTimeAndOthersRun() {
    Host host = Host.of(1, 1);
    host.submit(job("fails", 1), job("second", 1));
    host.scheduler.launchFailed(host.allocation("fails").id());
    assertThat(host.schedule()).containsExactly("start second");
    assertThat(host.why("fails")).isEqualTo(Reason.BACKING_OFF);
    assertThat(host.release("second")).isEmpty();
    assertThat(host.after(Duration.ofSeconds(5))).containsExactly("start fails");
    host.scheduler.launchFailed(host.allocation("fails").id());
    host.schedule();
    assertThat(host.scheduler.nextWakeUp()).contains(Instant.ofEpochSecond(15));
  }

  @Test
  void workThatWasStoppingAtARestartKeepsItsRoomUntilReleased() {
    Host old = Host.of(1, 1).run(job("leaving", 1));
    old.scheduler.markStopping(old.allocation("leaving").id());
    Host host = old.restarted();
    host.put(node("n1", 1).build());
    host.scheduler.restore(old.allocation("leaving"));
    assertThat(host.submit(job("next", 1))).containsExactly("reserve next");
    assertThat(host.release("leaving")).startsWith("start reserved next");
  }

  @Test
  void anAllocationRestoredBeforeItsNodeIsNotBookedAgain() {
    Host old = Host.of(1, 8).run(job("pad", 2), job("old", 4));
    Host host = old.restarted();
    assertThat(host.scheduler.restore(old.allocation("old"))).isTrue();
    assertThat(host.scheduler.restore(old.allocation("old"))).isFalse();
    host.put(node("n1", 8).build());
    assertThat(host.run(job("new", 4)).where("new")).containsExactly("n1[0, 1, 6, 7]");
  }

  @Test
  void anAllocationIsRestoredOverCapacityAndNewWorkWaits() {
    Host old = Host.of(1, 4).run(job("old", 4));
    Host host = old.restarted();
    host.put(node("n1", 3).build());
    host.scheduler.restore(old.allocation("old"));
    assertThat(host.submit(job("new", 1))).containsExactly("lost old n1[3]");
    assertThat(host.chargedGpuMillis()).isEqualTo(4000);
    assertThat(host.release("old")).containsExactly("start new");
  }

  @Test
  void allocationsWithoutDeviceIdsMakeWayForThoseWithThem() {
    Allocation exact = Host.of(1, 4).run(job("exact", 2)).allocation("exact");
    Scheduler scheduler = firstFit().build();
    scheduler.putNode(FOUR);
    scheduler.restore(withoutDevices("vague", 1));
    scheduler.restore(exact);
    assertThat(places(scheduler.preview(job("one", 1).build()).assignments()))
        .containsExactly("n1[3]");
    assertThat(scheduler.preview(job("two", 2).build()).isFeasible()).isFalse();
  }

  @Test
  void aNodeWithMoreVagueWorkThanGpusTakesNoMoreUntilItIsBelowCapacity() {
    Scheduler scheduler = firstFit().build();
    scheduler.putNode(FOUR);
    Stream.of(withoutDevices("a", 3), withoutDevices("b", 2), withoutDevices("c", 1))
        .forEach(scheduler::restore);
    scheduler.release(AllocationId.of("c"));
    assertThat(scheduler.preview(job("one", 1).build()).isFeasible()).isFalse();
    scheduler.release(AllocationId.of("a"));
    assertThat(scheduler.preview(job("two", 2).build()).isFeasible()).isTrue();
    assertThat(scheduler.preview(job("three", 3).build()).isFeasible()).isFalse();
  }

  @Test
  void aNodeThatLostItsGpusStillTakesCpuWork() {
    Host host = Host.of(1, 2).run(job("gpu", 2));
    assertThat(host.put(node("n1", 0).build())).containsExactly("lost gpu n1[0, 1]");
    assertThat(host.submit(Workload.builder("cpu").replica(Request.builder().cpu("8").build())))
        .containsExactly("start cpu");
  }

  @Test
  void workStartsWhenAFailedGpuRecovers() {
    Host host = Host.of(firstFit(), withGpu(node("n1", 8).build(), 5, gpu -> gpu.healthy(false)));
    assertThat(host.submit(job("all", 8))).isEmpty();
    assertThat(host.put(node("n1", 8).build())).containsExactly("start all");
  }

  @Test
  void onlyTheWorkOnAFailedDeviceIsToldAndOnlyOnce() {
    Host host = Host.of(1, 4).run(job("hit", 2), job("safe", 2));
    Node failed = withGpu(FOUR, 1, gpu -> gpu.healthy(false));
    assertThat(host.put(failed)).containsExactly("lost hit n1[1]");
    assertThat(host.put(failed.toBuilder().cordoned(true).build())).isEmpty();
  }

  @Test
  void workOnARemovedNodeIsToldAndIsStillThereIfTheNodeReturns() {
    Host host = Host.of(1, 4).run(job("j", 4));
    assertThat(host.scheduler.removeNode("n1")).isTrue();
    assertThat(host.scheduler.removeNode("n1")).isFalse();
    assertThat(host.submit(job("next", 1))).containsExactly("lost j n1[]");
    assertThat(host.put(FOUR)).isEmpty();
    assertThat(host.release("j")).containsExactly("start next");
  }

  @Test
  void reconcilingFreesWorkThatVanished() {
    Host host = Host.of(1, 2).run(job("alive", 1), job("vanished", 1));
    Allocation vanished = host.allocation("vanished");
    host.submit(job("next", 1));
    assertThat(host.scheduler.reconcile(Set.of(host.allocation("alive").id())))
        .containsExactly(vanished);
    assertThat(host.schedule()).containsExactly("start next");
  }

  @Test
  void aLateDuplicateReleaseCannotFreeTheNextAttempt() {
    Host host = Host.of(1, 1).run(job("j", 1));
    AllocationId first = host.allocation("j").id();
    host.release("j");
    host.run(job("j", 1));
    assertThat(host.scheduler.release(first)).isFalse();
    assertThat(host.scheduler.launchFailed(first)).isFalse();
    assertThat(host.chargedGpuMillis()).isEqualTo(1000);
  }

  @Test
  void replicasAreReleasedOneByOne() {
    Host host = Host.of(1, 2).run(gang("gang", 2, 1));
    AllocationId id = host.allocation("gang").id();
    assertThat(host.scheduler.release(id, 0)).isTrue();
    assertThat(host.scheduler.release(id, 0)).isFalse();
    assertThat(host.run(job("next", 1)).where("gang", "next")).containsExactly("n1[1]", "n1[0]");
    assertThat(host.scheduler.release(id, 1)).isTrue();
    assertThat(host.why("gang")).isEqualTo(Reason.UNKNOWN_WORKLOAD);
  }

  @Test
  void repeatingASubmitChangesNothingAndReusingALiveIdIsAnError() {
    Host host = Host.of(1, 4).run(job("j", 1));
    assertThat(host.submit(job("j", 1))).isEmpty();
    assertThatThrownBy(() -> host.submit(job("j", 2)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("id j is in use");
    assertThat(host.scheduler.withdraw("j")).isFalse();
    assertThat(host.chargedGpuMillis()).isEqualTo(1000);
  }

  @Test
  void totalsThatWouldOverflowAreRefusedAndLeaveNoTrace() {
    Scheduler scheduler = firstFit().build();
    Resources huge = Resources.builder().amount("memory", Long.MAX_VALUE).build();
    scheduler.putNode(Node.builder("n1").resources(huge).build());
    assertThatThrownBy(() -> scheduler.putNode(Node.builder("n2").memory("1").build()))
        .hasMessageContaining("total memory");
    Function<String, Allocation> all =
        id ->
            Allocation.builder(
                    AllocationId.of(id),
                    Workload.of(id, Request.builder().resources(huge).build()),
                    Instant.EPOCH)
                .assignment(Assignment.of(0, "gone"))
                .build();
    scheduler.restore(all.apply("a"));
    assertThatThrownBy(() -> scheduler.restore(all.apply("b")))
        .hasMessageContaining("total memory");
    scheduler.submit(all.apply("c").workload());
    assertThat(scheduler.schedule()).isEmpty();
    assertThat(scheduler.stats().allocated()).isEqualTo(huge);
    assertThat(scheduler.stats().nodes()).isEqualTo(1);
  }

  @Test
  void aReplicasRoomGoesToWaitingWorkAtOnce() {
    Host host = Host.of(1, 2).run(gang("gang", 2, 1));
    host.submit(job("next", 1));
    AllocationId id = host.allocation("gang").id();
    assertThatThrownBy(() -> host.scheduler.release(id, 2)).hasMessageContaining("replica");
    host.scheduler.release(id, 1);
    assertThat(host.schedule()).containsExactly("start next");
  }

  @Test
  void restoringADifferentWorkloadUnderALiveAllocationIdIsAnError() {
    Host host = Host.of(1, 2).run(job("w", 1));
    Allocation other =
        Allocation.builder(host.allocation("w").id(), job("other", 1).build(), Instant.EPOCH)
            .assignment(Assignment.of(0, "n1"))
            .build();
    assertThatThrownBy(() -> host.scheduler.restore(other))
        .hasMessageContaining("in use by a different workload");
  }
}
