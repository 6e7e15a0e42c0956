package io.gpusched.scenario;

import static io.gpusched.scenario.Host.cpu;
import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static io.gpusched.scenario.Host.withGpu;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.entry;

import io.gpusched.cluster.GpuUsage;
import io.gpusched.core.Placers;
import io.gpusched.core.Policies;
import io.gpusched.core.PreemptionPlanners;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Reason;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.Gpus;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The less travelled clauses of the rules for guarantees, reservations and restores. */
class FinePrintTest {

  @Test
  void workWithNoGpusIsCoveredByAGuaranteeOfWhatItUses() {
    Host host =
        Host.of(
            1,
            1,
            queue("cpu").guaranteed(Resources.of("cpu", "8")),
            queue("gpu", 1),
            queue("rest"));
    host.run(cpu("borrower", "64").queue("rest"));

    assertThat(host.submit(cpu("unnamed", "1").queue("gpu"))).isEmpty();
    assertThat(host.submit(cpu("covered", "8").queue("cpu")))
        .startsWith("stop borrower", "reserve covered");
  }

  @Test
  void aGuaranteeOfSomethingThatTheWorkDoesNotUseCoversNothing() {
    Host host = Host.of(1, 1, queue("a").guaranteed(Resources.of("memory", "1Gi")), queue("b"));
    host.run(cpu("borrower", "64").queue("b"));

    assertThat(host.submit(cpu("preemptor", "1").queue("a"))).isEmpty();
  }

  @Test
  void aMemorySliceReclaimsOnlyIfItsRealChargeIsCovered() {
    Host host = Host.of(1, 1, queue("a").guaranteed(Resources.of("gpu", "0.5")), queue("b"));
    host.run(job("borrower", 1).queue("b"));

    assertThat(host.submit(job("large", GpuClaim.memory("12Gi")).queue("a"))).isEmpty();
    assertThat(host.whyNoVictims("large")).isEqualTo(Reason.PROTECTED);
    assertThat(host.submit(job("half", GpuClaim.memory("8Gi")).queue("a")))
        .startsWith("stop borrower");
  }

  @Test
  void anOwnerWhoseVictimOverstaysReclaimsAgainAsIfItHadNoReservation() {
    Host host = Host.of(2, 1, queue("a", 1), queue("b"));
    host.run(job("other", 1).queue("b"), job("stuck", 1).queue("b"));
    Workload preemptor = job("preemptor", 1).queue("a").build();
    assertThat(host.submit(preemptor.toBuilder()))
        .containsExactly("stop stuck", "reserve preemptor");
    host.clock.advance(Duration.ofMinutes(6));

    Plan plan = PreemptionPlanners.builder().build().plan(host.scheduler.snapshot(), preemptor);

    assertThat(plan.victims()).containsExactly(host.allocation("other"));
  }

  @Test
  void aReservationEndsWhenItsClaimsNoLongerFitOneDeviceTogether() {
    Request two =
        Request.builder().claim(GpuClaim.memory("6Gi")).claim(GpuClaim.memory("6Gi")).build();
    Host host = Host.of(1, 1).run(job("low", 1));
    host.submit(Workload.builder("high").replica(two).priority(1));

    assertThat(host.put(withGpu(node("n1", 1).build(), 0, gpu -> gpu.outsideMemoryBytes(8L << 30))))
        .containsExactly("unreserve high room-lost");
  }

  @Test
  void anOwnerWaitsForItsBackfillTooAndHoldsNoMoreMeanwhile() {
    Host host = Host.of(1, 5).run(job("long", 3).timeLimit(Duration.ofHours(1)));
    host.submit(job("large", 4));
    host.after(Duration.ofMinutes(10));

    assertThat(host.submit(job("short", 2).timeLimit(Duration.ofMinutes(5))))
        .containsExactly("backfill short");
    assertThat(host.release("long")).isEmpty();
    assertThat(host.release("short"))
        .containsExactly("start reserved large", "unreserve large started");
  }

  @Test
  void onlyTheResourcesThatANodeLacksAreNamed() {
    Host host = Host.of(1, 1).run(cpu("busy", "1"));
    Request request = Request.builder().cpu("64").memory("512Gi").build();
    host.submit(Workload.builder("w").replica(request));

    assertThat(host.scheduler.explain("w").nodesShortOf()).containsExactly(entry("cpu", 1));
  }

  @Test
  void releasingOneVagueReplicaLetsTheOthersFindTheirDevices() {
    Scheduler scheduler = firstFit().build();
    scheduler.putNode(node("n1", 3).build());
    AllocationId id = AllocationId.of("vague");
    scheduler.restore(
        Allocation.builder(id, gang("vague", 2, 2).build(), Instant.EPOCH)
            .assignments(List.of(Assignment.of(0, "n1"), Assignment.of(1, "n1")))
            .build());
    Workload small = job("small", 1).build();
    assertThat(scheduler.preview(small).isFeasible()).isFalse();

    scheduler.release(id, 0);

    assertThat(scheduler.preview(small).allocation()).isPresent();
  }

  @Test
  void aRestoreThatWouldOverflowTheCoresInUseIsRefused() {
    Scheduler scheduler = firstFit().build();
    scheduler.restore(Allocation.of(cpu("a", "9P").build(), "n1", Instant.EPOCH));

    assertThatIllegalArgumentException()
        .isThrownBy(
            () -> scheduler.restore(Allocation.of(cpu("b", "9P").build(), "n1", Instant.EPOCH)))
        .withMessageContaining("total cpu");
  }

  @Test
  void workThatEndsAfterTheQueuesChangeIsNoLongerAVictim() {
    Host host = Host.of(1, 1).run(job("first", 1));
    host.scheduler.setQueues(tree(queue("default")));
    host.release("first");
    host.run(job("second", 1).priority(1));

    assertThat(host.submit(job("third", 1).priority(1))).isEmpty();
    assertThat(host.whyNoVictims("third")).isEqualTo(Reason.NO_CANDIDATES);
  }

  @Test
  void aDeviceChosenFromPlainValuesHasTheMemoryFree() {
    GpuUsage busy = GpuUsage.builder(Gpus.t4()).memoryBytes(12L << 30).slots(1).build();

    assertThat(
            Placers.of(Policies.packed())
                .chooseGpus(List.of(busy), Request.of(GpuClaim.memory("8Gi"))))
        .isEmpty();
  }
}
